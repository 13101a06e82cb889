"""The closing chapter's figures."""

import pandas as pd
from matplotlib.figure import Figure

from stockrepro.charts import BLUE, NAIVE, ORANGE, canvas, chart
from stockrepro.papers.contest.study import DATA


@chart
def leads(before: pd.DataFrame, after: pd.DataFrame) -> tuple[Figure, str]:
    """From two tables of `yearly_leads`."""
    figure, axes = canvas("The top 30's lead over equal weight, 2020 to 2022", DATA, 4.2)
    sides = ("before costs", before, -0.15, BLUE, "o"), ("after costs", after, 0.15, ORANGE, "s")
    for label, table, shift, colour, marker in sides:
        places = [row + shift for row in range(len(table))]
        axes.hlines(places, table["low"], table["high"], color=colour)
        axes.plot(table["value"], places, marker, color=colour, label=label)
    axes.axvline(0, label="equal weight", **NAIVE)
    axes.set_yticks(range(len(before)), before.index)
    axes.set(xlabel="difference in ARR", ylim=(len(before) - 0.5, -0.5))
    figure.legend(loc="outside lower center", ncols=3)
    return figure, (
        "Each line is a 95% interval over seeds and days. The gap within a pair is what the "
        "entrant's trading costs."
    )


@chart
def tenths(table: pd.DataFrame) -> tuple[Figure, str]:
    figure, panels = canvas(
        "Returns by tenth of the scores",
        DATA,
        5,
        (-(-table.shape[1] // 3), 3),
        sharex=True,
        sharey=True,
    )
    for axes, (name, returns) in zip(panels.flat, table.items(), strict=False):
        axes.bar(returns.index, returns, color=[BLUE] * 9 + [ORANGE])
        axes.axhline(0, **NAIVE)
        axes.set(title=name, xticks=[1, 5, 10])
    figure.supxlabel("tenth, from the lowest scores to the highest", fontsize="medium")
    figure.supylabel("return over the market's, basis points a day", fontsize="medium")
    return (
        figure,
        "The portfolio aims at the orange bar. These returns ignore costs and limit locks.",
    )
