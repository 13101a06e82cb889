"""A whole quick run on a SIMULATED exchange. As a program, it measures ten years of one."""

import multiprocessing
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from typing import NamedTuple
from unittest.mock import patch

import torch

from stockrepro import papers, run
from stockrepro.data import simulate
from stockrepro.runs import contents

ON_PAIRS, ALONE = ("dtml", "thgnn"), ("ganfd", "kline")
NARROW, WIDE = 300, 3000
ONE_YEAR = 252
RSS_UNIT = 1 if sys.platform == "darwin" else 1024


class Cost(NamedTuple):
    seconds: float
    report_seconds: float  # the part for the paper's figures and the page, with its backtest
    peak: int  # bytes, with the market and the libraries


def quick_run(name, market):
    kind = papers.model(name)
    with tempfile.TemporaryDirectory() as folder:
        run(kind(kind.sized("quick"), device="cpu"), market, out=folder)
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * RSS_UNIT


def measure(name, stocks, days):
    market, reporting = simulate("reversal", stocks, days), []

    def timed(owner, attribute):
        action = getattr(owner, attribute)

        def call(*arguments, **options):
            started = time.process_time()
            result = action(*arguments, **options)
            reporting.append(time.process_time() - started)
            return result

        return patch.object(owner, attribute, call)

    figures = import_module(f"stockrepro.papers.{name}.figures")
    with timed(figures, "for_report"), timed(contents, "report"):
        started = time.process_time()
        peak = quick_run(name, market)
        return Cost(time.process_time() - started, sum(reporting), peak)


def in_turn(name, widths, days):
    torch.set_num_threads(1)
    quick_run(name, simulate("reversal", 5, ONE_YEAR))  # which imports everything
    return [measure(name, stocks, days) for stocks in widths]


def costs(name, widths, days):
    """Narrowest first, since a process's peak memory never falls."""
    # A spawned process would inherit this one's peak.
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as fresh:
        found = fresh.submit(in_turn, name, widths, days).result()
    for stocks, cost in zip(widths, found, strict=True):
        print(
            f"  {name}, {stocks:,} stocks: {cost.seconds:.1f} s, of which the report "
            f"{cost.report_seconds:.1f} s; {cost.peak / 1e9:.2f} GB",
            file=sys.stderr,
        )
    return found


def width():
    growth = {}
    for name in (*ON_PAIRS, *ALONE):
        narrow, wide = costs(name, (NARROW, WIDE), ONE_YEAR // 2 if name in ON_PAIRS else ONE_YEAR)
        growth[name] = Cost(*(more / less for less, more in zip(narrow, wide, strict=True)))
    yield "tenfold-width", max(growth[name].seconds for name in ON_PAIRS)
    yield "tenfold-width-alone", max(growth[name].seconds for name in ALONE)
    yield "tenfold-width-memory", max(ratios.peak for ratios in growth.values())


if __name__ == "__main__":
    for name in sys.argv[1:] or (*ON_PAIRS, *ALONE, "tandem"):
        costs(name, [WIDE], 10 * ONE_YEAR)
