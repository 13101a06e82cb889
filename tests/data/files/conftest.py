import io

import pandas as pd
import pytest

from stockrepro.data.files import ReadOptions, read_prices


@pytest.fixture
def saved(tmp_path):
    def save(text, name="AAA.csv", encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(text.encode(encoding))
        return path

    return save


@pytest.fixture
def read_text(saved):
    return lambda text, **options: read_prices(saved(text), options=ReadOptions(**options))


@pytest.fixture
def bars_of():
    return lambda reading: pd.read_csv(
        io.StringIO(reading.to_csv()), dtype={"symbol": str}, keep_default_na=False
    )


@pytest.fixture
def frame():
    """Twenty days of one stock, as yfinance returns them."""
    days = pd.bdate_range("2024-03-04", periods=20, name="Date")
    close = pd.Series(range(100, 120), days, dtype=float)
    return pd.DataFrame(
        {"Open": close - 1, "High": close + 2, "Low": close - 2, "Close": close, "Volume": 500}
    )
