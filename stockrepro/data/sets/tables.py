"""What the parsers share."""

from collections.abc import Callable, Iterable
from pathlib import Path

import pandas as pd

SYNONYMS = {
    **dict.fromkeys(["date", "datetime", "timestamps"], "time"),
    **dict.fromkeys(["adj close", "adjusted"], "adj_close"),
}


def matching(files: Iterable[Path], pattern: str) -> list[Path]:
    return [file for file in files if file.match(pattern)]


def tidy(table: pd.DataFrame) -> pd.DataFrame:
    """The table under the market's column names, with its times parsed."""
    table = table.rename(columns=str.lower).rename(columns=SYNONYMS)
    return table.assign(time=pd.to_datetime(table["time"]))


def read_bars(file: Path) -> pd.DataFrame:
    return tidy(pd.read_csv(file))


def stack(
    files: Iterable[Path],
    symbol: Callable[[str], str] = str,
    read: Callable[[Path], pd.DataFrame] = read_bars,
) -> pd.DataFrame:
    """One long table from one file per symbol. `symbol` turns a file's stem into its symbol."""
    return pd.concat(
        [read(file).assign(symbol=symbol(file.stem)) for file in files], ignore_index=True
    )
