"""What the DTML paper claims."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from operator import methodcaller as ask
from typing import Any

from stockrepro.evaluation.intervals import Comparison
from stockrepro.papers.dtml.study import measures
from stockrepro.study import Claim, Results

ELSEWHERE = "settings tuned on ACL18"
TRADING = "; no costs, fills at the close, no dividends in the index"
# Each market's name in the paper, how near our data is to its own, and how our set-up differs.
MARKETS: dict[str, tuple[str, Any, str]] = {
    "acl18": ("ACL18", "same data", "6 settings tuned; the epoch rule was tried on this test"),
    "kdd17": ("KDD17", "same data", "6 settings tuned; sensitive to the epoch rule"),
    "ni225": ("NI225", "same market", ELSEWHERE),
    "ndx100": ("NDX100", "same market", ELSEWHERE),
    "csi300": ("CSI300", "same market", f"trained from 2017, {ELSEWHERE}"),
    "ftse": ("FTSE100", "substitute", f"other UK stocks, {ELSEWHERE}"),
}
# DTML's accuracy and MCC, each with its deviation over seeds, and the best baseline's accuracy.
TABLE_1 = {
    "acl18": ((0.5744, 0.0194), (0.1910, 0.0315), 0.5380),
    "kdd17": ((0.5353, 0.0075), (0.0733, 0.0195), 0.5193),
    "ni225": ((0.5276, 0.0103), (0.0626, 0.0230), 0.5160),
    "ndx100": ((0.5406, 0.0037), (0.0310, 0.0193), 0.5404),
    "csi300": ((0.5442, 0.0035), (0.0826, 0.0074), 0.5367),
    "ftse": ((0.5208, 0.0121), (0.0502, 0.0214), 0.5106),
}
# Accuracy on ACL18, by what is taken away.
TABLE_4 = {
    "time attention": 0.5574,
    "stock attention": 0.5622,
    "market context": 0.5724,
    "attention or context": 0.5349,
}
# The top three's profit over the test: less the best rival's, and in itself where the text has it.
PROFIT_LEADS = {
    "acl18": 0.008,
    "kdd17": 0.138,
    "ni225": 0.130,
    "ndx100": 0.034,
    "csi300": 0.103,
    "ftse": 0.047,
}
PROFITS = {"ni225": 0.444, "csi300": 0.111}
SUDDEN_DROPS = ("acl18", "ndx100", "ftse")  # where Figure 1 marks one in the LSTM's portfolio
CENTRAL = (
    "accuracy on ACL18",
    "accuracy on KDD17",
    "accuracy over the best baseline's on ACL18",
    "profit over the best rival's on KDD17",
    "profit of the top three stocks on NI225",
)


def _claims(data: str) -> Iterator[Claim]:
    (name, setup, note), (accuracy, mcc, rival) = MARKETS[data], TABLE_1[data]

    def claim(text: str, source: str, published: float | None, measure: Any) -> Claim:
        text, said = f"{text} on {name}", note + TRADING * (source == "Figure 1")
        return Claim(text, source, published, setup, measure, said, central=text in CENTRAL)

    measure: Callable[[Results], Comparison]
    for metric, (published, deviation) in (("accuracy", accuracy), ("MCC", mcc)):
        measure = ask("compare", f"{data}/dtml", metric)
        yield replace(claim(metric, "Table 1", published, measure), deviation=deviation)
    lead, measure = round(accuracy[0] - rival, 4), partial(measures.accuracy_lead, data)
    yield claim("accuracy over the best baseline's", "Table 1", lead, measure)

    if data == "acl18":
        for part, without in TABLE_4.items():
            measure = ask("versus", "acl18/whole", f"acl18/no {part}", "accuracy")
            lead = round(accuracy[0] - without, 4)
            yield claim(f"accuracy over that with no {part}", "Table 4", lead, measure)

    measure = partial(measures.profit_lead, data)
    yield claim("profit over the best rival's", "Figure 1", PROFIT_LEADS[data], measure)
    if data in PROFITS:
        measure = partial(measures.profit, f"{data}/dtml")
        yield claim("profit of the top three stocks", "Figure 1", PROFITS[data], measure)
    if data in SUDDEN_DROPS:
        measure = partial(measures.drawdown_lead, data)
        yield claim("a smaller worst fall than the LSTM's", "Figure 1", None, measure)


CLAIMS = sorted((c for data in MARKETS for c in _claims(data)), key=lambda c: not c.central)
HEADLINES = {"DTML, ACL18": "accuracy on ACL18", "DTML, KDD17": "accuracy on KDD17"}
