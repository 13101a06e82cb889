"""Small markets for tests, and ways to tamper with them."""

from dataclasses import replace

import numpy as np
import pandas as pd

from stockrepro.market import PRICES, Market


def market_of(closes, opens=None, freq="B", start="2024-01-01", **columns):
    """From {symbol: [close, ...]}. Other columns have that shape too."""
    parts = []
    for symbol, close in closes.items():
        close = np.array(close, float)
        open_ = close if opens is None else np.array(opens[symbol], float)
        bars = {
            "time": pd.date_range(start, periods=len(close), freq=freq),
            "symbol": symbol,
            "open": open_,
            "high": np.maximum(open_, close) * 1.001,
            "low": np.minimum(open_, close) * 0.999,
            "close": close,
        }
        parts.append(pd.DataFrame(bars | {name: v[symbol] for name, v in columns.items()}))
    return Market.from_bars("test", pd.concat(parts, ignore_index=True))


def with_prices(market, change):
    """`change` edits a copy of each price grid in place."""
    grids = {name: getattr(market, name).copy() for name in PRICES}
    for grid in grids.values():
        change(grid)
    return replace(market, **grids)


def setting(rows, symbol, value):
    def change(grid):
        grid.iloc[rows, grid.columns.get_loc(symbol)] = value

    return change


def write_folder(market, folder):
    """One plain Date,Open,High,Low,Close,Volume file a symbol."""
    folder.mkdir(exist_ok=True)
    for symbol in market.symbols:
        market.bars(symbol).rename(columns=str.title).rename_axis("Date").to_csv(
            folder / f"{symbol}.csv"
        )
    return folder
