"""The models that DTML is compared with, given its features and its label."""

import numpy as np

from stockrepro.baselines import sequence
from stockrepro.market import Market
from stockrepro.papers.dtml.features import LABEL, NAMES, prepare, warm_up


class OnDTMLFeatures(sequence.WindowModel):
    usual_target = LABEL
    feature_count = len(NAMES)

    @property
    def warm_up(self) -> int:
        return warm_up(self.settings.window)

    def inputs(self, market: Market) -> tuple[np.ndarray, np.ndarray]:
        inputs = prepare(market, self.settings.window)
        return inputs.stocks, inputs.present


class Logistic(OnDTMLFeatures, sequence.Logistic):
    name = "dtml/logistic"


class LSTM(OnDTMLFeatures, sequence.LSTM):
    name = "dtml/lstm"


class ALSTM(OnDTMLFeatures, sequence.ALSTM):
    name = "dtml/alstm"


class AdvALSTM(OnDTMLFeatures, sequence.AdvALSTM):
    name = "dtml/adv-alstm"
