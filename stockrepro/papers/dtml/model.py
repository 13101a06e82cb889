"""DTML as a forecaster."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from stockrepro.evaluation import Split
from stockrepro.learning.loop import train
from stockrepro.learning.neural import NeuralModel
from stockrepro.learning.windows import recent
from stockrepro.market import Market
from stockrepro.papers.dtml.features import LABEL, prepare, warm_up
from stockrepro.papers.dtml.network import DTMLNetwork, DTMLSettings

RUN_DAYS = 8  # long enough to share most inputs, short enough for a batch to mix several periods
MOST_PAIRS = 8_000_000  # of stocks in a run, which bounds the memory that attention takes


@dataclass(frozen=True)
class Panel:
    """A market as tensors. `labels` is NaN wherever a stock is absent or unlabelled."""

    times: pd.DatetimeIndex
    features: Tensor
    index: Tensor
    present: Tensor
    stocks: Tensor
    labels: Tensor
    window: int

    def days(self, times: pd.DatetimeIndex) -> range:
        """The rows from the first of `times` to the last that have a whole window behind them."""
        rows = self.times.get_indexer(times)
        return range(max(rows[0], self.window - 1), rows[-1] + 1) if len(rows) else range(0)

    def inputs(self, run: range, columns: Tensor | slice) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        span = slice(run.start - self.window + 1, run.stop)
        present = self.present[run.start : run.stop, columns]
        return self.features[span, columns], self.index[span], present, self.stocks[columns]


class DTML(NeuralModel):
    name, kind = "dtml", "probability"
    defaults = DTMLSettings()
    sizes: ClassVar = {
        "small": {"epochs": 40},
        "quick": {"epochs": 2, "first_epoch": 1, "hidden": 16, "most_steps": 8},
    }
    usual_target = LABEL

    @property
    def warm_up(self) -> int:
        return warm_up(self.settings.window)

    def build(self) -> DTMLNetwork:
        # The last row of the context norm is never trained. It serves stocks unseen in training.
        return DTMLNetwork(self.settings, len(self.symbols) + 1)

    def panel(self, market: Market, first: pd.Timestamp, split: Split | None = None) -> Panel:
        market = recent(market, first, self.warm_up)
        inputs = prepare(market, self.settings.window)
        labels = self.labels(market, split) if split else np.nan
        arrays = (
            inputs.stocks,
            inputs.index,
            inputs.present,
            pd.Index(self.symbols).get_indexer(market.symbols),
            np.where(inputs.present, labels, np.nan),
        )
        features, index, present, stocks, labels = map(self.tensor, arrays)
        return Panel(market.times, features, index, present, stocks, labels, self.settings.window)

    def train(self, market: Market, split: Split) -> None:
        panel = self.panel(market, split.train.start, split)
        days = panel.days(split.train.decisions(market))
        labelled = panel.labels[days.start : days.stop].isfinite().sum(1)
        if labelled.any():
            days = days[int(labelled.nonzero()[0]) :]
        labels_a_day = max(labelled.sum().item() / max(len(days), 1), 1e-9)
        by_accuracy = self.settings.stop_on == "accuracy"
        self.history = train(
            self.network,
            self.settings,
            batches=lambda: self.batches(days) if labelled.any() else [],
            losses=lambda batch: self.losses(panel, batch, labels_a_day),
            validate=lambda: self._validate(panel, panel.days(split.validation.decisions(market))),
            merit=lambda row: (
                row["validation accuracy"] if by_accuracy else -row["validation loss"]
            ),
            title="Training DTML" if self.progress else None,
            watch=self.watch,
        )

    def batches(self, days: range) -> list[list[range]]:
        """Runs of consecutive days, cut at a new offset every epoch and dealt out at random."""
        length = min(_run_length(len(self.symbols)), self.settings.batch_days)
        offset = int(torch.randint(length, ()))
        runs = [run for run in (days[:offset], *_runs(days[offset:], length)) if run]
        batches = torch.randperm(len(runs)).split(self.settings.batch_days // length)
        return [[runs[number] for number in batch] for batch in batches]

    def losses(self, panel: Panel, batch: Sequence[range], labels_a_day: float) -> Iterator[Tensor]:
        """Equations 10 and 11, a run at a time. Unlabelled stocks are attended to, not scored."""
        expected_labels = labels_a_day * sum(map(len, batch))
        for run in batch:
            listed = panel.present[run.start : run.stop].any(0)
            labels = panel.labels[run.start : run.stop, listed]
            if (known := labels.isfinite()).any():
                logits, _ = self.network(*panel.inputs(run, listed))
                loss = binary_cross_entropy_with_logits(
                    logits[known], labels[known], reduction="sum"
                )
                yield loss / expected_labels
        yield self.network.selective_penalty()

    @torch.no_grad()
    def scores(self, market: Market, times: pd.DatetimeIndex) -> pd.DataFrame:
        panel = self.panel(market, times[0])
        days = panel.days(times)
        scores = torch.full_like(panel.labels, torch.nan)
        if days:
            scores[days.start : days.stop] = self._logits(panel, days).sigmoid()
        grid = scores.where(panel.present, torch.nan).cpu().double().numpy()
        return pd.DataFrame(grid, panel.times, market.symbols).loc[times]

    @torch.no_grad()
    def stock_attention(
        self, market: Market, times: pd.DatetimeIndex
    ) -> dict[pd.Timestamp, pd.DataFrame]:
        """Each day's matrix S, averaged over heads: how much each row attends to each column."""
        panel, matrices = self.panel(market, times[0]), {}
        for day in panel.days(times):
            listed = panel.present[day]
            _, attention = self.network(*panel.inputs(range(day, day + 1), listed))
            symbols = market.symbols[listed.cpu().numpy()]
            mean = attention[0].mean(0).cpu().numpy()
            matrices[panel.times[day]] = pd.DataFrame(mean, symbols, symbols)
        return matrices

    @torch.no_grad()
    def time_attention(self, market: Market, times: pd.DatetimeIndex, symbol: str) -> pd.DataFrame:
        """For one stock, the weight of each day of the window, by days before the forecast."""
        panel = self.panel(market.select([symbol]), times[0])
        days = panel.days(times)
        _, weights = self.network.encode(panel.inputs(days, slice(None))[0])
        age = pd.RangeIndex(self.settings.window, name="days back")[::-1]
        return pd.DataFrame(weights[..., 0].T.cpu().numpy(), panel.times[list(days)], age)

    def _logits(self, panel: Panel, days: range) -> Tensor:
        logits = torch.zeros_like(panel.labels)
        for run in _runs(days, _run_length(len(panel.stocks))):
            if (listed := panel.present[run.start : run.stop].any(0)).any():
                logits[run.start : run.stop, listed], _ = self.network(*panel.inputs(run, listed))
        return logits[days.start : days.stop]

    def _validate(self, panel: Panel, days: range) -> dict[str, float]:
        labels = panel.labels[days.start : days.stop]
        if not (known := labels.isfinite()).any():
            return {}
        logits, labels = self._logits(panel, days)[known], labels[known]
        return {
            "validation loss": binary_cross_entropy_with_logits(logits, labels).item(),
            "validation accuracy": ((logits > 0) == labels).float().mean().item(),
        }


def _run_length(stocks: int) -> int:
    return max(1, min(RUN_DAYS, MOST_PAIRS // stocks**2))


def _runs(days: range, length: int) -> list[range]:
    return [days[start : start + length] for start in range(0, len(days), length)]
