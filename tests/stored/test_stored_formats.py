"""Files as format 1 wrote them. Every later release must open these, so never regenerate them."""

from pathlib import Path

import numpy as np
import pytest

import stockrepro
from stockrepro.data import simulate
from stockrepro.study.records import read_published

HERE = Path(__file__).parent


@pytest.mark.parametrize("folder", sorted(HERE.glob("runs-1/*")), ids=lambda path: path.name)
def test_a_saved_run_still_scores(folder):
    ranking, _ = stockrepro.rank_newest(stockrepro.open_run(folder), simulate(stocks=3, days=250))
    assert len(ranking) == 3 and np.isfinite(ranking["score"]).all()


def test_a_study_record_still_opens():
    (record,) = read_published(HERE / "records-1.jsonl.xz")
    assert record.fit["model"] == "kline/xgboost"
    assert record.table("test")["outcomes"].sum() == 1600
