"""A trained model as two files: versioned JSON, and arrays in safetensors. No pickle."""

import json
from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from stockrepro.errors import UserError
from stockrepro.evaluation import Direction, Extremes, Quantiles, Target
from stockrepro.learning.model import Model

FORMAT = 1
DESCRIPTION, WEIGHTS = "model.json", "weights.safetensors"
TARGETS = {target.__name__: target for target in (Direction, Extremes, Quantiles)}


def describe_target(target: Target) -> dict[str, Any]:
    return {"type": type(target).__name__, **asdict(target)}


def pack(model: Model) -> dict[str, bytes]:
    """The files' contents, by name."""
    description = {
        "format": FORMAT,
        "model": model.name,
        "revision": model.revision,
        "settings": asdict(model.settings),
        "target": describe_target(model.target),
        "seed": model.seed,
        "symbols": model.symbols,
        "bar_seconds": model.bar_seconds,
        "extras": model.extras,
    }
    arrays = {name: np.array(array, order="C") for name, array in model.state().items()}
    return {
        DESCRIPTION: json.dumps(description, indent=1, ensure_ascii=False).encode(),
        WEIGHTS: safetensors.numpy.save(arrays),
    }


def unpack(folder: Path, models: Mapping[str, type[Model]], device: str | None = None) -> Model:
    if not (folder / DESCRIPTION).is_file():
        raise UserError(f"{folder} holds no {DESCRIPTION}. Give the folder that `run` wrote.")
    try:
        saved = json.loads((folder / DESCRIPTION).read_bytes())
        if saved["format"] > FORMAT or saved["revision"] > models[saved["model"]].revision:
            raise UserError(f"{folder} was saved by a newer stockrepro. Upgrade to open it.")
        kind = models[saved["model"]]
        target = TARGETS[saved["target"].pop("type")](**saved["target"])
        settings = replace(kind.defaults, **saved["settings"])
        model = kind(settings, target=target, seed=saved["seed"], device=device)
        model.symbols, model.bar_seconds = saved["symbols"], saved["bar_seconds"]
        model.extras, model.trained_revision = saved["extras"], saved["revision"]
        model.restore(safetensors.numpy.load((folder / WEIGHTS).read_bytes()))
    except (ValueError, KeyError, TypeError, RuntimeError, safetensors.SafetensorError) as error:
        raise UserError(f"The model in {folder} is damaged: {error!r}") from error
    return model
