"""The results among the files that a command wrote, each as text that can be compared by line."""

import csv
import gzip
import hashlib
import json
import re
import sqlite3
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from itertools import chain
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import numpy as np

from boostdrift.commands.process.running import bounded_text
from boostdrift.support.copying import MODEL_SUFFIXES

# Pictures, pages and what DVC writes about itself change with each release, whatever the results.
FOR_VIEWING = (
    ".png", ".jpg", ".jpeg", ".gif", ".webp", ".svg", ".pdf", ".eps", ".ps", ".html", ".js", ".css",
    ".lock", ".dvc", ".gitignore",
)  # fmt: skip
TOOL_FOLDERS = re.compile(
    r"(^|/)(catboost_info|joblib|mlruns|mlartifacts|wandb|dvc_plots|\.[^/]+)/"
    r"|\.tfevents\."
)
SQLITE_START = b"SQLite format 3\0"
# Optuna and MLflow keep their records in databases that have one of these tables.
TRACKER_TABLES = (
    {"alembic_version", "studies", "trials"},
    {"alembic_version", "experiments", "runs"},
)
MODEL_TEXT = re.compile(rb'\s*(tree\r?\nversion=|\{\s*"(learner|ctr_data|features_info)"\s*:)')
SNIFFED_BYTES = 8192
SHOWN_VALUES = 100_000
UNREADABLE = (
    ValueError, LookupError, AttributeError, EOFError, csv.Error, zlib.error, gzip.BadGzipFile,
    zipfile.BadZipFile, sqlite3.Error, RecursionError,
)  # fmt: skip


def is_for_viewing(top: Path, path: str) -> bool:
    """Whether the file is a picture, a page, or a part of a tracker's log or store."""
    if path.lower().endswith(FOR_VIEWING) or TOOL_FOLDERS.search(path):
        return True
    with suppress(sqlite3.Error):
        if _is_database(top / path):
            with _opened(top / path) as database:
                return any(map(set(_table_names(database)).issuperset, TRACKER_TABLES))
    return False


def read_text(file: Path) -> str | None:
    """None for a file that cannot be read, such as a model's export."""
    suffix = file.suffix.lower()
    with suppress(*UNREADABLE):
        if suffix not in MODEL_SUFFIXES:
            return (_database if _is_database(file) else READERS.get(suffix, _text))(file)
    return None


def _text(file: Path) -> str | None:
    with gzip.open(file) if file.suffix == ".gz" else file.open("rb") as stream:
        start = stream.read(SNIFFED_BYTES)
        if b"\0" in start or MODEL_TEXT.match(start):
            return None
        stream.seek(0)
        return bounded_text(stream)


def _notebook(file: Path) -> str:
    """What the cells printed or showed as text. Their warnings and images are left out."""
    cells = json.loads(file.read_bytes()).get("cells", [])
    parts = []
    for output in (output for cell in cells for output in cell.get("outputs", [])):
        data = output.get("data", {})
        page = "".join(data.get("text/html", ""))
        if output.get("name") == "stdout":
            parts.append("".join(output["text"]))
        # scikit-learn describes an estimator by the parameters that its release has.
        elif (page or output.get("output_type") == "execute_result") and "sk-container" not in page:
            parts.append("".join(data.get("text/plain", "")) + "\n")
    return "".join(parts)


def _parquet(file: Path) -> str:
    """Its values, since its bytes name the release that wrote it."""
    import duckdb

    with duckdb.connect(config={"autoinstall_known_extensions": False}) as database:
        try:
            table = database.read_parquet(re.sub(r"[*?[]", r"[\g<0>]", str(file)))
            texts = table.select("coalesce(columns(*)::varchar, '')")
            shown = max(1, SHOWN_VALUES // len(texts.columns))
            lines = [",".join(row) for row in (texts.columns, *texts.limit(shown).fetchall())]
            rest = texts.limit(2**62 - 1, shown).set_alias("rest")
            [(count, digest)] = rest.aggregate("count(*), sum(hash(rest))").fetchall()
        except duckdb.Error as error:
            raise ValueError from error
    if count:
        lines.append(f"[{count} more rows; their digest is x{digest}]")
    return "\n".join(lines)


def _workbook(file: Path) -> str:
    from openpyxl import load_workbook

    with closing(load_workbook(file, read_only=True)) as book:
        return _rows(chain.from_iterable(sheet.values for sheet in book.worksheets))


def _is_database(file: Path) -> bool:
    with file.open("rb") as stream:
        return stream.read(len(SQLITE_START)) == SQLITE_START


def _opened(file: Path) -> closing[sqlite3.Connection]:
    return closing(sqlite3.connect(f"{file.absolute().as_uri()}?immutable=1", uri=True))


def _table_names(database: sqlite3.Connection) -> list[str]:
    rows = database.execute("SELECT name FROM sqlite_master WHERE type='table' ORDER BY name")
    return [name for (name,) in rows]


def _database(file: Path) -> str:
    def headings_and_rows(database: sqlite3.Connection) -> Iterator[Iterable[object]]:
        for name in _table_names(database):
            rows = database.execute('SELECT * FROM "{}"'.format(name.replace('"', '""')))
            yield [column[0] for column in rows.description]
            yield from rows

    with _opened(file) as database:
        return _rows(headings_and_rows(database))


def _rows(rows: Iterable[Iterable[object]]) -> str:
    """They go through a file, since a database may not fit in memory."""
    with TemporaryFile() as stream:
        stream.writelines(f"{','.join(map(str, row))}\n".encode() for row in rows)
        stream.seek(0)
        return bounded_text(stream)


def _arrays(file: Path) -> str:
    if file.suffix == ".npy":
        return _array(np.load(file, mmap_mode="r"))
    with np.load(file) as arrays:
        return "\n".join(f"{name}\n{_array(arrays[name])}" for name in sorted(arrays))


def _array(array: Any) -> str:
    values = array.reshape(-1)
    lines = [f"shape {array.shape}", *map(str, values[:SHOWN_VALUES].tolist())]
    if len(values) > SHOWN_VALUES:
        digest = hashlib.sha256(np.ascontiguousarray(values[SHOWN_VALUES:]).view(np.uint8).data)
        lines.append(f"[more values; their digest is x{digest.hexdigest()[:16]}]")
    return "\n".join(lines)


READERS = {
    ".ipynb": _notebook,
    ".parquet": _parquet,
    ".npy": _arrays,
    ".npz": _arrays,
    ".xlsx": _workbook,
}
