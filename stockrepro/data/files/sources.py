"""Files, folders, workbooks, databases and DataFrames as tables, within the limits on size."""

from __future__ import annotations

import csv
import os
import sqlite3
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TypeAlias

import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from stockrepro.data.files.delimited import read_delimited
from stockrepro.data.files.headers import known_headers
from stockrepro.data.files.notes import Notes, listed
from stockrepro.data.files.options import ReadOptions
from stockrepro.data.files.table import TOP_ROWS, Table, from_cells, from_frame
from stockrepro.errors import UserError

File = str | os.PathLike[str]
Source: TypeAlias = File | Sequence[File] | pd.DataFrame | Mapping[str, pd.DataFrame]

MOST_BYTES = 6 * 10**9
MOST_ROWS = 40_000_000
MOST_CELLS = 40_000_000  # times by symbols: a Market's grids are dense
SUFFIXES = ".csv .tsv .txt .gz .bz2 .xlsx .xlsm .xls .parquet .pq .db .sqlite .sqlite3"
SIGNATURES = {b"SQLite format 3": "sqlite", b"PAR1": "parquet", b"PK\3\4": "excel"}


def check_size(amount: int, limit: int, unit: str) -> None:
    if amount > limit:
        raise UserError(
            f"Too much data: at least {amount:,} {unit}, and the limit is {limit:,}. "
            "Read fewer symbols, a shorter period or longer bars."
        )


def files_in(source: Source | None, notes: Notes) -> list[Path]:
    if source is None or isinstance(source, pd.DataFrame | Mapping):
        return []
    files = []
    for given in [source] if isinstance(source, str | os.PathLike) else source:
        path = Path(given).expanduser()
        if path.is_file():
            files.append(path)
            continue
        if not path.is_dir():
            raise UserError(f"There is no file or folder {path}.")
        with _explained(path):
            entries = sorted(entry for entry in path.iterdir() if entry.name[0] not in ".~")
        for entry in entries:
            if entry.is_file() and entry.suffix.lower() in SUFFIXES.split():
                files.append(entry)
            else:
                notes.add("Skipped, as a folder or a file of another type.", entry.name)
    if not files:
        raise UserError(f"Found no file to read in {source}. Files must end in one of {SUFFIXES}.")
    return files


def tables_in(source: Source, options: ReadOptions, notes: Notes) -> Iterator[Table]:
    if isinstance(source, pd.DataFrame | Mapping):
        frames = {"prices": source} if isinstance(source, pd.DataFrame) else source
        check_size(sum(map(len, frames.values())), MOST_ROWS, "rows")
        for name, frame in frames.items():
            yield from_frame(f"DataFrame {name}", str(name), frame, options.columns)
        return
    files = files_in(source, notes)
    check_size(sum(path.stat().st_size for path in files), MOST_BYTES, "bytes")
    rows = 0
    for path in files:
        with _explained(path):
            rows += _count_rows(path, options)
        check_size(rows, MOST_ROWS, "rows")
    for path in files:
        with _explained(path):
            yield from _tables(path, options, notes)


def stem(path: Path) -> str:
    return Path(path.stem).stem if path.suffix.lower() in (".gz", ".bz2") else path.stem


def kind_of(path: Path) -> str:
    with _explained(path), path.open("rb") as file:
        start = file.read(16)
    if start.startswith(b"\xd0\xcf\x11\xe0"):
        raise UserError(f"{path.name} is an old or encrypted workbook. Save it as .xlsx or CSV.")
    if path.suffix.lower() == ".zip":
        raise UserError(f"{path.name} is an archive. Unpack it first.")
    return next((kind for mark, kind in SIGNATURES.items() if start.startswith(mark)), "text")


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, csv.Error, sqlite3.Error, zipfile.BadZipFile, pa.ArrowException) as error:
        raise UserError(f"{path.name} can't be read: {error}") from None


def _count_rows(path: Path, options: ReadOptions) -> int:
    """Without parsing, so that too much data is refused before it fills the memory."""
    match kind_of(path):
        case "parquet":
            return pyarrow.parquet.read_metadata(path).num_rows
        case "sqlite":
            with _database(path, options) as (database, _, quoted):
                return database.execute(f"SELECT count(*) FROM {quoted}").fetchone()[0]
        case "excel":
            with zipfile.ZipFile(path) as workbook:
                check_size(sum(part.file_size for part in workbook.filelist), MOST_BYTES, "bytes")
            return 0  # a sheet holds a million rows at most
    rows = size = 0
    with pa.input_stream(path) as stream:
        while rows <= MOST_ROWS and (block := stream.read(1 << 20)):
            rows, size = rows + block.count(b"\n"), size + len(block)
            check_size(size, MOST_BYTES, "bytes")
    return rows


def _tables(path: Path, options: ReadOptions, notes: Notes) -> Iterator[Table]:
    match kind_of(path):
        case "parquet":
            yield from_frame(path.name, stem(path), pd.read_parquet(path), options.columns)
        case "sqlite":
            with _database(path, options) as (database, name, quoted):
                query = f"SELECT * FROM {quoted}"
                frame = pd.concat(
                    pd.read_sql(query, database, chunksize=1 << 18), ignore_index=True
                )
            yield from_frame(f"{path.name}, table {name}", name, frame, options.columns)
        case "excel":
            yield from _sheets(path, options, notes)
        case _:
            yield read_delimited(path, stem(path), options)


@contextmanager
def _database(path: Path, options: ReadOptions) -> Iterator[tuple[sqlite3.Connection, str, str]]:
    """The database, read-only, with the chosen table's name as it is and quoted for SQL."""
    with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as database:
        query = "SELECT name FROM sqlite_master WHERE type IN ('table', 'view')"
        names = [name for (name,) in database.execute(query) if not name.startswith("sqlite_")]
        others = [name for name in names if name != options.index_table]
        name = options.table or (others[0] if len(others) == 1 else None)
        if name is None or name not in names:
            problem = f"has no table {name!r}" if name else "needs --table (or --index-table)"
            raise UserError(f"{path.name} {problem}. Its tables: {', '.join(names) or 'none'}.")
        yield database, name, '"' + name.replace('"', '""') + '"'


def _sheets(path: Path, options: ReadOptions, notes: Notes) -> Iterator[Table]:
    """Every sheet with a known header. Where there are several, each is named after its sheet."""
    try:
        sheets = pd.read_excel(path, None, header=None, dtype=object, na_filter=False)
    except (ValueError, KeyError, SyntaxError, ImportError):
        raise UserError(f"{path.name} is no readable .xlsx workbook. Save it as CSV.") from None
    if options.sheet and options.sheet not in sheets:
        raise UserError(f"{path.name} has no sheet {options.sheet!r}, only {listed([*sheets])}.")
    known = [
        name
        for name, cells in sheets.items()
        if any(
            known_headers([*map(str, row)], options.columns) > 2 for row in cells[:TOP_ROWS].values
        )
    ]
    filled = [name for name, cells in sheets.items() if not cells.empty]
    chosen = [options.sheet] if options.sheet else known or filled[:1] or [*sheets][:1]
    if skipped := [name for name in filled if name not in chosen]:
        notes.add(f"Sheets not read: {listed(skipped)}.", path.name)
    for sheet in chosen:
        cells = sheets[sheet].fillna("").set_axis(sheets[sheet].index + 1)
        name = sheet if len(known) > 1 else stem(path)
        yield from_cells(f"{path.name}, sheet {sheet}", name, cells, options.columns)
