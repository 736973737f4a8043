"""The results among the files that a command wrote, each as text that can be compared by line."""

import csv
import gzip
import hashlib
import json
import re
import sqlite3
import zipfile
import zlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path, PurePosixPath
from tempfile import TemporaryFile
from typing import Any

import numpy as np

from boostdrift.commands.output.table_files import (
    WrittenTable,
    database_rows,
    is_database,
    parquet_texts,
    read_table,
    workbook_rows,
)
from boostdrift.commands.process.running import bounded_text
from boostdrift.support.copying import MODEL_SUFFIXES

# The bytes of these change with a library's release, whatever the results. Models among them are
# judged by their predictions.
NO_RESULTS = (*MODEL_SUFFIXES, ".svg", ".html", ".pdf", ".eps", ".ps", ".lock", ".dvc", ".js")
TOOL_FOLDERS = re.compile(
    r"(^|/)(catboost_info|joblib|mlruns|mlartifacts|wandb|dvc_plots|[^/]+\.egg-info|\.[^/]+)/"
)
MODEL_TEXT = re.compile(rb'\s*(tree\r?\nversion=|\{\s*"(learner|ctr_data|features_info)"\s*:)')
SNIFFED_BYTES = 8192
SHOWN_VALUES = 100_000
UNREADABLE = (
    ValueError, LookupError, AttributeError, EOFError, csv.Error, zlib.error, gzip.BadGzipFile,
    zipfile.BadZipFile, sqlite3.Error, RecursionError,
)  # fmt: skip


def read_result(top: Path, path: str) -> tuple[str | None, WrittenTable | None]:
    """Its text and its table. An image, a model or a library's own log has neither."""
    file, suffix = top / path, PurePosixPath(path).suffix.lower()
    if suffix in NO_RESULTS or TOOL_FOLDERS.search(path):
        return None, None
    text = None
    with suppress(*UNREADABLE):
        text = (_database if is_database(file) else READERS.get(suffix, _text))(file)
        return text, None if text is None else read_table(file)
    return text or f"[not a readable {suffix} file]", None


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
    with parquet_texts(file) as texts:
        shown = max(1, SHOWN_VALUES // len(texts.columns))
        lines = [",".join(row) for row in (texts.columns, *texts.limit(shown).fetchall())]
        rest = texts.limit(2**62 - 1, shown).set_alias("rest")
        [(count, digest)] = rest.aggregate("count(*), sum(hash(rest))").fetchall()
    return "\n".join(lines + [f"[{count} more rows; their digest is x{digest}]"] * bool(count))


def _workbook(file: Path) -> str:
    return _rows(workbook_rows(file))


def _database(file: Path) -> str:
    return _rows(database_rows(file))


def _rows(rows: Iterable[list[str]]) -> str:
    """They go through a file, since a database may not fit in memory."""
    with TemporaryFile() as stream:
        stream.writelines(f"{','.join(row)}\n".encode() for row in rows)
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
