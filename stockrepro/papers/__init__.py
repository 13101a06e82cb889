"""One folder a paper. Each has `MODELS` in its `__init__` and `STUDY` in its `study` module."""

import pkgutil
from importlib import import_module

from stockrepro.baselines.naive import NAIVE_MODELS
from stockrepro.errors import UserError
from stockrepro.learning.model import Model
from stockrepro.study import Study

NAMES = tuple(module.name for module in pkgutil.iter_modules(__path__) if module.ispkg)


def models() -> dict[str, type[Model]]:
    papers = [import_module(f"{__name__}.{name}") for name in NAMES]
    return {m.name: m for m in [*(m for paper in papers for m in paper.MODELS), *NAIVE_MODELS]}


def model(name: str) -> type[Model]:
    known = models()
    if name.lower() not in known:
        raise UserError(f"No model is called {name!r}. Choose from {', '.join(known)}.")
    return known[name.lower()]


def study(name: str) -> Study:
    if name.lower() not in NAMES:
        raise UserError(f"No paper is called {name!r}. Choose from {', '.join(NAMES)}.")
    return import_module(f"{__name__}.{name.lower()}.study").STUDY
