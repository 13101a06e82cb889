"""Tables and figures that suit any study."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import product
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from stockrepro.charts import BLUE, GREY, ORANGE, RED, canvas, chart
from stockrepro.evaluation.intervals import FEWEST_DAYS, Comparison, Estimate
from stockrepro.study.claims import Claim
from stockrepro.study.results import Results, Unfinished

MOST_CURVES = 12


def estimates(comparisons: Mapping[str, Comparison]) -> pd.DataFrame:
    """A row each: the figure, its 95% interval over seeds and days, and its lead."""
    return pd.DataFrame.from_dict({n: each.row() for n, each in comparisons.items()}, "index")


def with_interval(estimate: Estimate, digits: int = 3) -> str:
    return "{} ({} to {})".format(*(f"{x:+.{digits}f}" for x in vars(estimate).values()))


def finished(measure: Callable[[str], Any], names: Iterable[str]) -> dict[str, Any]:
    """The measure of each name whose fits are all in."""
    found = {}
    for name in names:
        with suppress(Unfinished):
            found[name] = measure(name)
    return found


def controls(study: Results) -> pd.DataFrame:
    """[arm, case]: each finished control's lead, with its 95% interval, as text.

    Of arms that share their control, the first stands for all.
    """
    rows = {
        arm: {case: with_interval(lead.gain) for case, lead in leads.items()}
        for arm, leads in finished(study.control, study.controls).items()
    }
    return pd.DataFrame.from_dict(rows, "index").fillna("").drop_duplicates()


def by_period(study: Results, claim: Claim) -> pd.DataFrame:
    """`estimates` of a claim's figure for each year of its test, or each quarter or month."""
    assert claim.measure
    days = claim.measure(study).ours.days
    months = days.to_period("M").nunique()
    periods = days.to_period("Y" if days.year.nunique() > 2 else "Q" if months > 5 else "M")
    spans = days.to_series().groupby(periods).agg(["first", "last", "size"])
    return estimates(
        {
            str(period): claim.measure(replace(study, days=slice(first, last)))
            for period, (first, last, size) in spans.iterrows()
            if size >= FEWEST_DAYS
        }
    )


@chart
def learning_curves(study: Results, arm: str) -> tuple[Figure, str]:
    records = study.records(arm)
    every = -(-len(records) // MOST_CURVES)
    histories = [record.table("history") for record in records[::every]]
    names = [name for name in histories[0] if name.startswith(("training", "validation"))]
    shape = (1, len(names))
    figure, panels = canvas(f"Training {arm}", records[0].fit["data"], 2.8, shape, squeeze=False)
    for (axes, name), history in product(zip(panels[0], names, strict=True), histories):
        axes.plot(history[name].dropna(), color=BLUE, linewidth=0.7, alpha=0.5)
        if "chosen" in history:
            axes.plot(
                history.loc[history["chosen"], name], "o", color=ORANGE, markersize=4, zorder=3
            )
        axes.set(xlabel=history.index.name, ylabel=name)
    stops = pd.Series([record.stopped for record in records]).value_counts()
    why = ", ".join(f"{count} by {reason}" for reason, count in stops.items())
    drawn = "One line a fit" if every == 1 else f"One line for one fit in every {every}"
    return figure, f"{drawn}, with a dot where its weights were kept. Stopped: {why}."


@chart
def forest(
    table: pd.DataFrame,
    title: str,
    data: str,
    measure: str,
    caption: str,
    published: Sequence[float] | None = None,
) -> tuple[Figure, str]:
    """A table of `estimates`, with the published value of each row where there is one."""
    figure, axes = canvas(title, data, height=1.5 + 0.3 * len(table))
    rows = range(len(table))
    axes.hlines(rows, table["low"], table["high"], color=BLUE)
    axes.plot(table["value"], rows, "o", color=BLUE, label="ours, with its 95% interval")
    axes.plot(table["naive"], rows, "|", color=GREY, markersize=16, mew=2, label="naive")
    if published is not None:
        axes.plot(published, rows, "D", color=RED, fillstyle="none", label="published")
    axes.set_yticks(rows, table.index)
    axes.set(xlabel=measure, ylim=(len(table) - 0.5, -0.5))
    figure.legend(loc="outside lower center", ncols=3)
    return figure, caption
