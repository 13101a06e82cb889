"""Runs many fits, keeps their results and grades claims. It knows no paper."""

from stockrepro.study.claims import Claim
from stockrepro.study.fits import Fit, Probe, Roll, Trial
from stockrepro.study.plan import Plan, Study, Unfinished, grid

__all__ = ["Claim", "Fit", "Plan", "Probe", "Roll", "Study", "Trial", "Unfinished", "grid"]
