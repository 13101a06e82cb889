"""The DTML study's own figures."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from stockrepro.charts import NAIVE, canvas, chart
from stockrepro.evaluation.backtest import BASIS_POINT
from stockrepro.papers.dtml.results import mean_attention
from stockrepro.study import Plan


@chart
def after_costs(portfolios: pd.DataFrame) -> tuple[Figure, str]:
    figure, axes = canvas("The top three against the index, as costs rise", "six markets")
    costs = np.linspace(0, 40, 9)
    for marker, (data, row) in zip("osD^vP", portfolios.iterrows(), strict=True):
        lead = row["top three"] - row["index"] - row["round trips a year"] * costs * BASIS_POINT
        axes.plot(costs, 100 * lead, marker=marker, markersize=4, label=data)
    axes.axhline(0, label="the index", **NAIVE)
    axes.set(xlabel="cost of a round trip, basis points", ylabel="lead over the index, % a year")
    figure.legend(loc="outside right center")
    return (
        figure,
        "A line meets the dashes at its market's break-even cost. Fills are at the close.",
    )


@chart
def by_sector(study: Plan) -> tuple[Figure, str]:
    sectors = study.tables("acl18/market", "sectors")[0]["sector"].sort_values(kind="stable")
    panels = {
        "attention, trained": mean_attention(study, "acl18/dtml"),
        "attention, untrained": mean_attention(study, "acl18/dtml", "untrained attention"),
        "correlation of returns": study.tables("acl18/market", "correlations")[0],
    }
    figure, row = canvas("The heatmap, ordered by sector", "acl18", 3.5, shape=(1, 3), sharey=True)
    sizes = sectors.value_counts(sort=False)
    for axes, (title, matrix) in zip(row, panels.items(), strict=True):
        ordered = matrix.loc[sectors.index, sectors.index]
        low, high = np.nanquantile(ordered, [0.01, 0.98])
        image = axes.imshow(ordered, cmap="viridis", vmin=low, vmax=high, interpolation="nearest")
        axes.set(title=title, xticks=[], xlabel="stock attended to" if "att" in title else "stock")
        axes.set_yticks(sizes.cumsum() - sizes / 2, sizes.index, fontsize=7)
        figure.colorbar(image, location="bottom", shrink=0.8)
    return figure, (
        "Attention averaged over test days and seeds, where 1 is an even share. Attention that "
        "followed sectors would show blocks on the diagonal, as the correlations do."
    )
