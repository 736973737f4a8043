"""The tables among the files that a command wrote, each as a sample of its rows."""

import csv
import gzip
import json
import re
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from boostdrift.support.archive import Array
from boostdrift_recorder.data.tables import spread

if TYPE_CHECKING:
    from duckdb import DuckDBPyRelation

GAPS = frozenset({"", "nan", "na", "<na>", "nat", "none", "null", "inf", "-inf"})
# Of a wider table, the values of this many columns at each end are kept.
END_COLUMNS = 25
# A JSON document must be parsed whole, so a larger one is compared only as text.
LARGEST_JSON = 2**24
SQLITE_START = b"SQLite format 3\0"


@dataclass(frozen=True)
class WrittenTable:
    rows: int
    header: list[str]
    # By position, the values in the same evenly spread rows that are kept of a prediction. They are
    # floats with NaN for a gap, or text with "" for one.
    columns: dict[int, Array]


def read_table(file: Path) -> WrittenTable | None:
    """None for a file of another kind."""
    suffix = Path(file.name.lower().removesuffix(".gz")).suffix
    if suffix == ".parquet":
        return _parquet(file)
    if suffix == ".npy":
        return _array(np.load(file, mmap_mode="r"))
    if suffix == ".xlsx":
        return _sampled(lambda: workbook_rows(file, sheets=1), list)
    if suffix in (".csv", ".tsv"):
        return _csv(file)
    if suffix in (".jsonl", ".ndjson"):
        return _objects(lambda: filter(str.strip, _lines(file)), json.loads)
    if suffix == ".json" and file.stat().st_size <= LARGEST_JSON:
        document = json.loads("".join(_lines(file)))
        return _objects(lambda: iter(document), lambda x: x) if type(document) is list else None
    if is_database(file):
        return _sampled(lambda: database_rows(file, last_only=True), list)
    return None


def is_database(file: Path) -> bool:
    with file.open("rb") as stream:
        return stream.read(len(SQLITE_START)) == SQLITE_START


def database_rows(file: Path, last_only: bool = False) -> Iterator[list[str]]:
    """The heading and the rows of each table in an SQLite file."""
    with closing(sqlite3.connect(f"{file.absolute().as_uri()}?immutable=1", uri=True)) as database:
        names = [
            x for (x,) in database.execute("SELECT name FROM sqlite_master WHERE type='table'")
        ]
        # Optuna and MLflow keep their records in such a file, in a form that follows their release.
        names = [] if "alembic_version" in names else names
        for name in names[-1:] if last_only else sorted(names):
            rows = database.execute('SELECT * FROM "{}"'.format(name.replace('"', '""')))
            yield [column[0] for column in rows.description]
            yield from (list(map(str, row)) for row in rows)


@contextmanager
def parquet_texts(file: Path) -> Iterator["DuckDBPyRelation"]:
    """The file's cells as text. Raises ValueError if it cannot be read."""
    import duckdb

    with duckdb.connect(config={"autoinstall_known_extensions": False}) as database:
        try:
            table = database.read_parquet(re.sub(r"[*?[]", r"[\g<0>]", str(file)))
            yield table.select("coalesce(columns(*)::varchar, '')")
        except duckdb.Error as error:
            raise ValueError from error


def workbook_rows(file: Path, sheets: int | None = None) -> Iterator[list[str]]:
    from openpyxl import load_workbook

    with closing(load_workbook(file, read_only=True)) as book:
        for sheet in book.worksheets[:sheets]:
            yield from (list(map(str, row)) for row in sheet.iter_rows(values_only=True))


def _csv(file: Path) -> WrittenTable:
    delimiter = max(",\t;", key=next(_records(file), "").count)
    return _sampled(lambda: _records(file), lambda x: next(csv.reader([x], delimiter=delimiter)))


def _records(file: Path) -> Iterator[str]:
    """The text of each row. Splitting every row into cells would take several times as long."""
    for line in (stream := _lines(file)):
        # A cell in quotes may hold line breaks.
        if line.count('"') % 2:
            parts = [line]
            for part in stream:
                parts.append(part)
                if part.count('"') % 2:
                    break
            line = "".join(parts)
        yield line


def _lines(file: Path) -> Iterator[str]:
    opener: Any = gzip.open if file.suffix == ".gz" else open
    with opener(file, "rt", encoding="utf-8", errors="replace") as stream:
        yield from stream


def _objects(read: Callable[[], Iterator[Any]], parse: Callable[[Any], Any]) -> WrittenTable | None:
    """JSON objects as rows, with the first one's keys as the header."""
    first = next(map(parse, read()), None)
    if not isinstance(first, dict):
        return None

    def cells(row: Any) -> list[str]:
        return list(first) if row is None else list(map(str, map(parse(row).get, first)))

    return _sampled(lambda: chain([None], read()), cells)


def _sampled(read: Callable[[], Iterator[Any]], cells: Callable[[Any], list[str]]) -> WrittenTable:
    """The rows are counted first and sampled afterwards, since they may not fit in memory."""
    rows = read()
    first = cells(next(rows, ""))
    has_header = not any(re.fullmatch(r"-?\d*\.\d+([eE].*)?", cell) for cell in first)
    count = sum(1 for _ in rows) + (not has_header)
    wanted = set((spread(count) + has_header).tolist())
    header = first if has_header else [""] * len(first)
    return _table(count, header, [cells(row) for at, row in enumerate(read()) if at in wanted])


def _parquet(file: Path) -> WrittenTable:
    with parquet_texts(file) as texts:
        [(count,)] = texts.aggregate("count(*)").fetchall()
        numbered = texts.select("row_number() over () - 1 as boostdrift_row, *")
        # This picks the rows that `spread` gives, far faster than a list of them would.
        kept, rows = max(1, len(spread(count))), max(1, count)
        next_kept = f"(boostdrift_row * {kept} + {rows - 1}) // {rows} * {rows} // {kept}"
        sample = numbered.filter(f"boostdrift_row = {next_kept}").order("boostdrift_row")
        return _table(count, texts.columns, [row[1:] for row in sample.fetchall()])


def _array(array: Any) -> WrittenTable | None:
    if array.ndim not in (1, 2) or array.dtype.kind not in "fiubU":
        return None
    array = array[:, None] if array.ndim == 1 else array
    rows = spread(len(array))
    columns = {at: _column(array[rows, at].astype(str).tolist()) for at in _kept(array.shape[1])}
    return WrittenTable(len(array), [""] * array.shape[1], columns)


def _table(count: int, header: list[str], sample: Sequence[Sequence[str]]) -> WrittenTable:
    cells = {at: [row[at] if at < len(row) else "" for row in sample] for at in _kept(len(header))}
    return WrittenTable(count, header, {at: _column(texts) for at, texts in cells.items()})


def _kept(width: int) -> list[int]:
    return [at for at in range(width) if min(at, width - 1 - at) < END_COLUMNS]


def _column(cells: list[str]) -> Array:
    cells = ["" if cell.strip().lower() in GAPS else cell for cell in cells]
    try:
        return np.array([float(cell or "nan") for cell in cells])
    except ValueError:
        return np.array(cells, dtype=object)
