"""How training went."""

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from stockrepro.charts import NAIVE, ORANGE, canvas, chart
from stockrepro.learning.model import Model
from stockrepro.market import Market


@chart
def training_curves(model: Model, market: Market) -> tuple[Figure, str]:
    """One panel for each column of the history of the supervised loop."""
    curves = model.history.drop(columns="chosen")
    figure, panels = canvas(
        f"Training {model.name}", market, height=2.8, shape=(1, curves.shape[1]), squeeze=False
    )
    chosen = model.history["chosen"].idxmax()
    for axes, (name, curve) in zip(panels[0], curves.items(), strict=True):
        axes.plot(curve, marker=".")
        axes.plot(chosen, curve[chosen], "o", color=ORANGE)
        axes.set(xlabel="epoch", ylabel=name)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        if name.endswith(("accuracy", "correlation")):
            axes.axhline(0.5 * name.endswith("accuracy"), label="chance", **NAIVE)
            axes.legend(loc="lower right")
    return figure, f"The orange dot is the epoch kept, number {chosen}. The test period had no say."
