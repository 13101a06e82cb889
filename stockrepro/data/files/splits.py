"""The adjusted close. A later split only ever scales all earlier bars by one constant."""

from __future__ import annotations

import numpy as np
import pandas as pd

from stockrepro.data.files.notes import Notes, when
from stockrepro.data.files.options import ReadOptions
from stockrepro.errors import UserError

WHOLE_RATIOS = np.array([2, 3, 4, 5, 6, 7, 8, 10, 12, 15, 20, 25, 30, 40, 50, 100])
RATIOS = np.array([1.5, *WHOLE_RATIOS, *(1 / WHOLE_RATIOS)])
TOLERANCES = np.where(RATIOS == 1.5, 0.02, 0.06)  # real falls of a third are not so rare
LARGE_GAP = 1.45  # beyond any daily price limit


def adjusted(bars: pd.DataFrame, options: ReadOptions, notes: Notes) -> pd.DataFrame:
    """Fill `adj_close` from the file's own adjustment data, or else from the splits it shows."""
    symbols = bars["symbol"]
    factor = bars["adj_close"] / bars["close"]
    stated = bars.pop("stated")
    if ((factor - 1).abs() > 1e-9).any():
        notes.add("Returns follow the adjusted close, and open, high and low are scaled with it.")
    if "preclose" in bars:
        # The exchange's ex-rights price, against the close that it replaces.
        close = bars["close"].where(bars["close"] > 0)
        steps = close.groupby(symbols).shift() / bars["preclose"].where(bars["preclose"] > 0)
        steps = steps.where((steps - 1).abs() > 1e-6, 1.0)
        notes.add_rows("Adjusted, as preclose differs from the last close", bars, steps != 1)
        factor *= _backward(steps, symbols)

    usable = bars["open"].notna()
    last_close = (bars["close"] * factor).where(usable).groupby(symbols).ffill()
    gaps = last_close.groupby(symbols).shift() / (bars["open"] * factor)
    large = gaps[(gaps > LARGE_GAP) | (gaps < 1 / LARGE_GAP)]
    misses = np.abs(np.log(large.to_numpy()[:, None] / RATIOS)) / TOLERANCES
    ratios = pd.Series(RATIOS[misses.argmin(axis=1)], large.index)[misses.min(axis=1) <= 1]
    days = bars["time"].dt.normalize()
    suspect = (days != days.shift()) & ~stated & ~symbols.isin(options.real_moves)
    ratios = ratios[suspect[ratios.index] & (options.jumps != "real-move")]
    if len(ratios):
        if options.jumps == "stop":
            raise UserError(_describe(bars, ratios))
        steps = ratios.reindex(bars.index, fill_value=1.0)
        for ratio in ratios.unique():
            notes.add_rows(f"Prices adjusted for a split of {_shares(ratio)}", bars, steps == ratio)
        factor *= _backward(steps, symbols)
    real = pd.Series(bars.index.isin(large.index.difference(ratios.index)))
    notes.add_rows(
        "Kept as a real move, though the gap from the last close is very large", bars, real
    )
    return bars.assign(adj_close=bars["close"] * factor)


def _backward(steps: pd.Series, symbols: pd.Series) -> pd.Series:
    """The running product of the steps, scaled so that the newest prices stay as quoted."""
    product = steps.groupby(symbols).cumprod()
    return product / product.groupby(symbols).transform("last")


def _shares(ratio: float) -> str:
    return f"{ratio:g} for 1" if ratio > 1 else f"1 for {1 / ratio:g}"


def _describe(bars: pd.DataFrame, ratios: pd.Series) -> str:
    bar, ratio = bars.loc[ratios.index[0]], ratios.iloc[0]
    side = "below" if ratio > 1 else "above"
    others = f"There are {len(ratios):,} such gaps. " if len(ratios) > 1 else ""
    return (
        f"{bar['symbol']} opens on {when(bar['time'])} {side} its last close by a ratio of about "
        f"{max(ratio, 1 / ratio):g}, like a split of {_shares(ratio)}, and has no adjusted close. "
        f"{others}Pass --jumps split to adjust, or --jumps real-move to keep the prices."
    )
