"""THGNN as a forecaster."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from stockrepro.evaluation import Extremes, Split
from stockrepro.evaluation.tally import rank_correlation
from stockrepro.learning.loop import shuffled, train
from stockrepro.learning.neural import NeuralModel
from stockrepro.learning.windows import complete, recent
from stockrepro.market import Market
from stockrepro.papers.thgnn.features import CLOSE, graphs, levels, relative
from stockrepro.papers.thgnn.network import THGNNSettings
from stockrepro.papers.thgnn.shortcut import FastTHGNNNetwork

DAYS_TO_SCALE_BY = 100


@dataclass(frozen=True)
class Panel:
    """A market as tensors. Graphs are built a day at a time and never stored."""

    market: Market
    levels: Tensor  # [day, stock, feature]
    present: Tensor  # [day, stock]
    settings: THGNNSettings

    def days(self, times: pd.DatetimeIndex) -> list[int]:
        return [int(day) for day in self.market.times.get_indexer(times) if self.present[day].any()]

    def window(self, day: int) -> Tensor:
        """[stock, step, feature], for the stocks present that day."""
        view = self.levels[day - self.settings.window + 1 : day + 1].transpose(0, 1)
        return view[self.present[day]]

    def inputs(self, day: int) -> tuple[Tensor, Tensor, Tensor]:
        window = self.window(day)
        return relative(window), *graphs(window, self.settings.threshold)

    def symbols(self, day: int) -> pd.Index:
        return self.market.symbols[self.present[day].cpu().numpy()]


class THGNN(NeuralModel):
    # The label is a stock's place among the day's stocks, so its score is read the same way.
    name, kind = "thgnn", "rank"
    defaults = THGNNSettings()
    sizes: ClassVar = {
        "small": {"width": 32, "key_width": 128, "graph_width": 64},
        "quick": {"width": 8, "key_width": 16, "graph_width": 16, "epochs": 1, "most_steps": 100},
    }
    usual_target = Extremes()
    fewest_symbols = 3

    @property
    def warm_up(self) -> int:
        return self.settings.window

    def build(self) -> FastTHGNNNetwork:
        return FastTHGNNNetwork(self.settings)

    def panel(self, market: Market, first: pd.Timestamp) -> Panel:
        market = recent(market, first, self.warm_up)
        values = levels(market)
        present = market.present.to_numpy() & complete(values[..., CLOSE] > 0, self.warm_up)
        values = np.nan_to_num(values, copy=False)
        return Panel(market, self.tensor(values), self.tensor(present), self.settings)

    def train(self, market: Market, split: Split) -> None:
        panel = self.panel(market, split.train.start)
        labels = self.tensor(self.labels(panel.market, split)).where(panel.present, torch.nan)
        days = [d for d in panel.days(split.train.decisions(market)) if labels[d].isfinite().any()]
        if spread := days[:: len(days) // DAYS_TO_SCALE_BY + 1]:
            self.network.standardise.adapt(torch.cat([relative(panel.window(d)) for d in spread]))
        validation = split.validation.decisions(market)
        returns = self.target.returns(panel.market).loc[validation]

        def validate() -> dict[str, float]:
            merit = rank_correlation(self._scores(panel, validation), returns).mean()
            return {} if np.isnan(merit) else {"validation rank correlation": merit}

        self.history = train(
            self.network,
            self.settings,
            batches=lambda: shuffled(torch.tensor(days), 1),
            losses=lambda day: self.losses(panel, int(day), labels),
            validate=validate,
            merit=lambda row: row["validation rank correlation"],
            title="Training THGNN" if self.progress else None,
            watch=self.watch,
        )

    def losses(self, panel: Panel, day: int, labels: Tensor) -> Iterator[Tensor]:
        """Equation 10. Unlabelled stocks send messages, but are not scored."""
        logits, _ = self.network(*panel.inputs(day))
        labels = labels[day, panel.present[day]]
        known = labels.isfinite()
        yield binary_cross_entropy_with_logits(logits[known], labels[known])

    def scores(self, market: Market, times: pd.DatetimeIndex) -> pd.DataFrame:
        return self._scores(self.panel(market, times[0]), times)

    @torch.no_grad()
    def _scores(self, panel: Panel, times: pd.DatetimeIndex) -> pd.DataFrame:
        scores = np.full(panel.present.shape, np.nan)
        for day in panel.days(times):
            logits, _ = self.network(*panel.inputs(day))
            scores[day, panel.present[day].cpu().numpy()] = logits.cpu().double().sigmoid().numpy()
        return pd.DataFrame(scores, panel.market.times, panel.market.symbols).loc[times]
