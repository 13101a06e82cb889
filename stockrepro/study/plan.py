"""A study's fits, in named arms, and the figures read from their records."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from stockrepro.evaluation.intervals import Comparison, compare
from stockrepro.evaluation.metrics import METRICS, Metric
from stockrepro.learning.settings import Settings
from stockrepro.study.fits import Fit
from stockrepro.study.records import Record, read_published
from stockrepro.study.store import Store

if TYPE_CHECKING:
    from stockrepro.study.claims import Claim


class Unfinished(Exception):
    """A figure was asked of an arm that lacks some of its fits. None is averaged over gaps."""


class Plan:
    """An arm is one row of a table: a model on a market, over its seeds and windows."""

    def __init__(self, lookup: Callable[[Fit], Record | None], full: bool = False) -> None:
        self.lookup, self.full = lookup, full
        self.arms: dict[str, list[Fit]] = {}
        self.undecided: list[str] = []

    def add(self, arm: str, fits: Iterable[Fit], seeds: int = 1) -> None:
        """Declare an arm: each of these fits, once for each seed."""
        self.arms[arm] = [replace(fit, seed=seed) for fit in fits for seed in range(seeds)]

    def choose(
        self,
        name: str,
        fit: Fit | Sequence[Fit],
        grid: Mapping[str, Settings],
        metric: str,
        seeds: int = 1,
    ) -> Settings | None:
        """Try each point of the grid, and return the best on validation data once all are done."""
        fits = [fit] if isinstance(fit, Fit) else fit
        for point, settings in grid.items():
            self.add(f"{name}/{point}", [replace(each, settings=settings) for each in fits], seeds)
        try:
            merits = {
                point: self.compare(f"{name}/{point}", metric, "validation").value for point in grid
            }
        except Unfinished:
            self.undecided.append(name)
            return None
        merit = pd.Series(merits)
        return grid[merit.idxmax() if METRICS[metric].better == "higher" else merit.idxmin()]

    def fits(self) -> dict[str, tuple[str, Fit]]:
        """Each distinct fit by its identity, with a label."""
        labelled: dict[str, tuple[str, Fit]] = {}
        for arm, fits in self.arms.items():
            for fit in fits:
                labelled.setdefault(fit.identity, (f"{arm} ({fit.detail})", fit))
        return labelled

    def records(self, arm: str) -> list[Record]:
        if arm not in self.arms and self.undecided:
            raise Unfinished(f"{arm} waits for {self.undecided[0]}")
        found = list(filter(None, map(self.lookup, self.arms[arm])))
        if len(found) < len(self.arms[arm]):
            raise Unfinished(f"{arm} has {len(found)} of its {len(self.arms[arm])} fits")
        return found

    def tables(self, arm: str, table: str) -> list[pd.DataFrame]:
        return [record.table(table) for record in self.records(arm)]

    def tallies(self, arm: str, table: str = "test") -> list[pd.DataFrame]:
        """One a seed. A day that several windows or symbols share becomes one row."""
        by_seed: dict[int, list[pd.DataFrame]] = {}
        for record in self.records(arm):
            by_seed.setdefault(record.fit["seed"], []).append(record.table(table))
        return [pd.concat(parts).groupby("day").sum() for parts in by_seed.values()]

    def compare(self, arm: str, metric: str | Metric, table: str = "test") -> Comparison:
        """An arm against the metric's naive rule."""
        chosen = METRICS[metric] if isinstance(metric, str) else metric
        return compare(chosen, self.tallies(arm, table))

    def versus(self, arm: str, rival: str, metric: str | Metric, table: str = "test") -> Comparison:
        """The paired difference between two arms, against zero."""
        return self.compare(arm, metric, table).over(self.compare(rival, metric, table))


def grid(usual: Settings, axes: Mapping[str, Iterable[Any]]) -> dict[str, Settings]:
    """Every combination of the values on `axes`, by name, for `Plan.choose`."""
    points = [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]
    return {", ".join(f"{k} {v}" for k, v in p.items()): replace(usual, **p) for p in points}


@dataclass(frozen=True)
class Study:
    """A paper's fits and claims. `declare` adds the fits to a `Plan`."""

    paper: str
    declare: Callable[[Plan], None]
    claims: Sequence[Claim]
    published: Path
    # The accuracies for the front page: the label of each, and its claim's text.
    headlines: Mapping[str, str] = field(default_factory=dict)

    def plan(self, lookup: Callable[[Fit], Record | None], full: bool = False) -> Plan:
        plan = Plan(lookup, full)
        self.declare(plan)
        return plan

    def results(self, store: Store | None = None, full: bool = False) -> Plan:
        """The published records or, given a `store`, only those in it. This needs no data."""
        return self.plan(finder([store] if store else [Published(self.published)]), full)


class Published:
    def __init__(self, path: Path) -> None:
        self.by_identity = {record.identity: record for record in read_published(path)}

    def records(self, identity: str) -> list[Record]:
        return [self.by_identity[identity]] if identity in self.by_identity else []


def finder(
    sources: Sequence[Store | Published], data_hash: Callable[[str], str | None] | None = None
) -> Callable[[Fit], Record | None]:
    """Looks a fit up in each source in turn. With `data_hash`, only today's data will do.

    A set that can't be loaded has the hash None, and its records are then taken on trust.
    """

    def lookup(fit: Fit) -> Record | None:
        for source in sources:
            for record in source.records(fit.identity):
                current = (None, record.data_hash)
                if record.answers(fit) and (not data_hash or data_hash(fit.data) in current):
                    return record
        return None

    return lookup
