"""The GAN-FD study's own figures."""

from collections.abc import Sequence

import pandas as pd
from matplotlib.figure import Figure

from stockrepro.charts import BLUE, GREEN, GREY, NAIVE, ORANGE, RED, canvas, chart
from stockrepro.papers.ganfd.published import MODELS
from stockrepro.papers.ganfd.results import RULE, histories
from stockrepro.papers.ganfd.study import AT_FULL_SIZE
from stockrepro.study import Plan

DATA = "ashare-1min"


@chart
def bounce(stocks: pd.DataFrame) -> tuple[Figure, str]:
    """From the table `by_stock`."""
    figure, axes = canvas("Skill in direction, against the size of a tick", DATA)
    tick = stocks["tick over price, bp"]
    axes.vlines(tick, stocks["GAN-FD"], stocks[RULE], color=GREY, linewidth=0.5)
    axes.semilogx(tick, stocks[RULE], "s", color=GREY, fillstyle="none", markersize=5, label=RULE)
    axes.semilogx(tick, stocks["GAN-FD"], "o", color=BLUE, markersize=5, label="GAN-FD")
    axes.axhline(MODELS["DPA"]["GAN-FD"], color=RED, linewidth=1, label="published")
    axes.axhline(0.5, label="chance", **NAIVE)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.set_xticks([4, 6, 10, 20, 40, 60])
    axes.minorticks_off()
    axes.set(xlabel="one tick over the price, basis points", ylabel="DPA without ties")
    figure.legend(loc="outside lower center", ncols=4)
    return (
        figure,
        "One pair of marks for each stock and roll. The coarser the tick, the more skill.",
    )


@chart
def health(study: Plan, names: Sequence[str]) -> tuple[Figure, str]:
    figure, rows = canvas(
        "Is the adversarial training healthy?",
        DATA,
        1 + 1.9 * len(names),
        (len(names), 3),
        sharex=True,
        sharey="col",
        squeeze=False,
    )
    for name, (judged, pulled, spread) in zip(names, rows, strict=True):
        by_iteration = histories(study, f"1min/{name}").groupby("iteration")
        low, middle, high = (by_iteration.quantile(share) for share in (0.25, 0.5, 0.75))
        curves = [
            (judged, "discriminator accuracy", GREY, None),
            (pulled, "forecast gradient", BLUE, "forecast loss"),
            (pulled, "adversarial gradient", ORANGE, "adversarial loss"),
            (pulled, "direction gradient", GREEN, "direction loss"),
            (spread, "forecast spread", GREY, None),
        ]
        for axes, column, colour, label in curves:
            axes.plot(middle[column], color=colour, label=label)
            axes.fill_between(low.index, low[column], high[column], color=colour, alpha=0.2, lw=0)
        judged.axhline(0.5, **NAIVE)
        spread.axhline(1, **NAIVE)
        judged.set(ylabel=name)
    titles = "discriminator's accuracy", "size of each gradient", "forecast ÷ real spread"
    for top, bottom, title in zip(rows[0], rows[-1], titles, strict=True):
        top.set(title=title)
        bottom.set(xlabel="iteration")
    figure.legend(*rows[0, 1].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure, (
        "The median fit, and the middle half of all fits. Dashes mark a discriminator that is "
        "guessing, and forecasts as widely spread as real moves."
    )


@chart
def sizes(study: Plan) -> tuple[Figure, str]:
    figure, panels = canvas(
        "The paper's size beside ours", DATA, 3.4, (1, len(AT_FULL_SIZE)), sharey=True
    )
    styles = {"paper": (ORANGE, "the paper's size, SGD"), "small": (BLUE, "small, Adam")}
    for axes, stock in zip(panels, AT_FULL_SIZE, strict=True):
        for size, (colour, label) in styles.items():
            for record in study.records(f"size/{size}"):
                if record.fit["symbols"] == [stock]:
                    error = record.table("history")["validation error"]
                    axes.semilogx(error, color=colour, label=None if record.fit["seed"] else label)
        axes.axhline(1, label="no change", **NAIVE)
        axes.xaxis.set_major_formatter("{x:g}")
        axes.set(title=stock, xlabel="iteration")
    panels[0].set(ylabel="validation error ÷ no change")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure, "Error on five days that neither model trains on. Each line is one seed."
