"""The fits behind the GAN-FD chapter."""

from itertools import product
from pathlib import Path

from stockrepro.papers.ganfd.claims import CLAIMS
from stockrepro.papers.ganfd.losses import VARIANTS
from stockrepro.papers.ganfd.model import GANFD
from stockrepro.study import Fit, Plan, Roll, Study

STOCKS = ("600006", "600008", "600017", "600021", "600022", "600026", "600037", "600039", "600053")
DAYS = 241


def declare(plan: Plan) -> None:
    """Four rolls at M = 20 and N = 5. In full: every roll, M and N, at the paper's size."""
    for train, test in product((10, 20, 60), (5, 10, 20)) if plan.full else [(20, 5)]:
        step = test if plan.full else 60
        numbers = range((DAYS - train - test) // step + 1)
        rolls = [Roll(number, train, test, step, unit="days") for number in numbers]
        for variant, change in VARIANTS.items():
            settings = GANFD.sized("paper" if plan.full else "small", **change)
            fits = [
                Fit(GANFD, settings, "ashare-1min", roll, symbols=(stock,))
                for stock, roll in product(STOCKS, rolls)
            ]
            plan.add(f"M {train}, N {test}/{variant}", fits, seeds=3)


STUDY = Study("ganfd", declare, CLAIMS, Path(__file__).with_name("records.jsonl.xz"))
