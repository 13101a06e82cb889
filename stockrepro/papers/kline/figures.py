"""The K-line paper's figures."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import talib.abstract
from matplotlib.figure import Figure
from scipy.stats import norm

from stockrepro.charts import BLUE, GREY, NAIVE, ORANGE, RED, Chart, canvas, chart
from stockrepro.evaluation import Direction, Split
from stockrepro.evaluation.backtest import BASIS_POINT
from stockrepro.learning.figures import training_curves
from stockrepro.market import Market
from stockrepro.papers.kline.model import KLineTrees, SelectingModel
from stockrepro.papers.kline.patterns import PATTERNS, backtest_patterns, signals
from stockrepro.papers.kline.selection import TreeSettings, importance

LEAST_CASES = TreeSettings.least_cases
CANDLES_SHOWN = 8


@chart
def histogram(market: Market, target: Direction) -> tuple[Figure, str]:
    returns = target.returns(market).stack().dropna() / BASIS_POINT
    down, up, reach = target.down / BASIS_POINT, target.up / BASIS_POINT, 4 * returns.std()
    figure, axes = canvas("A bar's return, from open to close", market, height=3.2)
    edges = np.linspace(-reach, reach, 121)
    classes = [
        returns[returns <= down],
        returns[returns.between(down, up, "neither")],
        returns[returns >= up],
    ]
    axes.hist(
        classes, edges, stacked=True, color=[RED, "#BBBBBB", BLUE], label=["down", "flat", "up"]
    )
    bell = norm.pdf(edges, returns.mean(), returns.std()) * len(returns) * (edges[1] - edges[0])
    axes.plot(edges, bell, label="normal curve", **NAIVE)
    axes.set(xlabel="return, basis points", ylabel="bars")
    axes.legend()
    return (
        figure,
        f"The cut-offs, {down:.1f} and {up:.1f} basis points, come from training bars alone.",
    )


@chart
def examples(market: Market, patterns: Sequence[str]) -> tuple[Figure, str]:
    """The latest case of each pattern, in the market's first symbol."""
    bars = market.bars(market.symbols[0])
    calls = signals(bars).iloc[:-1]
    figure, panels = canvas("Candlestick patterns", market, 4.4, shape=(2, -(-len(patterns) // 2)))
    for axes, pattern in zip(panels.flat, patterns, strict=False):
        name = talib.abstract.Function(pattern).info["display_name"]
        if not calls[pattern].any():
            axes.set(title=f"{name}: never seen", xticks=[], yticks=[])
            continue
        last = np.flatnonzero(calls[pattern])[-1]
        shown, places = bars.iloc[last - CANDLES_SHOWN + 2 : last + 2], range(2 - CANDLES_SHOWN, 2)
        colours = np.where(shown["close"] >= shown["open"], BLUE, RED)
        axes.axvspan(-0.5, 0.5, color=ORANGE, alpha=0.25, linewidth=0)
        axes.vlines(places, shown["low"], shown["high"], color=colours, linewidth=1)
        body = shown["close"] - shown["open"]
        axes.use_sticky_edges = False
        axes.bar(places, body, 0.6, shown["open"], color=colours, edgecolor=colours)
        call = "rise" if calls[pattern].iloc[last] > 0 else "fall"
        axes.set_xticks(places[::2])
        axes.set(title=f"{name}: {call}", xlabel="bars from the signal", ylabel="price")
    return figure, (
        "Blue candles closed above their open, and red ones below. Each pattern ends on the shaded "
        "bar and calls a rise or a fall. The last candle is what came next."
    )


@chart
def win_rates(record: pd.DataFrame, data: Market | str) -> tuple[Figure, str]:
    """From a table of `backtest_patterns`."""
    record = record[record["count"] >= LEAST_CASES].sort_values("win rate")
    figure, axes = canvas("Each pattern's win rate", data, height=1.6 + 0.14 * len(record))
    rows = range(len(record))
    margin = 1.96 * record["error"]
    axes.errorbar(
        record["win rate"], rows, xerr=margin, fmt="o", ms=3, label="win rate, 95% interval"
    )
    axes.plot(record["base rate"], rows, "|", color="black", label="base rate")
    axes.axvline(TreeSettings.least_win_rate, color=RED, linewidth=1, label="the paper's bar")
    names = [f"{name.removeprefix('CDL').lower()} ({n:,})" for name, n in record["count"].items()]
    axes.set_yticks(rows, names, fontsize=7)
    axes.set(xlabel="share of trades won, held for one bar", ylim=(-1, len(record)))
    figure.legend(loc="outside lower center", ncols=3)
    return figure, (
        f"The {len(record)} patterns of {len(PATTERNS)} that fired at least {LEAST_CASES} times, "
        "with their counts. The rarer a pattern, the further luck alone can carry it."
    )


@chart
def by_horizon(survey: pd.DataFrame, data: Market | str) -> tuple[Figure, str]:
    """The paper's figure 3, from a `survey`."""
    keys = [survey["bar"], survey["hold"]]
    totals = survey[["win rate", "base rate", "mean return"]].mul(survey["count"], axis=0)
    means = totals.groupby(keys, sort=False).sum().div(survey["count"].groupby(keys).sum(), axis=0)
    figure, (left, right) = canvas("All patterns together", data, shape=(1, 2))
    for marker, bar in zip("osD^", survey["bar"].unique(), strict=False):
        rows = means.loc[bar]
        (line,) = left.plot(100 * rows["win rate"], marker=marker, label=f"{bar} bars")
        left.plot(100 * rows["base rate"], color=line.get_color(), linestyle="--", linewidth=0.8)
        right.plot(rows["mean return"] / BASIS_POINT, marker=marker)
    right.axhline(0, **NAIVE)
    left.set(xlabel="bars held", ylabel="trades won, %")
    right.set(xlabel="bars held", ylabel="mean return, basis points")
    figure.legend(loc="outside lower center", ncols=4)
    return (
        figure,
        "Win rate and return by holding time and bar length. Dashes are what random bars give.",
    )


@chart
def importances(shares: pd.Series, data: Market | str) -> tuple[Figure, str]:
    figure, axes = canvas("What the trees split on", data, height=3.6)
    colours = [ORANGE if name in PATTERNS else BLUE for name in shares.index]
    axes.bar(range(len(shares)), shares, color=colours)
    axes.axhline(1 / len(shares), label="all equal", **NAIVE)
    names = [
        name.removeprefix("CDL").lower() if name in PATTERNS else name for name in shares.index
    ]
    axes.set_xticks(range(len(shares)), names, rotation=90, fontsize=7)
    axes.set(ylabel="share of mean gain")
    axes.legend()
    return figure, (
        "Importance of the selected indicators (blue) and patterns (orange). Trees that fit noise "
        "find every feature about equally useful."
    )


@chart
def by_fold(accuracy: pd.DataFrame, naive: pd.Series, data: Market | str) -> tuple[Figure, str]:
    """`accuracy` is [fold, step]."""
    figure, axes = canvas("Accuracy, fold by fold", data, height=3.2)
    for marker, (name, values) in zip("osD", accuracy.items(), strict=False):
        axes.plot(100 * values, marker=marker, label=name)
    axes.plot(100 * naive, label="the fold's commonest class", **NAIVE)
    axes.axhline(50, color=GREY, linewidth=0.5)
    axes.set(xlabel="fold", ylabel="accuracy, %", xticks=accuracy.index)
    figure.legend(loc="outside lower center", ncols=4)
    return figure, "The paper's three steps, each on the whole test window of every fold."


@chart
def label_readings(table: pd.DataFrame, published: Sequence[float]) -> tuple[Figure, str]:
    """From the study's table of `readings`."""
    figure, axes = canvas("Five readings of the paper's label", "gold", height=3.4)
    rows = np.arange(len(table))
    margin = 100 * (table["high"] - table["value"])
    axes.barh(rows - 0.18, 100 * table["value"], 0.36, xerr=margin, color=BLUE, label="XGBoost")
    axes.barh(rows + 0.18, 100 * table["naive"], 0.36, color="#BBBBBB", label="commonest class")
    names = ", ".join(f"{100 * value:g}" for value in published)
    lines = [100 * value for value in published]
    axes.vlines(lines, -0.5, len(table) - 0.5, color=RED, linewidth=1, label=f"published: {names}%")
    axes.set_yticks(rows, table.index)
    axes.set(xlabel="accuracy, %", xlim=(0, 100), ylim=(len(table) - 0.5, -0.5))
    figure.legend(loc="outside lower center", ncols=3)
    return (
        figure,
        "Skill is the gap between a blue bar and its grey one, not the blue bar's length.",
    )


def for_report(model: SelectingModel, market: Market, split: Split) -> list[Chart]:
    record = backtest_patterns(market.before(split.train.stop), start=split.train.start)
    if isinstance(model, KLineTrees):
        charts = [importances(importance(model.booster), market)]
    else:
        charts = [training_curves(model, market)]
    return charts + [win_rates(record, market)] * bool((record["count"] >= LEAST_CASES).any())
