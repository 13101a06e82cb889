from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from stockrepro.data import simulate
from stockrepro.errors import UserError
from stockrepro.evaluation import Split
from stockrepro.market import PRICES
from stockrepro.papers.kline import KLine, KLineTrees, protocol
from stockrepro.papers.kline.indicators import INDICATORS, WARM_UP, indicators
from stockrepro.papers.kline.patterns import PATTERNS, backtest_patterns, trades
from stockrepro.papers.kline.selection import TreeSettings, candidates, winning_patterns
from tests.markets import market_of, setting, with_prices


def with_engulfing_at_200():
    """Gently falling bars, then one whose body swallows the last, then a 2% and a 3% rise."""
    opens = 100 - 0.01 * np.arange(300)
    closes = opens - 0.005
    opens[200], closes[200] = 97.9, 98.1
    opens[201:203], closes[201:203] = [98.0, 100.0], [99.96, 100.94]
    return market_of({"A": closes}, {"A": opens})


def test_forty_indicators_and_sixty_one_patterns():
    table = indicators(simulate(stocks=1, days=200).bars("SIM000"))
    assert len(set(INDICATORS)) == 40 and table.shape[1] == 44 and len(PATTERNS) == 61
    assert table.notna().all(axis=1).argmax() == WARM_UP - 1
    assert not table.tail(50).T.duplicated().any()


def test_a_blank_bar_silences_no_later_indicator_or_pattern():
    series = candidates(with_prices(with_engulfing_at_200(), setting(50, "A", np.nan)), {})
    at_200 = series.features[series.rows == 200].iloc[0]
    assert at_200["CDLENGULFING"] == 1
    assert at_200.notna().all()


@pytest.mark.parametrize(("hold", "earned"), [(1, 0.02), (2, 0.03)])
def test_a_trade_enters_at_the_next_open(hold, earned):
    market = with_engulfing_at_200()
    trade = (
        trades(market, hold).set_index(["pattern", "time"]).loc["CDLENGULFING", market.times[200]]
    )
    assert trade["earned"] == pytest.approx(earned)
    assert trade["won"] and trade["chance"] < 0.02  # nearly every other bar falls


def test_in_noise_about_one_pattern_in_twenty_leaves_its_interval():
    record = pd.concat(backtest_patterns(simulate(stocks=3, days=4000, seed=s)) for s in range(5))
    record = record[record["count"] >= 30]
    outside = (record["win rate"] - record["base rate"]).abs() > 1.96 * record["error"]
    assert len(record) > 100 and 0 < outside.mean() < 0.12


def test_only_frequent_winners_are_kept():
    record = pd.DataFrame(
        {"count": [29, 30, 99, 99], "win rate": [0.9, 0.53, 0.52, 0.6]}, [*"abcd"]
    )
    assert winning_patterns(record, TreeSettings()) == ["d", "b"]
    assert winning_patterns(record, TreeSettings(patterns=1)) == ["d"]


def test_selection_keeps_21_indicators_and_then_patterns():
    market = simulate("candles", stocks=6, days=800)
    model = KLineTrees(KLineTrees.sized("quick")).fit(market, Split.by_share(market))
    assert not set(model.features[:21]) & set(PATTERNS)
    assert 0 < len(model.features[21:]) <= 8 and set(model.features[21:]) <= set(PATTERNS)


def test_closes_alone_are_refused():
    market = simulate(stocks=1, days=400)
    closes = replace(market, open=market.close, high=market.close, low=market.close)
    with pytest.raises(UserError, match="only closes"):
        KLine().fit(closes, Split.by_share(closes))


def test_nine_folds_of_the_papers_lengths(real):
    market = real("gold").between("2010", "2021")
    rows = [
        list(market.times.searchsorted([fold.train.start, fold.test.start, fold.test.stop]))
        for fold in protocol.folds(market)
    ]
    assert rows == [[start, start + 15_000, start + 20_000] for start in range(0, 45_000, 5_000)]


def test_a_later_split_that_rescales_the_history_changes_no_score():
    market = simulate("candles", stocks=2, days=400)
    model = KLineTrees(KLineTrees.sized("quick", indicators=44)).fit(market, Split.by_share(market))
    split = replace(market, **{price: getattr(market, price) / 4 for price in PRICES})
    pd.testing.assert_frame_equal(*(model.predict(m, market.times[-9:]) for m in (market, split)))
    assert model.caveats(split) == []
    assert "price levels" in model.caveats(split.between(market.times[-20]))[0]
