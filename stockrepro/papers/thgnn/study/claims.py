"""What the THGNN paper claims. It gives no deviation over its five runs."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from operator import methodcaller as ask
from typing import Any

from stockrepro.evaluation.intervals import Comparison, compare_portfolio
from stockrepro.evaluation.metrics import annual_return
from stockrepro.papers.thgnn.study.attention import POSITIVE_WEIGHT, attention_trend
from stockrepro.papers.thgnn.study.protocol import as_in_the_paper
from stockrepro.papers.thgnn.study.published import NEED_TEXT, TABLE_2, TABLE_3
from stockrepro.study import Claim, Results

NAMES = {"sp500": "S&P 500", "csi300": "CSI 300"}
BEST = "LSTM+RGCN"  # as the paper's section 4.2 names it
CENTRAL = (
    "S&P 500: accuracy",
    "CSI 300: accuracy",
    f"S&P 500: more accurate than {BEST}, the best baseline",
    f"CSI 300: more accurate than {BEST}, the best baseline",
    f"S&P 500: earns more than {BEST}, the best baseline",
)
FIGURES = {
    "ARR": "annual return",
    "ASR": "Sharpe ratio",
    "CR": "Calmar ratio",
    "IR": "information ratio",
}
TRADING = "the top tenth at the next open, no costs"
NARROW = "a quarter of each width, unless validation shows that to be worse"
AT_CHANCE = "THGNN hardly leaves chance here; at a lower rate it does in training, but not in test"
STAND_IN = "stand-in graphs"
RIVAL_NOTES = {"LSTM+GCN": STAND_IN, "HATS": STAND_IN, "TGC": f"{STAND_IN}, and TGC is at chance"}
# Figure 3: the arms that it puts below the paper's own widths.
WIDTHS = {
    "narrow embedding": "an embedding a sixteenth as wide",
    "wide embedding": "an embedding four times as wide",
    "wide encoding": "an encoding twice as wide",
    "narrow attention vector": "an attention vector a sixteenth as wide",
}
# Figure 4: the claim, the relation, the sender's trait, and which way attention should go with it.
ATTENTION = (
    ("attention rises with a sender's positive degree", "positive", "degree", "higher"),
    ("attention rises with the size of a sender's move", "positive", "move", "higher"),
    ("attention falls with a sender's negative degree", "negative", "degree", "lower"),
)


def _claim(
    data: str,
    text: str,
    source: str,
    measure: Callable[[Results], Comparison],
    published: float | None = None,
    note: str = "",
    better: Any = "higher",
) -> Claim:
    text, figure = f"{NAMES[data]}: {text}", published and round(published, 3)
    note = "; ".join(filter(None, (note, AT_CHANCE * (data == "sp500"))))
    return Claim(text, source, figure, "same market", measure, note, better, text in CENTRAL)


def _portfolio_figure(data: str, figure: str, study: Results) -> Comparison:
    return compare_portfolio(as_in_the_paper(data), study.tallies(f"{data}/THGNN"))[figure]


def _leads(
    data: str, rival: str, source: str, arms: tuple[str, str], theirs: Any, note: str
) -> Iterator[Claim]:
    lead = TABLE_2[data].loc["THGNN"] - theirs
    versus = partial(ask, "versus", *(f"{data}/{arm}" for arm in arms))
    yield _claim(data, f"more accurate than {rival}", source, versus("accuracy"), lead["ACC"], note)
    earned, note = versus(annual_return(as_in_the_paper(data))), f"{TRADING}; {note}".strip("; ")
    yield _claim(data, f"earns more than {rival}", source, earned, lead["ARR"], note)


def _on_both_markets(data: str) -> Iterator[Claim]:
    table, thgnn = TABLE_2[data], partial(ask, "compare", f"{data}/THGNN")
    published = table.loc["THGNN"].to_dict()
    yield _claim(data, "accuracy", "Table 2", thgnn("accuracy"), published["ACC"])
    for figure, text in FIGURES.items():
        measure = partial(_portfolio_figure, data, figure)
        yield _claim(data, text, "Table 2", measure, published[figure], TRADING)
    for rival in table.index.drop("THGNN"):
        text = rival + ", the best baseline" * (rival == BEST)
        note = RIVAL_NOTES.get(rival, "")
        yield from _leads(data, text, "Table 2", ("THGNN", rival), table.loc[rival], note)
    for source in ("self", "positive"):
        lead = ask("versus", f"{data}/{source} only", f"{data}/negative only", "accuracy")
        text = f"the {source} source alone is more accurate than the negative"
        yield _claim(data, text, "Figure 5", lead, note=NARROW)
    text = "the positive source gets the most weight"
    yield _claim(data, text, "Figure 5", thgnn(POSITIVE_WEIGHT, "sources"))


def _on_the_sp500(data: str = "sp500") -> Iterator[Claim]:
    thgnn = partial(ask, "compare", f"{data}/THGNN")
    earned, note = annual_return(as_in_the_paper(data)), f"{TRADING}; the index has no dividends"
    yield _claim(data, "earns more than the index", "Figure 2", thgnn(earned), note=note)
    for rival, (accuracy, text) in NEED_TEXT.items():
        lead = TABLE_2[data]["ACC"]["THGNN"] - accuracy
        note = f"headlines for its {text}, on the stocks that have any"
        versus = ask("versus", "news/THGNN", f"news/{rival}", "accuracy")
        claim = _claim(data, f"more accurate than {rival}", "Table 2", versus, lead, note)
        yield replace(claim, setup="substitute")
    for arm in TABLE_3.index:
        arms = ("intact", arm)
        yield from _leads(data, f"with {arm}", "Table 3", arms, TABLE_3.loc[arm], NARROW)
    for arm, text in WIDTHS.items():
        versus = ask("versus", f"{data}/intact", f"{data}/{arm}", "accuracy")
        yield _claim(data, f"more accurate than with {text}", "Figure 3", versus, note=NARROW)
    for text, relation, trait, better in ATTENTION:
        trend = thgnn(attention_trend(relation, trait, better), "attention trends")
        yield _claim(data, text, "Figure 4", trend, note="daily rank correlation", better=better)


CLAIMS = [*_on_both_markets("sp500"), *_on_both_markets("csi300"), *_on_the_sp500()]
HEADLINES = {f"THGNN, {name}": f"{name}: accuracy" for name in NAMES.values()}
