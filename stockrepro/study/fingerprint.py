"""A miniature of a fit, by which a test can tell that a record no longer describes the code."""

from dataclasses import replace
from functools import cache
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch.overrides import TorchFunctionMode

from stockrepro.data import load
from stockrepro.data.simulation import with_headlines
from stockrepro.evaluation import Portfolio, Split, Target
from stockrepro.learning.model import Model
from stockrepro.learning.settings import Settings
from stockrepro.market import PRICES, Market
from stockrepro.study.fits import Fit, Trial

SPLIT = Split.at("2007-07-01", "2008-07-01", "2008-09-01", "2008-11-01")


def fingerprint(fit: Fit) -> list[float]:
    """A few sums that move when the model's arithmetic does, and that survive a refactor.

    They come from a miniature of the fit, trained in double precision on `awkward_market`.
    """
    tiny: dict[str, Any] = {
        name: value if isinstance(value, str) else min(value, getattr(fit.settings, name) or value)
        for name, value in fit.model.sizes["quick"].items()
        if isinstance(value, int | str)
    }
    kind: type = fit.model
    return _fingerprint(kind, replace(fit.settings, **tiny), fit.target)


@cache
def awkward_market() -> Market:
    """The bundled sample, with all that masks and blocking are there for, in every period."""
    market = load("sample").between("2007-01-01", "2009-01-01")
    grids = {name: grid.copy() for name, grid in market.grids().items()}
    gaps = [("AAPL", "2007-01-01", "2007-08-15")]
    for month in ("2008-01", "2008-07", "2008-09"):
        gaps += [("IBM", f"{month}-08", f"{month}-10"), ("MSFT", f"{month}-12", f"{month}-30")]
        grids["halted"].loc[f"{month}-08" : f"{month}-10", "IBM"] = True
        grids["member"].loc[f"{month}-02" : f"{month}-05", "GOOG"] = False
    for name, (symbol, first, last) in product((*PRICES, "volume"), gaps):
        grids[name].loc[first:last, symbol] = np.nan
    locked = grids["close"].pct_change().abs() > 0.05
    grids |= {price: grids[price].mask(locked, grids["close"]) for price in PRICES}
    industries = [[str(number % 2) for number in range(len(market.symbols))]]
    sectors = pd.DataFrame(industries, market.times[:1], market.symbols)
    return with_headlines(market.with_grids(grids, sectors=sectors))


class OrderlessWeights(TorchFunctionMode):
    """Every layer draws its first weights from a fresh stream, whichever is declared first."""

    def __torch_function__(self, func: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        if not getattr(func, "__name__", "").endswith(("uniform_", "normal_")):
            return func(*args, **kwargs or {})
        with torch.random.fork_rng([]):
            torch.default_generator.manual_seed(0)
            return func(*args, **kwargs or {})


@cache
def _fingerprint(kind: type[Model], settings: Settings, target: Target | None) -> list[float]:
    market, model = awkward_market(), kind(settings, target=target, device="cpu")
    precision = torch.get_default_dtype()
    torch.set_default_dtype(torch.float64)
    try:
        with OrderlessWeights():
            model.fit(market, SPLIT)
        trial = Trial(model, market, SPLIT)
        forecasts = trial.test_forecasts
    finally:
        torch.set_default_dtype(precision)
    tied = forecasts.round({"score": 9})  # or each processor would break a tie in its own way
    sums = trial.tally(tied, [Portfolio(2, "open"), Portfolio(2, "close")])
    scores = forecasts["score"].to_numpy()
    losses = model.history.filter(like="loss").to_numpy(float)
    parts = [scores, scores - scores.mean(), losses]
    parts += [sums.sort_index(axis=1) / (1e-4 + sums.abs().max())]  # so that every column counts
    return [float(np.nansum(np.ravel(x) * np.sin(1 + np.arange(np.size(x))))) for x in parts]
