from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch

import stockrepro
from stockrepro import papers
from stockrepro.contest import ensemble, probes
from stockrepro.contest.ensemble import ENTRANTS, Ensemble
from stockrepro.data import simulate
from stockrepro.errors import UserError
from stockrepro.evaluation import Split, audit
from stockrepro.learning import checkpoint
from stockrepro.study.execute import execute
from stockrepro.study.fits import Fit
from stockrepro.study.records import Record, read_published
from tests.markets import setting, with_prices

_plain = simulate("peers", stocks=8, days=300, sectors=2)
MARKET = replace(_plain, index=_plain.benchmark())
SPLIT = Split.by_share(MARKET)
NOISE = [pd.DataFrame(grid) for grid in np.random.default_rng(0).normal(size=(4, 60, 50))]


def quick():
    return Ensemble(Ensemble.sized("quick"), device="cpu")


def test_the_ensemble_takes_the_entrants_that_help_and_no_more():
    returns = NOISE[0] + NOISE[1]
    grids = {"useless": NOISE[2], "half": NOISE[0] + NOISE[3] / 2, "other half": NOISE[1]}
    chosen = ensemble.choose({n: g.rank(axis=1, pct=True) for n, g in grids.items()}, returns)
    assert chosen["chosen"].to_dict() == {"other half": True, "half": True, "useless": False}


@pytest.mark.parametrize(
    "entrant, paper, arm",
    [
        ("DTML", "dtml", "csi300/dtml"),
        ("THGNN", "thgnn", "csi300/THGNN"),
        ("GAN-FD", "ganfd", "1min/GAN-FD"),
        ("linear", "thgnn", "csi300/linear"),
        ("XGBoost", "thgnn", "csi300/XGBoost"),
    ],
)
def test_an_entrant_has_the_settings_that_its_own_study_chose(entrant, paper, arm):
    fit = papers.study(paper).results().arms[arm][0]
    assert ENTRANTS[entrant] == (fit.model, fit.settings)


def test_neither_the_entrants_nor_the_choice_among_them_sees_the_future():
    assert audit(quick, MARKET, SPLIT, cuts=2) is None


def test_every_entrant_has_one_label_and_ranks_the_same_stocks():
    # Listed late: the naive rule can score it at once, and the K-line models never.
    market = with_prices(MARKET, setting(slice(0, 280), "SIM001", np.nan))
    model = quick().fit(market, SPLIT)
    assert {entrant.target for entrant in model.entrants.values()} == {Ensemble.usual_target}
    ranks = model.ranks(market, SPLIT.test.decisions(market))
    assert list(ranks) == list(ENTRANTS)
    assert all(
        list(grid.dropna(axis=1)) == list(market.symbols.drop("SIM001")) for grid in ranks.values()
    )
    assert all(grid["SIM001"].isna().all() for grid in ranks.values())


def test_a_saved_ensemble_gives_the_same_scores_with_no_volume_or_industries(tmp_path):
    market = replace(MARKET, volume=None, sectors=None)
    result = stockrepro.run(quick(), market, out=tmp_path / "run")
    scores = stockrepro.open_run(tmp_path / "run").predict(market, result.scores.index)
    pd.testing.assert_frame_equal(scores, stockrepro.to_table(result.scores))


def test_a_second_attempt_goes_on_from_each_entrants_checkpoint(tmp_path, monkeypatch):
    monkeypatch.setattr(checkpoint, "SECONDS_BETWEEN", 0)
    first, second, times = quick(), quick(), SPLIT.test.decisions(MARKET)
    first.checkpoint, second.checkpoint = (checkpoint.Checkpoint(tmp_path / "fit") for _ in "ab")
    first.fit(MARKET, SPLIT)
    monkeypatch.setattr(torch.optim.Adam, "step", None)
    second.fit(MARKET, SPLIT)
    for name, ranks in first.ranks(MARKET, times).items():
        pd.testing.assert_frame_equal(ranks, second.ranks(MARKET, times)[name])


def test_it_needs_validation_days():
    with pytest.raises(UserError, match="validation"):
        quick().fit(MARKET, Split.by_share(MARKET, validation=0))


def test_tenths_on_paper():
    returns = pd.DataFrame([np.arange(20.0)] * 3)
    assert list(probes.by_tenth(-returns, returns)) == list(np.arange(9.0, -10, -2))


def test_a_record_holds_every_entrants_tally_and_settings():
    fit = Fit(Ensemble, Ensemble.sized("quick"), "toy", SPLIT, probes=(probes.EVERY_ENTRANT,))
    record = Record.parse(execute(fit, MARKET, "cpu", None)["record.json"])
    assert all(record.table(name)["ranked_bars"].sum() > 50 for name in [*ENTRANTS, "ensemble"])
    assert record.table("history")["stopped"]["DTML"] == "the cap"
    assert len(record.table("DTML history")) == ENTRANTS["DTML"][0].sized("quick").epochs
    assert "hidden=16" in record.table("history")["settings"]["DTML"]

    for published in read_published(papers.study("contest").published):
        for name, (_, settings) in ENTRANTS.items():  # a setting added since then is no change
            then = published.table("history")["settings"][name].split(", ")
            assert set(then) <= set(ensemble.describe(settings).split(", "))
