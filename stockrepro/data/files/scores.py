"""Forecasts that were made elsewhere."""

from __future__ import annotations

from dataclasses import replace

import pandas as pd

from stockrepro.data.files.layout import rows_of
from stockrepro.data.files.merging import merged
from stockrepro.data.files.notes import Notes
from stockrepro.data.files.options import DEFAULTS, ReadOptions
from stockrepro.data.files.sources import Source, tables_in
from stockrepro.errors import UserError


def read_scores(path: Source, options: ReadOptions = DEFAULTS) -> pd.DataFrame:
    """A table of `time, symbol, score`, with what was dropped or assumed in `attrs["notes"]`.

    Times are never moved to another bar: that would hand a forecast a bar it had already seen.
    """
    notes = Notes()
    tables = tables_in(path, replace(options, sheet=None), notes)
    rows = merged([rows_of(table, ("score",), options, notes) for table in tables], notes)
    blank = rows["score"].isna()
    if blank.all():
        raise UserError("Every score is blank.")
    notes.add_rows("Dropped, as the score is blank", rows, blank)
    scores = rows.loc[~blank, ["time", "symbol", "score"]].astype({"symbol": "str"})
    scores = scores.sort_values(["time", "symbol"], ignore_index=True)
    scores.attrs["notes"] = notes.sentences()
    return scores
