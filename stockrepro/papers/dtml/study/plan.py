"""The fits behind the DTML chapter.

A model's arms on a market all have `MARKET/MODEL` in their names, so `--only acl18/dtml` runs one
headline from end to end: its tuning, its seeds and its control.
"""

from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import pandas as pd

from stockrepro.evaluation import Direction, Split
from stockrepro.learning.model import Model
from stockrepro.papers.dtml.baselines import ALSTM, LSTM, AdvALSTM, StockNet
from stockrepro.papers.dtml.features import LABEL
from stockrepro.papers.dtml.model import DTML
from stockrepro.papers.dtml.study import probes
from stockrepro.papers.dtml.study.claims import CLAIMS, HEADLINES, MARKETS
from stockrepro.papers.splits import DTML_SPLITS
from stockrepro.study import Control, Fit, Plan, Study, grid

TUNED = ("acl18", "kdd17")  # the other markets take ACL18's choice
FEW_SEEDS = ("csi300", "ftse", "kospi")
# Six points each. Every baseline's grid holds the settings that its authors published.
GRIDS: dict[type[Model], dict[str, Any]] = {
    DTML: {"window": (10, 15), "beta": (0.01, 0.1, 1)},
    LSTM: {"window": (5, 10, 15), "penalty": (0.001, 10)},
    ALSTM: {"window": (5, 10, 15), "penalty": (0.001, 1)},
    AdvALSTM: {"adversarial_weight": (0.01, 0.05), "epsilon": (0.001, 0.01, 0.05)},
    StockNet: {"hidden": (50, 150), "alpha": (0.1, 0.5, 1)},
}
REST_OF_PAPERS_GRID = {"hidden": (64, 128), "epochs": (100, 200), "learning_rate": (1e-3, 1e-4)}
KDD17_WIDTHS: dict[type[Model], int] = {LSTM: 4, ALSTM: 16}  # Feng et al.'s
ABLATIONS: dict[str, dict[str, Any]] = {
    "no time attention": {"time_attention": False},
    "no stock attention": {"stock_attention": False},
    "no market context": {"beta": 0},
    "no attention or context": {"time_attention": False, "stock_attention": False, "beta": 0},
}
# KDD17's test suggested this range, so it is measured and never graded.
AFTER_THE_PLATEAU: dict[str, Any] = {"first_epoch": 21, "epochs": 40}
KOREAN = DTML.sized("paper", window=15, shared_encoder=False, stop_on="loss", first_epoch=1)


def declare(plan: Plan) -> None:
    chosen: dict[tuple[str, type[Model]], Any] = {}
    for data in MARKETS:
        for model in GRIDS:
            if data not in TUNED and not plan.full:
                settings = chosen["acl18", model]
            elif model is AdvALSTM:  # which goes on from the chosen ALSTM
                start = chosen[data, ALSTM]
                settings = start and _tune(plan, model, data, **vars(start))
            elif data == "kdd17" and model in KDD17_WIDTHS:
                settings = _tune(plan, model, data, hidden=KDD17_WIDTHS[model])
            else:
                settings = _tune(plan, model, data)
            chosen[data, model] = settings
            if settings:
                fit = _fit(model, settings, data)
                plan.add(_arm(model, data), [fit], _seeds(plan, data), _control(fit))

    if settings := chosen["kdd17", DTML]:
        later = _fit(DTML, replace(settings, **AFTER_THE_PLATEAU), "kdd17")
        plan.add("kdd17/after the plateau", [replace(later, watch_test=True)], 10)
    if settings := chosen["acl18", DTML]:
        _add_ablations(plan, settings)
        _add_measurements(plan, settings)


def _tune(plan: Plan, model: type[Model], data: str, **fixed: Any) -> Any:
    usual = model.sized("paper", **fixed)
    axes = GRIDS[model] | (REST_OF_PAPERS_GRID if plan.full and model is DTML else {})
    fit = _fit(model, usual, data)  # as in the main arm, which so gets its first seed for nothing
    return plan.choose(f"tuning/{_arm(model, data)}", fit, grid(usual, axes), "accuracy")


def _add_ablations(plan: Plan, chosen: Any) -> None:
    """A paired difference needs the same seeds, so `whole` holds the headline's first few."""
    seeds, whole = 10 if plan.full else 5, _fit(DTML, chosen, "acl18")
    plan.add("acl18/whole", [whole], seeds, _control(whole))
    for name, change in ABLATIONS.items():
        settings = replace(chosen, **change)
        fit = replace(whole, settings=settings, probes=(probes.LATER,), watch_test=False)
        plan.add(f"acl18/{name}", [fit], seeds, _control(fit))


def _add_measurements(plan: Plan, chosen: Any) -> None:
    """The paper claims none of these."""
    whole = _fit(DTML, chosen, "acl18")
    planted = _control(whole).fits(whole)["planted"]
    plan.add("leaders/dtml", [planted], 3)
    alone = replace(chosen, **ABLATIONS["no stock attention"])
    plan.add("leaders/no stock attention", [replace(planted, settings=alone)], 3)
    korean = _fit(DTML, KOREAN, "kospi")
    plan.add("kospi/dtml", [korean], _seeds(plan, "kospi"), _control(korean))
    if plan.full:
        plan.add("kospi/no dead band", [replace(korean, target=Direction())], 10)
        plan.add("rolling/dtml", _refits(chosen), 10)


def _arm(model: type[Model], data: str) -> str:
    return f"{data}/{model.name.removeprefix('dtml/')}"


def _seeds(plan: Plan, data: str) -> int:
    return 3 if data in FEW_SEEDS and not plan.full else 10


def _fit(model: type[Model], settings: Any, data: str) -> Fit:
    fit = Fit(model, settings, data, DTML_SPLITS[data], target=LABEL, portfolios=probes.TOP_THREE)
    if data == "acl18" and model is DTML:
        watched = (probes.LATER, probes.ATTENTION, probes.SURROUNDINGS)
        return replace(fit, probes=watched, watch_test=True)
    return replace(fit, probes=(probes.LATER,)) if data == "acl18" else fit


def _control(fit: Fit) -> Control:
    """A model that attends across stocks must find a signal in other stocks' moves."""
    attends = fit.model is DTML and vars(fit.settings)["stock_attention"]
    return Control("leaders" if attends else "reversal", "accuracy")


def _refits(settings: Any) -> list[Fit]:
    """ACL18's 19 months of training and 2 of validation, slid on every five months."""
    edges = pd.date_range(probes.LATER_PERIOD.start, probes.LATER_PERIOD.stop, freq="5MS")
    splits = [
        Split.at(start - pd.DateOffset(months=21), start - pd.DateOffset(months=2), start, stop)
        for start, stop in pairwise(edges)
    ]
    return [Fit(DTML, settings, "acl18", split, target=LABEL) for split in splits]


STUDY = Study("dtml", declare, CLAIMS, Path(__file__).with_name("records.jsonl.xz"), HEADLINES)
