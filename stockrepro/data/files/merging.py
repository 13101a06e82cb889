"""The rows of many tables as one, in order of symbol and time, each pair once."""

from __future__ import annotations

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from stockrepro.data.files import sources
from stockrepro.data.files.notes import Notes, listed, when
from stockrepro.errors import UserError


def merged(parts: list[pd.DataFrame], notes: Notes) -> pd.DataFrame:
    symbols = union_categoricals([part.pop("symbol") for part in parts], sort_categories=True)
    rows = pd.concat(parts, ignore_index=True).assign(symbol=symbols)
    parts.clear()  # frees their memory
    rows["symbol"] = _one_spelling(rows, notes)
    times, clock = pd.factorize(rows["time"], sort=True)
    size = len(clock) * len(rows["symbol"].cat.categories)
    sources.check_size(size, sources.MOST_CELLS, "cells (distinct times by symbols)")
    cells = rows["symbol"].cat.codes.to_numpy("int64") * len(clock) + times
    if (np.diff(cells) > 0).all():
        return rows
    order = np.argsort(cells, kind="stable")
    rows = rows.take(order).reset_index(drop=True)
    repeated = pd.Series(np.diff(cells[order], prepend=-1) == 0)
    if not repeated.any():
        return rows
    twins = rows[repeated | repeated.shift(-1, fill_value=False)].drop_duplicates()
    for _, row in twins[twins.duplicated(["symbol", "time"])].iterrows():
        raise UserError(
            f"{row['symbol']} has rows for {when(row['time'])} that disagree. Remove one. "
            "If the rows are of different symbols or hours, name that column with "
            "--column symbol=HEADER or --column time=HEADER."
        )
    notes.add_rows("Dropped, as an exact repeat", rows, repeated)
    return rows[~repeated].reset_index(drop=True)


def _one_spelling(rows: pd.DataFrame, notes: Notes) -> pd.Series:
    """`aapl` and `AAPL` are one symbol, unless both have a bar at the same time."""
    symbols = rows["symbol"]
    names = symbols.cat.categories.to_series()
    plain = names.str.normalize("NFKC").str.casefold().str.rstrip(".")
    for _, spellings in names[plain.duplicated(keep=False)].groupby(plain):
        if rows["time"][same := symbols.isin(spellings)].is_unique:
            usual = symbols[same].mode().iloc[0]
            symbols = symbols.mask(same, usual).cat.remove_unused_categories()
            notes.add(f"Took {listed(list(spellings))} for one symbol, {usual}.")
    return symbols
