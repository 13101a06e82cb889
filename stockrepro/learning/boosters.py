"""XGBoost's trees as an array, so that they are stored like any other weights."""

import numpy as np
import xgboost


def to_array(booster: xgboost.Booster) -> np.ndarray:
    return np.frombuffer(booster.save_raw("ubj"), np.uint8)


def from_array(array: np.ndarray) -> xgboost.Booster:
    return xgboost.Booster(model_file=bytearray(array.tobytes()))
