import lzma
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch

from stockrepro import market
from stockrepro.baselines.naive import Lookback
from stockrepro.errors import UserError
from stockrepro.evaluation import rules
from stockrepro.market import Market
from stockrepro.papers.dtml import DTML, features, network
from stockrepro.study import Study, fingerprint
from stockrepro.study.engine import Run
from stockrepro.study.publish import publish, side_by_side, stale
from stockrepro.study.records import Record, encode_table, read_published
from stockrepro.study.store import Store
from tests.study.toy import NETWORK, RULE, InProcess, study_of


def finish(study, folder, **options):
    workers = InProcess()
    Run(study, Store(folder), **options).finish(workers)
    return workers.ran


def test_another_machine_carries_on_from_half_finished_records(tmp_path):
    study = study_of(tmp_path, rule=(RULE, 2), net=(NETWORK, 1))
    finish(study, tmp_path / "first", only="rule")
    assert not study.published.exists()
    assert publish(study, Store(tmp_path / "first")) == (2, 3)

    assert [fit.model for fit in finish(study, tmp_path / "second")] == [DTML]
    assert publish(study, Store(tmp_path / "second")) == (3, 3)

    assert len(finish(study, tmp_path / "reader", fresh=True, only="rule")) == 2
    table = side_by_side(study, Store(tmp_path / "reader"))
    assert list(table.index) == ["rule"]
    assert table.loc["rule", "yours"] == table.loc["rule", "published"] > 0


@pytest.fixture
def published(tmp_path):
    study = study_of(tmp_path, net=(NETWORK, 1))
    finish(study, tmp_path)
    publish(study, Store(tmp_path))
    fingerprint._fingerprint.cache_clear()
    yield study
    fingerprint._fingerprint.cache_clear()


def test_a_refactor_leaves_the_records_fresh(published, monkeypatch):
    monkeypatch.setattr(torch.Tensor, "tanh", lambda x: 2 * torch.sigmoid(2 * x) - 1)
    assert stale(published) == []


def test_so_does_declaring_the_layers_in_another_order(published, monkeypatch):
    def lstm_first(self, settings, lstm):
        torch.nn.Module.__init__(self)
        self.lstm = lstm(settings.hidden, settings.window)
        self.transform, self.attends = torch.nn.Linear(11, settings.hidden), True

    monkeypatch.setattr(network.AttentiveContext, "__init__", lstm_first)
    assert stale(published) == []


@pytest.mark.parametrize(
    ("owner", "name", "value", "cause"),
    [
        (features, "TRENDS", (5, 10, 15, 20, 26, 30), "other numbers"),
        (network.DTMLNetwork, "selective_penalty", lambda n: n.predict.bias.sum(), "other numbers"),
        (Market, "present", property(lambda market: market.traded), "other numbers"),
        (market, "LONGEST_BRIDGED_GAP", 20, "other numbers"),
        (market, "SMALLEST_LIMIT_MOVE", 1, "other numbers"),
        (rules, "last_nonzero_move", lambda market: market.close.pct_change(2), "other numbers"),
        (DTML, "revision", 2, "no longer declares"),
    ],
)
def test_a_change_of_numbers_makes_them_stale(published, monkeypatch, owner, name, value, cause):
    monkeypatch.setattr(owner, name, value)
    (reason,) = stale(published)
    assert cause in reason


def test_a_tie_counts_the_same_however_rounding_breaks_it():
    def tied(rounding):
        class Tied(RULE.model):
            def scores(self, market, times):
                level = 0.5 + 0 * super().scores(market, times)
                return level + rounding * np.arange(len(market.symbols))

        return fingerprint.fingerprint(replace(RULE, model=Tied))

    assert tied(1e-15) == pytest.approx(tied(-1e-15), abs=1e-8)


def test_a_newer_format_is_refused(tmp_path):
    (tmp_path / "records").write_bytes(lzma.compress(b'{"format": 99}'))
    with pytest.raises(UserError, match="newer stockrepro"):
        read_published(tmp_path / "records")


def test_tables_survive_encoding():
    days = pd.DatetimeIndex(["2020-01-02", "2020-01-03"], name="day")
    table = pd.DataFrame(
        {"n": [3, 4], "x": [0.125, np.nan], "gap": np.nan, "b": [True, False]}, days
    )
    record = Record("", "", {}, [], {}, None, "cpu", 0, "", {"t": encode_table(table)})
    pd.testing.assert_frame_equal(Record.parse(record.to_json()).table("t"), table)


def test_publishing_drops_good_fits_only_by_force(tmp_path):
    grid = {"short": Lookback(1), "long": Lookback(9)}

    def declare(plan):
        if best := plan.choose("tuning", RULE, grid, "accuracy"):
            plan.add("main", [replace(RULE, settings=best)], seeds=2)

    study = Study("toy", declare, [], tmp_path / "records")
    finish(study, tmp_path / "ours")
    publish(study, Store(tmp_path / "ours"))
    winner = study.results().records("main")[0]
    worse = winner.table("validation").assign(true_up=0, true_down=0)
    redone = replace(winner, tables={"validation": encode_table(worse)})
    theirs = Store(tmp_path / "theirs")
    theirs.save(f"{winner.identity}-{winner.data_hash}", {"record.json": redone.to_json()})
    with pytest.raises(UserError, match="would drop 1 published"):
        publish(study, theirs)
    assert publish(study, theirs, force=True) == (2, 3)
