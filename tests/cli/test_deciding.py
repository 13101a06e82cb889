"""From one run to a decision, on the command line."""

import io
import json
import sys
from pathlib import Path

import pandas as pd
import pytest

from stockrepro.data import simulate

MARKET = simulate("reversal", stocks=4, days=200)
OWN = """
import stockrepro
from stockrepro.learning.model import Model


class Plain:
    def fit(self, market, split):
        pass

    def predict(self, market, times):
        return stockrepro.to_table(-market.close.pct_change().loc[times])


class Needy(Plain):
    def __init__(self, depth):
        pass


class Saving(Model):
    name, kind = "saving", "rank"

    def learn(self, market, split):
        self.drift = market.before(split.train.stop).close.pct_change().mean().to_numpy()

    def scores(self, market, times):
        return self.drift - market.close.pct_change().loc[times]

    def state(self):
        return {"drift": self.drift}

    def restore(self, state):
        self.drift = state["drift"]
"""


@pytest.fixture(autouse=True)
def own_files(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path[:])
    (tmp_path / "my.py").write_text(OWN)
    (tmp_path / "broken.py").write_text("import stockrepro\nundefined\n")


def day(row):
    return f"{MARKET.times[row]:%Y-%m-%d}"


def test_dates_horizon_and_portfolio_reach_the_run_and_evaluate_agrees(cli):
    trading = "--data prices --horizon 3 --top 1 --keep 2 --short"
    cli(f"run momentum {trading} --valid-from {day(100)} --test-from {day(130)} --out run")
    assert pd.read_csv("run/forecasts.csv")["time"].min() == day(129)
    assert pd.read_csv("run/validation-forecasts.csv")["time"].min() == day(99)
    page = Path("run/report.html").read_text("utf-8")
    assert all(words in page for words in ("over 3 bars", "survivorship", "left the best 2"))
    assert "next 3 bars" in cli("predict run --data prices").err
    cli(f"evaluate run/forecasts.csv {trading} --kind return --out again")
    table = pd.read_csv(io.StringIO(cli("compare run again --on test --csv").out))
    assert len(table) > 10 and table["lead"].abs().max() < 1e-12
    assert "--on test" in cli("compare run again", 2).err


def test_a_users_class_walks_forward_is_refitted_and_predicts(cli):
    cli(f"run my.py:Saving --data prices --refit-every 15 --test-to {day(189)} --out run")
    assert pd.read_csv("run/forecasts.csv")["time"].max() == day(188)
    assert json.loads(Path("run/metrics.json").read_bytes())["refit_every"] == 15
    assert "--model FILE.py:Saving" in cli("predict run --data prices", 2).err
    own = "--data prices --model my.py:Saving"
    assert "no test of its own" in cli(f"refit run {own} --out live").out
    assert cli(f"predict live {own}").out != cli(f"predict run {own}").out
    assert "is a refit" in cli("compare run live", 2).err


def test_only_members_are_scored_and_their_list_may_lie_among_the_prices(cli):
    rows = [f"{symbol},2000-01-01," for symbol in MARKET.symbols]
    Path("prices/members.csv").write_text("\n".join(["symbol,start,end", *rows]) + day(180))
    Path("sectors.csv").write_text("symbol,sector\nSIM000,Oil\nSIM001,Oil")
    data = "--data prices --members prices/members.csv"
    cli(f"run momentum {data} --sectors sectors.csv --out run")
    assert pd.read_csv("run/forecasts.csv").groupby("symbol")["time"].max()["SIM003"] == day(180)
    assert "survivorship" not in Path("run/report.html").read_text("utf-8")
    printed = cli(f"predict run {data}")
    assert "SIM003" not in printed.out and "sectors are in the training data" in printed.err


def test_features_are_read_for_a_run_and_again_to_predict(cli):
    cli("run dtml/logistic --data prices --quick --out without")
    for file in Path("prices").iterdir():
        bars = pd.read_csv(file)
        bars.assign(PER=(bars.index % 7).where(bars.index % 5 > 0)).to_csv(file, index=False)
    line = "run dtml/logistic --data prices --quick --out with --features"
    assert "headed 'pbr'" in cli(f"{line} per,pbr", 2).err
    assert "per is blank in 160 rows" in cli(f"{line} per,volume").err
    assert len(cli("predict with --data prices").out.splitlines()) == 5
    cli("refit with --data prices --out live")
    assert "days of validation" in cli("compare without with").out


def test_labels_with_other_ends_are_matched_as_the_refusal_advises(cli):
    cli("run momentum --data prices --out usual")
    cli("run mean-reversion --data prices --set ends=open-open --out other")
    assert "ends is close-close and open-open" in cli("compare usual other", 2).err
    cli("run momentum --data prices --set ends=open-open --out matched")
    assert "days of validation" in cli("compare matched other").out


def test_a_plain_class_runs_but_is_not_saved(cli):
    assert "declares no `target`" in cli("run my.py:Plain --data prices --horizon 2 --out run").err
    assert "derives from" in cli("predict run --data prices --model my.py:Plain", 2).err


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("my.py", "FILE.py:CLASS"),
        ("my.py:Absent", "no class Absent"),
        ("broken.py:Plain", "broken.py, line 2: NameError"),
        ("my.py:Needy", "'depth'"),
        ("my.py:Plain --set depth=2", "takes no settings"),
        ("ganfd/arima-garch --horizon 5", "only the next bar"),
        ("ganfd --features volume", "takes no features"),
        ("momentum --features volume", "takes no features"),
        ("dtml --horizon 25", "validation period has 20 bars"),
        ("dtml --test-from 03/04/2020", "year first"),
        ("dtml --top 3 --keep 2", "below the number held"),
    ],
)
def test_a_mistake_is_named_before_any_training(cli, line, cause):
    printed = cli(f"run {line} --data prices", 2)
    assert cause in printed.err.splitlines()[-1] and "Training" not in printed.err
    assert not Path("runs").exists()
