"""The fits behind the THGNN chapter. Each choice is made once, on both markets' validation days."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from stockrepro.baselines.naive import ReverseLastMove
from stockrepro.evaluation import Extremes
from stockrepro.learning.model import Model
from stockrepro.papers.splits import THGNN_SPLITS
from stockrepro.papers.thgnn import baselines
from stockrepro.papers.thgnn.model import THGNN, TRAINED_OUT
from stockrepro.papers.thgnn.study import news, probes, protocol
from stockrepro.papers.thgnn.study.claims import CLAIMS, HEADLINES
from stockrepro.papers.thgnn.study.protocol import MARKETS, MERIT, RATES, changed
from stockrepro.study import Control, Fit, Plan, Study, Unfinished, grid

LEFT_OPEN = {"scaling": ("last-close", "across-stocks"), "activation": ("sigmoid", "tanh")}
RELEASED: dict[str, Any] = {"gru": True, "threshold": 0.1, "loss": "squared-error"}
# At the tuned rate the S&P 500's training loss stays at guessing's. With these it falls.
SLOWER: dict[str, Any] = {"learning_rate": 0.0001, "epochs": 30, "patience": None}


def _as_gru(fit: Fit) -> Fit:
    return replace(fit, model=baselines.GRU)


OWN_PAST = Control("reversal", MERIT)
PEERS = Control("peers", MERIT, lambda fit: changed(fit, sources="self"))
LINKS = Control("peers", MERIT, lambda fit: changed(fit, graph="none"))
BY_SOURCE = {"self": OWN_PAST, "positive": PEERS, "negative": replace(PEERS, signal="rivals")}
# With its control and its rates. The last two are in no claim.
BASELINES: dict[str, tuple[type[Model], Control | None, tuple[float, ...]]] = {
    "LSTM+RGCN": (baselines.RGCN, LINKS, RATES),
    "LSTM": (baselines.LSTM, OWN_PAST, RATES),
    "GRU": (baselines.GRU, OWN_PAST, RATES),
    "Transformer": (baselines.Transformer, OWN_PAST, RATES),
    "LSTM+GCN": (baselines.GCN, LINKS, RATES),
    "TGC": (baselines.TGC, LINKS, RATES),
    "HATS": (baselines.HATS, LINKS, RATES),
    "AD-GAT": (baselines.ADGAT, Control("peers", MERIT, _as_gru), RATES),
    "linear": (baselines.Linear, None, RATES),
    "XGBoost": (baselines.Trees, None, (0.03, 0.1)),
}


def declare(plan: Plan) -> None:
    quarter = _choose(plan, "left open", THGNN, THGNN.sized("small", **TRAINED_OUT), LEFT_OPEN)
    if quarter is None:
        return
    settled = TRAINED_OUT | {name: getattr(quarter, name) for name in LEFT_OPEN}
    whole = _tuned(plan, "THGNN", THGNN, THGNN.sized("paper", **settled), PEERS, (0.0001, 0.0003))
    if whole:
        _add_slower(plan, replace(whole, **SLOWER))
    for name, (model, control, rates) in BASELINES.items():
        usual = model.sized("paper", **TRAINED_OUT, scaling=quarter.scaling)
        _tuned(plan, name, model, usual, control, rates)
    for data in MARKETS:
        _add(plan, data, "quarter", THGNN, quarter)
        rule = Fit(ReverseLastMove, ReverseLastMove.defaults, data, THGNN_SPLITS[data])
        rule = replace(rule, target=Extremes(), probes=(probes.SECOND_TEST, probes.DENSITY))
        plan.add(f"{data}/reverse the last move", [rule])
    for data in MARKETS:
        try:
            lead = plan.versus(f"{data}/quarter", f"{data}/THGNN", MERIT, "validation").gain
        except Unfinished:
            plan.undecided.append(f"the width of {data}'s ablations")
        else:
            _add_variants(plan, data, whole if lead.high < 0 or plan.full else quarter)
    news.declare(plan, TRAINED_OUT | {"scaling": quarter.scaling})


def _choose(plan: Plan, name: str, model: type[Model], usual: Any, axes: Any) -> Any:
    fits = [_fit(model, usual, data) for data in MARKETS]
    return plan.choose(f"tuning/{name}", fits, grid(usual, axes), MERIT, 3 if plan.full else 1)


def _tuned(
    plan: Plan, name: str, model: type[Model], usual: Any, control: Control | None, rates: Any
) -> Any:
    axes = {"learning_rate": rates}
    if model is baselines.TGC and plan.full:
        axes["pair_weight"] = (0.1, 10)
    if chosen := _choose(plan, name, model, usual, axes):
        for data in MARKETS:
            _add(plan, data, name, model, chosen, control)
    return chosen


def _add_slower(plan: Plan, settings: Any) -> None:
    """It is scored on the test at every epoch, to show the most that any rule for stopping gets."""
    fit = _fit(THGNN, settings, "sp500")
    portfolios = protocol.as_in_the_paper("sp500"), protocol.tradable("sp500")
    fit = replace(fit, portfolios=portfolios, probes=(probes.SECOND_TEST,), watch_test=True)
    plan.add("sp500/slower and longer", [fit], 5 if plan.full else 3)


def _add_variants(plan: Plan, data: str, intact: Any) -> None:
    """Each is held against `intact`: a quarter as wide, unless that is clearly worse."""

    def add(name: str, control: Control | None = None, data: str = data, **change: Any) -> None:
        _add(plan, data, name, THGNN, replace(intact, **change), control)

    add("intact", PEERS)
    for source, control in BY_SOURCE.items():
        add(f"{source} only", control, sources=source)
    if data == "sp500":
        add("no encoder", PEERS, encoder=False)
        add("no graph attention", PEERS, graph_attention=False)
        add("no source attention", PEERS, source_attention=False)
        # Figure 3, at the same multiples of the intact model's widths as the paper's.
        width = intact.graph_width
        add("narrow embedding", PEERS, graph_width=width // 16, query_width=width)
        add("wide embedding", PEERS, graph_width=width * 4, query_width=width)
        add("wide encoding", PEERS, width=intact.width * 2)
        add("narrow attention vector", PEERS, query_width=width // 16)
        for heads in (2, 4, 14) if plan.full else (2,):
            add(f"{heads} heads", encoder_heads=heads)
    else:
        add("intact", data="csi300-hindsight")
        add("month-end graph", data="csi300-hindsight", graph="month-end-leak")
    if data == "csi300" or plan.full:  # dense graphs are slow on the larger market
        add("20-day graph", graph_days=20)
        add("released", **RELEASED)
    if plan.full:
        add("shuffled graph", graph="shuffled")


def _add(
    plan: Plan,
    data: str,
    name: str,
    model: type[Model],
    settings: Any,
    control: Control | None = None,
) -> None:
    plan.add(f"{data}/{name}", [_fit(model, settings, data)], 5 if plan.full else 3, control)


def _fit(model: type[Model], settings: Any, data: str) -> Fit:
    portfolios = [protocol.as_in_the_paper(data), protocol.tradable(data)]
    measured = [probes.SECOND_TEST]
    if model is THGNN and settings.width == THGNN.defaults.width and settings.sources == "all":
        portfolios += [protocol.as_in_the_paper(data, hold) for hold in protocol.OTHER_SIZES]
        measured += [probes.OTHER_READINGS, probes.ATTENTION]
    if model is THGNN and data != "sp500":
        portfolios.append(protocol.at_the_close(data))
    split = THGNN_SPLITS[data]
    return Fit(model, settings, data, split, portfolios=tuple(portfolios), probes=tuple(measured))


STUDY = Study("thgnn", declare, CLAIMS, Path(__file__).with_name("records.jsonl.xz"), HEADLINES)
