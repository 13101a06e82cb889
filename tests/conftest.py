import os

import pytest
import torch

from stockrepro import data
from stockrepro.data.download import DataUnavailable

os.environ["STOCKREPRO_OFFLINE"] = "1"
os.environ["MPLBACKEND"] = "Agg"
torch.set_num_threads(1)


@pytest.fixture(scope="session")
def real():
    """Loads a public set, or skips the test where there is no copy of it."""

    def load(name, how=data.load):
        try:
            return how(name, progress=False)
        except DataUnavailable:
            if os.environ.get("STOCKREPRO_MIRROR"):
                raise
            pytest.skip(f"needs {name}: set STOCKREPRO_MIRROR, or run `stockrepro fetch`")

    return load


@pytest.fixture
def float64():
    torch.set_default_dtype(torch.float64)
    yield
    torch.set_default_dtype(torch.float32)
