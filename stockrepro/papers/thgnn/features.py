"""THGNN's inputs for one day: each stock's window, and the two graphs (its section 3.2)."""

import numpy as np
import torch
from torch import Tensor

from stockrepro.market import Market

NAMES = ("open", "high", "low", "close", "amount", "volume")
CLOSE = NAMES.index("close")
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
    series = window[..., [0, CLOSE, 4, 5]]
    series = series - series[:, -1:]  # so that a flat series is exactly zero
    series = series - series.mean(dim=1, keepdim=True)
    length = series.norm(dim=1, keepdim=True)
    unit = torch.where(length > 0, series / length, 0).flatten(1)
    in_use = (length > 0).any(dim=0).sum().clamp(min=1)  # two, in a market with no volume
    return unit @ unit.T / in_use


def graphs(window: Tensor, threshold: float) -> tuple[Tensor, Tensor]:
    """The positive and the negative graph, as symmetric [stock, stock] masks with no loops."""
    correlation = correlations(window).triu(diagonal=1)
    positive, negative = correlation > threshold, correlation < -threshold
    return positive | positive.T, negative | negative.T
