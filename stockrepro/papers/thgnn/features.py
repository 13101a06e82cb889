"""THGNN's inputs for one day: each stock's window, and the two graphs (its section 3.2)."""

import numpy as np
import torch
from torch import Tensor

from stockrepro.market import Market

NAMES = ("open", "high", "low", "close", "amount", "volume")
CLOSE = NAMES.index("close")
CORRELATED = [NAMES.index(name) for name in ("open", "close", "amount", "volume")]
QUIETEST = 0.01  # of the window's mean volume, so that a halt has a finite logarithm


def levels(market: Market) -> np.ndarray:
    """[day, stock, feature]. Price times volume stands in for a missing amount."""
    bars = market.bridged()
    volume = bars.close * 0 if bars.volume is None else bars.volume
    amount = volume * bars.close / bars.adjustment if bars.amount is None else bars.amount
    return np.stack([bars.open, bars.high, bars.low, bars.close, amount, volume], axis=-1)


def relative(window: Tensor) -> Tensor:
    """[stock, step, feature]: prices against the last close, and activity against its mean."""
    prices, activity = window[..., :4], window[..., 4:]
    usual = activity.mean(dim=1, keepdim=True)
    activity = torch.where(usual > 0, activity / usual, 1).clamp(min=QUIETEST)
    return torch.cat([prices / prices[:, -1:, CLOSE:], activity], dim=-1).log()


def correlations(window: Tensor) -> Tensor:
    """[stock, stock]: the mean correlation of open, close, amount and volume over the window.

    With each series centred and of length one, all four sum in a single matrix product.
    """
    series = torch.stack([window[..., feature] for feature in CORRELATED], dim=1)
    series = series - series[..., -1:]  # so that a flat series is exactly zero
    series = series - series.mean(dim=-1, keepdim=True)  # [stock, feature, step]
    length = series.norm(dim=-1, keepdim=True)
    in_use = (length > 0).any(dim=0).sum().clamp(min=1)  # two, in a market with no volume
    unit = (series / length.clamp(min=1e-30)).flatten(1)
    return (unit / in_use) @ unit.T


def graphs(window: Tensor, threshold: float) -> tuple[Tensor, Tensor]:
    """The positive and the negative graph, as symmetric [stock, stock] masks with no loops."""
    correlation = correlations(window).triu_(diagonal=1)
    correlation = correlation + correlation.T  # symmetric to the last bit
    return correlation > threshold, correlation < -threshold
