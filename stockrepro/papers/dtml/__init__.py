"""DTML: Yoo, Soun, Park and Kang, KDD 2021."""

from stockrepro.papers.dtml.baselines import ALSTM, LSTM, AdvALSTM, Logistic
from stockrepro.papers.dtml.model import DTML

MODELS = (DTML, Logistic, LSTM, ALSTM, AdvALSTM)
