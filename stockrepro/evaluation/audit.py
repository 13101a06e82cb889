"""Does a model see the future? Rewrite the future, and see whether the past moves."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from stockrepro.errors import UserError
from stockrepro.evaluation.forecasts import Forecaster
from stockrepro.evaluation.splits import Split
from stockrepro.market import PRICES, Market

TOLERANCE = 1e-6  # as a share of the largest score: single precision, summed in another order


@dataclass(frozen=True)
class Leak:
    """The first score that moved. NaN stands for no score at all."""

    time: pd.Timestamp
    symbol: str
    before: float
    after: float
    rewritten_after: pd.Timestamp

    def __str__(self) -> str:
        before, after = (
            "no score" if np.isnan(s) else f"{s:.6g}" for s in (self.before, self.after)
        )
        return (
            f"Look-ahead: the score of {self.symbol} at {self.time} went from {before} to {after} "
            f"when only the bars after {self.rewritten_after} were changed."
        )


def audit(
    make_model: Callable[[], Forecaster],
    market: Market,
    split: Split | None = None,
    cuts: int = 3,
    seed: int = 0,
) -> Leak | None:
    """Refit a fresh model with everything after a test bar replaced, for `cuts` such bars.

    Returns the first score up to that bar that changed, or None. The model is handed the whole
    market, test period included. Data that it reads from anywhere else can't be audited.
    """
    split = split or Split.by_share(market)
    times = split.test.decisions(market)

    def scores(world: Market) -> pd.Series:
        model = make_model()
        model.fit(world, split)
        return model.predict(world, times).set_index(["time", "symbol"])["score"].dropna()

    original = scores(market)
    if original.empty:
        raise UserError("The model made no forecasts for the test period, so none can be audited.")
    random = np.random.default_rng(seed)
    for cut in times[np.linspace(0, len(times) - 1, cuts).astype(int)]:
        leak = _first_change(original, scores(rewrite_future(market, cut, random)), cut)
        if leak is None:
            continue
        if _first_change(original, scores(market), cut):
            raise UserError(
                "The model gives different scores on the same data, so it can't be audited. "
                "Fix its random seed."
            )
        return leak
    return None


def rewrite_future(market: Market, cut: pd.Timestamp, random: np.random.Generator) -> Market:
    """The same market up to `cut`. After it: other prices, volumes, halts, members and index."""
    future = market.times > cut
    shape = (int(future.sum()), len(market.symbols))

    def splice(table: pd.DataFrame, values: np.ndarray) -> pd.DataFrame:
        cells = table.to_numpy(copy=True)
        cells[future] = values
        return pd.DataFrame(cells, table.index, table.columns)

    def walk(last: np.ndarray) -> np.ndarray:
        """[price, time, symbol], in the order of PRICES."""
        steps = random.normal(0, 0.03, (shape[0], len(last)))
        level = np.arcsinh(steps.cumsum(axis=0))  # bounded enough for years of minutes
        close = np.nan_to_num(last, nan=100) * np.exp(level)
        open_ = close * random.lognormal(0, 0.02, close.shape)
        above, below = 1 + random.exponential(0.01, (2, *close.shape))
        return np.array(
            [open_, np.maximum(open_, close) * above, np.minimum(open_, close) / below, close]
        )

    halted = random.random(shape) < 0.05
    halted[:1, random.integers(shape[1])] = True  # exposes a filter on the next bar's return
    gaps = np.where(halted, np.nan, 1.0)
    prices = walk(market.close.ffill().loc[cut].to_numpy()) * gaps
    changes = {
        name: splice(getattr(market, name), new) for name, new in zip(PRICES, prices, strict=True)
    }
    for name, table in market.tables().items():
        if name in ("volume", "amount", "spread", "adjustment"):
            usual = table[~future].mean().fillna(1).to_numpy()
            changes[name] = splice(table, usual * random.lognormal(0, 0.5, shape) * gaps)
    changes["halted"] = splice(market.halted, halted)
    changes["member"] = splice(market.member, random.random(shape) < 0.9)
    if market.index is not None:
        last = market.index[["close"]].ffill().loc[cut].to_numpy()
        changes["index"] = splice(market.index, walk(last)[:, :, 0].T)
    if market.sectors is not None:
        changes["sectors"] = market.sectors[market.sectors.index <= cut]
    return replace(market, **changes)


def _first_change(before: pd.Series, after: pd.Series, cut: pd.Timestamp) -> Leak | None:
    both = pd.DataFrame({"before": before, "after": after}).sort_index()
    both = both[both.index.get_level_values("time") <= cut]
    slack = TOLERANCE * before.abs().max()
    moved = ~np.isclose(both["before"], both["after"], rtol=0, atol=slack)
    if not moved.any():
        return None
    first = both[moved].iloc[0]
    time, symbol = first.name
    return Leak(time, symbol, first["before"], first["after"], cut)
