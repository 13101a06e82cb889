"""One folder a paper, found by looking.

Each has `MODELS` in its `__init__`, `STUDY` and perhaps `SPLITS` in `study`, and `for_report` in
`figures`. A model's name starts with its paper's. `contest` has a study, but no model or claim.
"""

import pkgutil
from importlib import import_module

from stockrepro.baselines.naive import NAIVE_MODELS
from stockrepro.charts import Chart
from stockrepro.errors import UserError
from stockrepro.evaluation import Split
from stockrepro.learning.model import Model
from stockrepro.market import Market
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
        raise UserError(f"No study is called {name!r}. Choose from {', '.join(NAMES)}.")
    return import_module(f"{__name__}.{name.lower()}.study").STUDY


def published_split(kind: type[Model], data: str) -> Split | None:
    """The split that the model's own paper, or else another, uses for a public set."""
    for paper in sorted(NAMES, key=lambda paper: paper != _paper_of(kind)):
        if split := getattr(import_module(f"{__name__}.{paper}.study"), "SPLITS", {}).get(data):
            return split
    return None


def figures(trained: Model, market: Market, split: Split) -> list[Chart]:
    if (paper := _paper_of(type(trained))) not in NAMES:
        return []
    return import_module(f"{__name__}.{paper}.figures").for_report(trained, market, split)


def _paper_of(kind: type[Model]) -> str:
    return kind.name.split("/")[0]
