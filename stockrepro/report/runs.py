"""One run: fit a forecaster, judge it, and write its folder."""

import json
import re
from collections.abc import Sequence
from dataclasses import asdict
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from stockrepro import papers
from stockrepro.charts import Chart
from stockrepro.data.files import as_text_cell
from stockrepro.errors import UserError
from stockrepro.evaluation import (
    Direction,
    Evaluation,
    Forecaster,
    Split,
    Target,
    evaluate,
    forecast,
    to_table,
)
from stockrepro.evaluation.backtest import BASIS_POINT
from stockrepro.learning import saved
from stockrepro.learning.model import Model
from stockrepro.market import Market, require_market
from stockrepro.report.page import render
from stockrepro.storage import write_atomically

FORMAT = 1
FILES = ("forecasts.csv", "metrics.json", "report.html", saved.DESCRIPTION, saved.WEIGHTS)


def run(
    model: Forecaster,
    market: Market,
    split: Split | None = None,
    out: str | Path | None = None,
    *,
    overwrite: bool = False,
    notes: Sequence[str] = (),
    **trading: Any,
) -> Evaluation:
    """Fit any object with `fit` and `predict`, and judge its forecasts for the test period.

    The default split is 70/10/20 in time. With `out`, the forecasts, the metrics and the report
    are written there. `notes` go into the report, and `trading` goes to `evaluate`.
    """
    if out is not None:
        require_free(Path(out), overwrite)
    if isinstance(model, type):
        raise UserError(f"`run` takes a model, not its class: {model.__name__}().")
    if not isinstance(getattr(model, "target", Direction()), Target):
        raise UserError("A model's `target`, if it has one, must be a Target, such as Direction().")
    split = split or Split.by_share(require_market(market))
    forecasts = forecast(model, market, split)
    target = getattr(model, "target", Direction()).settled(market, split.train)
    result = evaluate(forecasts, market, target, getattr(model, "kind", "rank"), **trading)
    if result.scores.index[0] < split.test.decisions(market)[0]:
        raise UserError(
            "`predict` returned scores from before the test period, for bars that the model was "
            "fitted on. It must score only the `times` that it is given."
        )
    if out is not None:
        about: dict[str, Any] = {"model": getattr(model, "name", type(model).__name__)}
        about["split"] = {name: [str(t) for t in p.values()] for name, p in asdict(split).items()}
        charts, files, notes = [], {}, [*leak_notes(model, market), *notes]
        if isinstance(model, Model):
            about |= {"seed": model.seed, "settings": asdict(model.settings)}
            charts, files = papers.figures(model, market, split), saved.pack(model)
        else:
            notes.append("`predict` was given the whole test period. `audit` checks for peeking.")
        write(Path(out), result, about, notes, charts, files)
    return result


def leak_notes(model: Forecaster, market: Market) -> list[str]:
    """A warning, if this is one of the variants that look ahead on purpose."""
    leaks = (
        market.name == "csi300-hindsight",
        getattr(getattr(model, "settings", None), "graph", None) == "month-end-leak",
        getattr(model, "target", Direction()).ends == "same-bar-leak",
    )
    warning = "This run LOOKS AHEAD. It shows what a leak scores, not what could be earned."
    return [warning] if any(leaks) else []


def write(
    out: Path,
    result: Evaluation,
    about: dict[str, Any],
    notes: Sequence[str] = (),
    charts: Sequence[Chart] = (),
    files: dict[str, bytes] | None = None,
) -> None:
    contents = {
        **(files or {}),
        "forecasts.csv": as_csv(to_table(result.scores)).encode(),
        "report.html": render(result, about, notes, charts).encode(),
        "metrics.json": json.dumps(_summary(result, about), indent=1, ensure_ascii=False).encode(),
    }
    for outdated in set(FILES) - set(contents):
        (out / outdated).unlink(missing_ok=True)
    for name, content in contents.items():
        write_atomically(out / name, content)


def as_csv(scores: pd.DataFrame) -> str:
    safe = scores.assign(symbol=scores["symbol"].map(as_text_cell))
    return safe.to_csv(index=False, lineterminator="\n")


def require_free(out: Path, overwrite: bool) -> None:
    if file := next((path for path in (out, *out.parents) if path.is_file()), None):
        raise UserError(f"Can't write a run to {out}, because {file} is a file.")
    if not overwrite and (taken := [name for name in FILES if (out / name).exists()]):
        raise UserError(
            f"{out} already holds {', '.join(taken)}. Choose another folder, or replace them with "
            "--overwrite (in Python, overwrite=True)."
        )


def new_folder(*words: str) -> Path:
    """`runs/dtml-acl18`, or `runs/dtml-acl18-2` if that is taken, and so on."""
    name = re.sub(r"\W+", "-", "-".join(words)).strip("-")[:80]
    folders = (Path("runs", name if n == 1 else f"{name}-{n}") for n in count(1))
    return next(folder for folder in folders if not folder.exists())


def _summary(result: Evaluation, about: dict[str, Any]) -> dict[str, Any]:
    """An undefined figure, such as the MCC of a model that always says "up", is null."""
    break_even = result.break_even_cost / BASIS_POINT
    return {
        "format": FORMAT,
        **about,
        "data": {"name": result.market.name, "hash": result.market.digest},
        "kind": result.kind,
        "target": saved.describe_target(result.target),
        "test_days": len(result.tally),
        "verdict": result.verdict,
        "metrics": json.loads(result.metrics.to_json(orient="index")),
        "portfolio": {
            **asdict(result.portfolio),
            "buy_cost": result.buy_cost,
            "sell_cost": result.sell_cost,
            "break_even_basis_points": break_even if np.isfinite(break_even) else None,
            "performance": json.loads(result.performance.to_json(orient="index")),
        },
    }
