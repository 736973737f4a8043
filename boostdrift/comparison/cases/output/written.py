"""The results among the files that a command wrote, each as text that can be compared by line."""

import gzip
import hashlib
import io
import json
import re
import zipfile
import zlib
from contextlib import closing
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from boostdrift.comparison.cases.process.running import bounded_text
from boostdrift.support.copying import MODEL_SUFFIXES

# The bytes of these change with a library's release, whatever the results. Models among them are
# judged by their predictions.
NO_RESULTS = (*MODEL_SUFFIXES, ".svg", ".html", ".pdf", ".eps", ".ps", ".lock", ".dvc", ".js")
TOOL_FOLDERS = re.compile(
    r"(^|/)(catboost_info|mlruns|mlartifacts|wandb|dvc_plots|[^/]+\.egg-info|\.[^/]+)/"
)
MODEL_TEXT = re.compile(rb'\s*(tree\r?\nversion=|\{\s*"(learner|ctr_data|features_info)"\s*:)')
SNIFFED_BYTES = 8192
SHOWN_VALUES = 100_000


def result_text(top: Path, path: str) -> str | None:
    """None for a file that is no result, such as an image, a model or a library's own log."""
    file, suffix = top / path, PurePosixPath(path).suffix.lower()
    if suffix in NO_RESULTS or TOOL_FOLDERS.search(path):
        return None
    try:
        return READERS.get(suffix, _text)(file)
    except (
        ValueError,
        LookupError,
        AttributeError,
        EOFError,
        zlib.error,
        gzip.BadGzipFile,
        zipfile.BadZipFile,
    ):
        return f"[not a readable {suffix} file]"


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
            shown = max(1, SHOWN_VALUES // len(table.columns))
            texts = table.select("coalesce(columns(*)::varchar, '')")
            lines = [",".join(row) for row in (table.columns, *texts.limit(shown).fetchall())]
            rest = texts.limit(2**62 - 1, shown).set_alias("rest")
            [(count, digest)] = rest.aggregate("count(*), sum(hash(rest))").fetchall()
        except duckdb.Error as error:
            raise ValueError from error
    return "\n".join(lines + [f"[{count} more rows; their digest is x{digest}]"] * bool(count))


def _workbook(file: Path) -> str:
    from openpyxl import load_workbook

    with closing(load_workbook(file, read_only=True)) as book:
        rows = (row for sheet in book.worksheets for row in sheet.iter_rows(values_only=True))
        return bounded_text(io.BytesIO("\n".join(",".join(map(str, x)) for x in rows).encode()))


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
