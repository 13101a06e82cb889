"""XGBoost on THGNN's features and label."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, ClassVar

import numpy as np
import pandas as pd
import torch
import xgboost
from pydantic import Field, PositiveFloat, PositiveInt

from stockrepro.errors import UserError
from stockrepro.evaluation import Split
from stockrepro.evaluation.tally import rank_correlation
from stockrepro.learning import boosters
from stockrepro.learning.settings import Settings
from stockrepro.market import Market
from stockrepro.papers.thgnn.model import MERIT, Ranker
from stockrepro.papers.thgnn.panel import Panel


@dataclass(frozen=True)
class BoostingSettings(Settings):
    epochs: PositiveInt = 5  # as for the networks, validation picks the one to stop after
    trees: PositiveInt = 40  # in an epoch
    learning_rate: PositiveFloat = 0.03
    depth: PositiveInt = 5
    window: Annotated[int, Field(ge=3)] = 20


class Trees(Ranker):
    name, defaults = "thgnn/xgboost", BoostingSettings()
    sizes: ClassVar = {"small": {}, "quick": {"epochs": 2, "trees": 5, "depth": 3}}

    def learn(self, market: Market, split: Split) -> None:
        panel, settings = self._panel(market, split.train.start), self.settings
        training = self._examples(panel, split)
        validation = split.validation.decisions(market)
        returns = self.target.returns(panel.market).loc[validation]
        options = {"objective": "binary:logistic", "seed": self.seed, "nthread": 1, "max_bin": 64}
        options |= {"eta": settings.learning_rate, "max_depth": settings.depth}
        options |= {"subsample": 0.5, "colsample_bytree": 0.5}
        booster, rows = None, {}
        for epoch in range(1, settings.epochs + 1):
            booster = self.booster = xgboost.train(
                options, training, settings.trees, xgb_model=booster
            )
            rows[epoch] = {
                "training loss": float(booster.eval(training).rpartition(":")[2]),
                MERIT: rank_correlation(self._scores(panel, validation), returns).mean(),
            }
        history = pd.DataFrame.from_dict(rows, orient="index").dropna(axis=1).rename_axis("epoch")
        best = history[MERIT].idxmax() if MERIT in history else settings.epochs
        self.booster = self.booster[: int(best) * settings.trees]
        self.history = history.assign(chosen=history.index == best)

    def scores(self, market: Market, times: pd.DatetimeIndex) -> pd.DataFrame:
        return self._scores(self._panel(market, times[0]), times)

    def state(self) -> dict[str, np.ndarray]:
        return {"trees": boosters.to_array(self.booster)}

    def restore(self, state: Mapping[str, np.ndarray]) -> None:
        self.booster = boosters.from_array(state["trees"])

    def _panel(self, market: Market, first: pd.Timestamp) -> Panel:
        return Panel.of(market, first, self.settings, torch.tensor)

    def _examples(self, panel: Panel, split: Split) -> xgboost.DMatrix:
        labels, rows, wanted = self.labels(panel.market, split).to_numpy(), [], []
        for day in panel.days(split.train.decisions(panel.market)):
            today = labels[day, panel.present[day].numpy()]
            rows.append(_rows(panel, day)[np.isfinite(today)])
            wanted.append(today[np.isfinite(today)])
        if not any(map(len, wanted)):
            raise UserError("No symbol has a full window of bars before a labelled move.")
        return xgboost.DMatrix(np.concatenate(rows), np.concatenate(wanted), nthread=1)

    def _scores(self, panel: Panel, times: pd.DatetimeIndex) -> pd.DataFrame:
        return panel.grid(lambda day: self.booster.inplace_predict(_rows(panel, day)), times)


def _rows(panel: Panel, day: int) -> np.ndarray:
    return panel.features(day).flatten(1).float().numpy()
