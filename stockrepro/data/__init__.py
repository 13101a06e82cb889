"""Where a `Market` comes from: pinned public sets, users' files, the sample and simulation."""

from stockrepro.data.catalogue import NAMES, load, load_for_chapter
from stockrepro.data.simulation import simulate

__all__ = ["NAMES", "load", "load_for_chapter", "simulate"]
