"""TA-Lib's 61 candlestick patterns, and what trading on each would have earned."""

import numpy as np
import pandas as pd
import talib

from stockrepro.market import PRICES, Market

PATTERNS = tuple(talib.get_function_groups()["Pattern Recognition"])


def signals(bars: pd.DataFrame) -> pd.DataFrame:
    """[bar, pattern]: +1 where a pattern calls a rise, -1 a fall, and 0 where it is absent."""
    prices = [bars[name].to_numpy() for name in PRICES]
    fired = {name: np.sign(getattr(talib, name)(*prices)) for name in PATTERNS}
    return pd.DataFrame(fired, bars.index, dtype=np.int8)


def backtest_patterns(
    market: Market, hold: int = 1, start: pd.Timestamp | None = None
) -> pd.DataFrame:
    """Trade each signal from `start` on: in at the next open, out at the close `hold` bars on.

    `base rate` is how often the same mix of buys and sells would win on bars picked at random.
    """
    calls, moves = [], []
    for symbol in market.symbols[market.traded.any().to_numpy()]:
        bars = market.bars(symbol)
        move = bars["close"].shift(-hold) / bars["open"].shift(-1) - 1
        move = move[market.member[symbol].loc[bars.index]].loc[start:].dropna()
        calls.append(signals(bars).loc[move.index])
        moves.append(move)
    call, move = pd.concat(calls, ignore_index=True), pd.concat(moves, ignore_index=True)
    buys, sells = (call > 0).sum(), (call < 0).sum()
    earned = call.mul(move, axis=0)
    count = buys + sells
    table = {
        "count": count,
        "win rate": (earned > 0).sum() / count,
        "base rate": (buys * (move > 0).mean() + sells * (move < 0).mean()) / count,
        "mean return": earned.sum() / count,
    }
    return pd.DataFrame(table).rename_axis("pattern")
