"""What the THGNN paper claims of its own model."""

from operator import methodcaller as ask

from stockrepro.evaluation import Portfolio
from stockrepro.evaluation.metrics import annual_return
from stockrepro.study import Claim

# The paper assumes that every order fills, and doesn't say how many stocks it holds.
TOP_TENTH = {"sp500": Portfolio(50, blocking=False), "csi300": Portfolio(30, blocking=False)}
TABLE_2 = {"sp500": (0.579, 0.665), "csi300": (0.551, 0.632)}
NOTE = "5 epochs, 3 seeds"

CLAIMS = [
    Claim(
        f"{data}: {name}",
        "Table 2",
        value,
        "same market",
        ask("compare", f"{data}/thgnn", metric),
        NOTE,
    )
    for data, (accuracy, arr) in TABLE_2.items()
    for name, value, metric in (
        ("ACC", accuracy, "accuracy"),
        ("ARR", arr, annual_return(TOP_TENTH[data])),
    )
]
