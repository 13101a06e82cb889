"""DTML's eleven features (its Table 3), in percent as in the authors' released data."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from stockrepro.evaluation import Direction
from stockrepro.learning.windows import complete
from stockrepro.market import Market

TRENDS = (5, 10, 15, 20, 25, 30)
NAMES = ("open", "high", "low", "close", "adj_close", *(f"mean{days}" for days in TRENDS))
LABEL = Direction(down=-0.005, up=0.0055)


def features(
    open_: pd.DataFrame,
    high: pd.DataFrame,
    low: pd.DataFrame,
    close: pd.DataFrame,
    quoted_close: pd.DataFrame,
) -> np.ndarray:
    """[day, stock, feature], from adjusted prices and the close as it was quoted."""
    ratios = [
        open_ / close,
        high / close,
        low / close,
        quoted_close / quoted_close.shift(),
        close / close.shift(),
        *(close.rolling(days).mean() / close for days in TRENDS),
    ]
    return 100 * (np.stack(ratios, axis=-1) - 1)


@dataclass(frozen=True)
class Inputs:
    stocks: np.ndarray  # [day, stock, feature]; zero where unknown
    index: np.ndarray  # [day, 1, feature]
    present: np.ndarray  # [day, stock]: a member that traded, with a whole window behind it


def warm_up(window: int) -> int:
    """The bars behind a whole window of features."""
    return max(TRENDS) + window - 1


def prepare(market: Market, window: int) -> Inputs:
    bars = market.bridged()
    stocks = features(bars.open, bars.high, bars.low, bars.close, bars.close / bars.adjustment)
    index = market.benchmark()
    columns = ("open", "high", "low", "close", "close")
    index_features = features(*(index[name].to_frame("index") for name in columns))
    known = np.isfinite(stocks).all(axis=-1)
    present = market.present.to_numpy() & complete(known, window)
    return Inputs(np.nan_to_num(stocks), np.nan_to_num(index_features), present)
