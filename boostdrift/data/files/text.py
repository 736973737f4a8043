"""CSV and TSV, plain or compressed."""

import bz2
import csv
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

from boostdrift.data.files.grid import Grid
from boostdrift.data.files.header import SAMPLE_LINES, Header, Row, candidates
from boostdrift.settings.tables import Spelling
from boostdrift.support.errors import UserError

SEPARATORS = ",;\t|"
_OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


def read_text(path: Path, label: str, spelling: Spelling, expected: Collection[str]) -> Grid:
    csv.field_size_limit(2**31 - 1)
    try:
        with io.TextIOWrapper(_unpack(path, label), spelling.encoding, newline="") as stream:
            first = stream.readline().removeprefix("\ufeff")
            head = [first, *islice(stream, SAMPLE_LINES + (spelling.header_row or 0))]
            header, separator = _find_header(head, spelling, expected)
            start = header.line if header else 1
            rows = _split(islice(chain(head, stream), start - 1, None), separator, start, label)
            spelling = replace(spelling, separator=separator, sheet=None)
            return Grid(label, header, islice(rows, 1, None), spelling)
    except UnicodeError:
        raise UserError(
            f"{label} is not {spelling.encoding.upper()} text. Save it as UTF-8, or set `encoding`"
            ": Excel writes cp1252 for CSV in Western Europe, and utf-16 for Unicode text."
        ) from None
    except (OSError, EOFError, lzma.LZMAError, zlib.error, zipfile.BadZipFile) as error:
        raise UserError(f"{label} cannot be read: {error}") from None


def _find_header(
    head: list[str], spelling: Spelling, expected: Collection[str]
) -> tuple[Header | None, str]:
    """The likeliest header under any separator, and that separator."""
    found = (
        (header, separator)
        for separator in spelling.separator or SEPARATORS
        for header in candidates(list(_split(head, separator)), expected, spelling.header_row)
    )
    return max(found, key=lambda pair: pair[0].likelihood, default=(None, ","))


def _split(lines: Iterable[str], separator: str, first: int = 1, label: str = "") -> Iterator[Row]:
    """With a `label`, a misplaced quote is an error. A title may use quotes as it likes."""
    # The csv module allows padding before a quoted cell, but not after it.
    padding = re.compile(rf'" +(?=[{re.escape(separator)}\r\n]|$)')
    unpadded = map(partial(padding.sub, '"'), lines)
    reader = csv.reader(unpadded, delimiter=separator, skipinitialspace=True, strict=bool(label))
    line = first
    try:
        for cells in reader:
            yield line, cells
            line = first + reader.line_num
    except csv.Error as error:
        raise UserError(
            f"{label}, line {line}: a quoted value does not end where it should ({error}). "
            'Write a quote inside quotes as "".'
        ) from None


def _unpack(path: Path, label: str) -> IO[bytes]:
    if path.suffix.lower() != ".zip":
        stream: IO[bytes] = _OPENERS.get(path.suffix.lower(), open)(path, "rb")
        return stream
    with zipfile.ZipFile(path) as archive:
        files = [x for x in archive.namelist() if not (x.endswith("/") or "__MACOSX" in x)]
        if len(files) != 1:
            raise UserError(f"{label} holds {len(files)} files. Unpack the one with the table.")
        return archive.open(files[0])
