"""Four stock-prediction papers, reproduced on real market data."""

from importlib import import_module
from typing import Any

# Imported on first use, so that the command line starts at once.
_HOMES = {
    "load": "data",
    "read_prices": "data.files",
    "ReadOptions": "data.files",
    "audit": "evaluation",
    "evaluate": "evaluation",
    "to_table": "evaluation",
    "Split": "evaluation",
    "run": "report.runs",
    "open_run": "report.predictions",
    "rank_newest": "report.predictions",
    "Market": "market",
    "UserError": "errors",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'stockrepro' has no attribute {name!r}")
    return getattr(import_module(f"stockrepro.{_HOMES[name]}"), name)
