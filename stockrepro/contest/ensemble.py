"""The entrants, trained side by side, and the mean of the best of them."""

import json
import time
from collections.abc import Mapping
from dataclasses import dataclass
from functools import reduce
from operator import and_
from typing import Any, ClassVar, Literal

import numpy as np
import pandas as pd

from stockrepro.baselines.naive import ReverseLastMove
from stockrepro.errors import UserError
from stockrepro.evaluation import Extremes, Split, to_grid
from stockrepro.evaluation.outcomes import rank_correlation
from stockrepro.learning.model import Model
from stockrepro.learning.ranking import MERIT, Ranker
from stockrepro.learning.saved import DESCRIPTION, WEIGHTS, pack, rebuilt
from stockrepro.learning.settings import Settings
from stockrepro.market import Market
from stockrepro.papers.dtml.model import DTML
from stockrepro.papers.ganfd.model import GANFD
from stockrepro.papers.kline.model import KLine, KLineTrees
from stockrepro.papers.tandem.model import Tandem
from stockrepro.papers.thgnn.baselines import Linear, Trees
from stockrepro.papers.thgnn.model import THGNN, TRAINED_OUT

RULE = "reverse the last move"
# Nothing is tuned here. Settings are the paper's, or what its chapter chose on validation data.
ENTRANTS: dict[str, tuple[type[Model], Any]] = {
    "DTML": (DTML, DTML.sized("paper", window=15, beta=1)),
    "THGNN": (THGNN, THGNN.sized("paper", **TRAINED_OUT)),
    "GAN-FD": (GANFD, GANFD.sized("small", generator_rate=0.001)),
    "K-line LSTM": (KLine, KLine.sized("paper")),
    "K-line trees": (KLineTrees, KLineTrees.sized("paper")),  # a patience keeps hardly a tree
    "tandem": (Tandem, Tandem.defaults),
    "linear": (Linear, Linear.sized("paper", **TRAINED_OUT, learning_rate=0.001)),
    "XGBoost": (Trees, Trees.sized("paper", **TRAINED_OUT)),
    RULE: (ReverseLastMove, ReverseLastMove.defaults),
}


@dataclass(frozen=True)
class ContestSettings(Settings):
    size: Literal["study", "small", "quick"] = "study"  # of every entrant


class Ensemble(Ranker):
    """Trains every entrant, and averages the ranks of as many of the best as validation favours."""

    name, defaults = "ensemble", ContestSettings()
    sizes: ClassVar = {"small": {"size": "small"}, "quick": {"size": "quick"}}
    usual_target = Extremes(ends="open-open")  # the return that an order placed tonight can earn
    most_symbols = THGNN.most_symbols

    @property
    def lineup(self) -> dict[str, Model]:
        """The entrants, untrained."""
        how: dict[str, Any] = {"target": self.target, "seed": self.seed, "device": self.device}
        size = self.settings.size
        return {
            name: kind(
                settings if size == "study" else kind.sized(size), progress=self.progress, **how
            )
            for name, (kind, settings) in ENTRANTS.items()
        }

    @property
    def warm_up(self) -> int:
        return max(entrant.warm_up for entrant in self.lineup.values())

    def learn(self, market: Market, split: Split) -> None:
        validation = split.validation.decisions(market)
        if len(validation) < 3:
            raise UserError("The ensemble is chosen on validation data, and this split has none.")
        self.entrants, rows = self.lineup, {}
        for name, entrant in self.entrants.items():
            entrant.checkpoint, started = self.checkpoint, self._seconds()
            entrant.fit(market, split)
            rows[name] = {
                "stopped": entrant.stopped,
                "seconds": self._seconds() - started,
                "settings": describe(entrant.settings),
            }
        merits = choose(self.ranks(market, validation), self.target.returns(market).loc[validation])
        self.history = merits.join(pd.DataFrame.from_dict(rows, orient="index"))
        self.chosen = merits.index[merits["chosen"]]

    def ranks(self, market: Market, times: pd.DatetimeIndex) -> dict[str, pd.DataFrame]:
        """Each entrant's ranks, from 0 to 1, among the stocks that all of them can score."""
        grids = {
            name: to_grid(entrant.predict(market, times), market).reindex(times)
            for name, entrant in self.entrants.items()
        }
        common = reduce(and_, (grid.notna() for grid in grids.values()))
        return {name: grid.where(common).rank(axis=1, pct=True) for name, grid in grids.items()}

    def combine(self, ranks: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
        return _mean(ranks, self.chosen)

    def scores(self, market: Market, times: pd.DatetimeIndex) -> pd.DataFrame:
        return self.combine(self.ranks(market, times))

    def state(self) -> dict[str, np.ndarray]:
        """Each entrant's own two files, as bytes."""
        files = {
            f"{name}/{file}": content
            for name, entrant in self.entrants.items()
            for file, content in pack(entrant).items()
        }
        files["chosen"] = json.dumps(list(self.chosen)).encode()
        return {name: np.frombuffer(content, np.uint8) for name, content in files.items()}

    def restore(self, state: Mapping[str, np.ndarray]) -> None:
        files = {name: content.tobytes() for name, content in state.items()}
        self.chosen, self.entrants = pd.Index(json.loads(files["chosen"])), {}
        for name, (kind, _) in ENTRANTS.items():
            if description := files.get(f"{name}/{DESCRIPTION}"):  # it may have joined since
                weights = files[f"{name}/{WEIGHTS}"]
                self.entrants[name] = rebuilt(kind, json.loads(description), weights, self.device)

    def _seconds(self) -> float:
        return self.checkpoint.seconds if self.checkpoint else time.process_time()


def choose(ranks: Mapping[str, pd.DataFrame], returns: pd.DataFrame) -> pd.DataFrame:
    """The entrants from best to worst, each with the merit of the mean of it and those above."""

    def merit(names: pd.Index) -> float:
        return rank_correlation(_mean(ranks, names), returns).fillna(0).mean()

    alone = pd.Series({name: merit(pd.Index([name])) for name in ranks})
    order = alone.sort_values(ascending=False, kind="stable").index
    together = pd.Series({name: merit(order[: place + 1]) for place, name in enumerate(order)})
    chosen = pd.RangeIndex(len(order)) <= together.argmax()
    return pd.DataFrame({MERIT: alone[order], "with those above": together, "chosen": chosen})


def describe(settings: Settings) -> str:
    """A fit's key leaves the entrants' settings out, so its record keeps them as text."""
    return ", ".join(f"{name}={value}" for name, value in settings.described().items())


def _mean(ranks: Mapping[str, pd.DataFrame], names: pd.Index) -> pd.DataFrame:
    return sum(ranks[name] for name in names) / len(names)
