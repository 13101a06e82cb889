"""Exports in vendors' own layouts, which are kept outside the repository."""

import re
from pathlib import Path

import pandas as pd
import pytest

from stockrepro.data.files import read_prices
from stockrepro.errors import UserError

FOLDER = Path(__file__).parents[3].parent / "shared" / "price-files"
KEPT = {
    "halted": (27, "2024-01-16"),
    "null-row": (29, "2024-01-18"),
    "high-below-low": (29, "2024-01-11"),
    "repeated-row": (30, "repeat"),
    "split-with-adjusted-close": (30, "adjusted close"),
}
STOPPED = {
    "split-unadjusted": "2024-01-23.*about 50.*--jumps",
    "conflicting-rows": "2024-01-29",
    "negative-prices": "2024-01-15.*Chinese",
    "ambiguous-dates": "--date-order",
    "no-close": "no close column",
}


@pytest.mark.skipif(not FOLDER.is_dir(), reason="the vendors' files are not beside the repository")
def test_vendor_files(bars_of):
    for path in [*FOLDER.glob("daily/*"), *FOLDER.glob("hourly/*")]:
        expected = pd.read_csv(path.with_name("expected.csv"))
        if not re.search("two-symbols|expected", path.name):
            expected = expected[expected["symbol"] == "AAA"]
        columns = expected.columns.drop(["symbol", *["volume"] * (path.stem == "histdata")])
        assert bars_of(read_prices(path))[columns].equals(expected[columns]), path.name
    for name, (bars, note) in KEPT.items():
        reading = read_prices(FOLDER / "faulty" / f"{name}.csv")
        assert len(bars_of(reading)) == bars
        assert note in reading.summary()
    for name, message in STOPPED.items():
        with pytest.raises(UserError, match=message):
            read_prices(FOLDER / "faulty" / f"{name}.csv")
