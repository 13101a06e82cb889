"""Do headlines add anything to prices? Every arm keeps to the stocks that have headlines."""

from dataclasses import replace
from typing import Any

from stockrepro.papers.splits import THGNN_SPLITS
from stockrepro.papers.thgnn import baselines
from stockrepro.papers.thgnn.features import OnHeadlines
from stockrepro.papers.thgnn.study.protocol import MERIT, RATES, as_in_the_paper, changed
from stockrepro.study import Control, Fit, Plan, grid

COVERED = "sp500-headlines"
PORTFOLIOS = (as_in_the_paper("sp500", hold=40),)  # a tenth of the covered members
OWN_NEWS = Control("news", MERIT, noise="idle-news", price_only=lambda f: changed(f, news=False))
PEER_NEWS = replace(OWN_NEWS, signal="peer-news", graph_free=lambda f: changed(f, graph="none"))
READERS = {
    "eLSTM": (baselines.ELSTM, OWN_NEWS),
    "MAN-SF": (baselines.MANSF, PEER_NEWS),
    "REST": (baselines.REST, PEER_NEWS),
}
RIVALS = ("THGNN", "LSTM", "TGC", "HATS")  # each keeps the settings that the main study chose
# Patience stops eLSTM while its loss has barely left that of guessing, so it gets a second chance.
LONGER: dict[str, Any] = {"epochs": 40, "patience": None}


def declare(plan: Plan, settled: dict[str, Any]) -> None:
    """`settled` holds the scaling and the stopping rule that every baseline shares."""
    for name, (model, control) in READERS.items():
        usual = model.sized("paper", **settled)
        fit = Fit(model, usual, COVERED, THGNN_SPLITS[COVERED], portfolios=PORTFOLIOS)
        rates = grid(usual, {"learning_rate": RATES})
        if chosen := plan.choose(f"news/tuning/{name}", fit, rates, MERIT, 3 if plan.full else 1):
            fit = replace(fit, settings=chosen)
            _add(plan, name, fit, control)
            if model is baselines.ELSTM:
                _add(plan, f"{name}, longer", changed(fit, **LONGER), None)
    for name in RIVALS:
        if (arm := f"sp500/{name}") in plan.arms:
            fit = replace(plan.arms[arm][0], data=COVERED, portfolios=PORTFOLIOS, probes=())
            _add(plan, name, fit, plan.controls[arm] if name == "THGNN" else None)


def _add(plan: Plan, name: str, fit: Fit, control: Control | None) -> None:
    seeds = 5 if plan.full else 3
    plan.add(f"news/{name}", [fit], seeds, control)
    if issubclass(fit.model, OnHeadlines):
        plan.add(f"news/{name}, shuffled", [replace(fit, data=f"{COVERED}-shuffled")], seeds)
    if issubclass(fit.model, baselines.Together):
        plan.add(f"news/{name}, links (look-ahead)", [replace(fit, data="sp500-relations")], seeds)
