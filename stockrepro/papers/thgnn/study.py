"""The fits behind the THGNN chapter."""

from pathlib import Path

from stockrepro.evaluation import Portfolio, Split
from stockrepro.papers.thgnn.claims import CLAIMS, TOP_TENTH
from stockrepro.papers.thgnn.model import THGNN
from stockrepro.study import Fit, Plan, Study

SPLITS = {
    "sp500": Split.at("2016-01-01", "2019-01-01", "2020-01-01", "2021-01-01"),
    "csi300": Split.at("2017-01-01", "2019-01-01", "2020-01-01", "2021-01-01"),
}


def declare(plan: Plan) -> None:
    for data, split in SPLITS.items():
        portfolios = (TOP_TENTH[data], Portfolio(TOP_TENTH[data].hold, "open"))
        fit = Fit(THGNN, THGNN.defaults, data, split, portfolios=portfolios)
        plan.add(f"{data}/thgnn", [fit], seeds=5 if plan.full else 3)


STUDY = Study("thgnn", declare, CLAIMS, Path(__file__).with_name("records.jsonl.xz"))
