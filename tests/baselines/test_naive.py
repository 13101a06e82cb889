import numpy as np
import pytest

from stockrepro.baselines.naive import Lookback, MeanReversion, Momentum, ReverseLastMove
from tests.markets import market_of


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        (ReverseLastMove(), 100 / 121 - 1),
        (Momentum(Lookback(2)), 0.1),
        (MeanReversion(Lookback(3)), (114 / 121 - 1) / 3),
    ],
)
def test_the_rules_on_paper(model, expected):
    market = market_of({"A": [90, 100, 121, 121]})
    np.testing.assert_allclose(model.predict(market, market.times[-1:])["score"], [expected])
