"""A sheet of an Excel workbook."""

import re
import warnings
from collections.abc import Collection, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from openpyxl import load_workbook
from openpyxl.utils import column_index_from_string

from boostdrift.data.files.cells import as_text
from boostdrift.data.files.grid import Grid
from boostdrift.data.files.header import SAMPLE_LINES, Header, Row, candidates
from boostdrift.settings.tables import Spelling
from boostdrift.support.errors import UserError, nearest

# In its streaming mode, openpyxl shows these two only through the sheet's XML.
_MERGED = re.compile(rb'mergeCell ref="([A-Z]+)(\d+):[A-Z]+(\d+)"')
# A formula whose result is empty text has the type "str".
_NO_RESULT = re.compile(
    rb'<c r="([A-Z]+)(\d+)"(?![^>]*t="str")[^>]*><f[^<]*(?:</f>)?(?:<v ?/>|<v></v>)?</c>'
)


def read_workbook(path: Path, label: str, spelling: Spelling, expected: Collection[str]) -> Grid:
    try:
        # openpyxl warns of styles and extensions, which have no bearing on the values.
        with (
            warnings.catch_warnings(action="ignore"),
            closing(load_workbook(path, read_only=True, data_only=True)) as book,
        ):
            name, header = _find_table(book, label, spelling, expected)
            start = header.line if header else 0
            _require_results(book[name], label, start)
            rows = islice(_cells(book[name]), start, None)
            return Grid(label, header, rows, replace(spelling, sheet=name, separator=None))
    except UserError:
        raise
    except Exception as error:  # openpyxl raises errors of many kinds for a damaged file.
        raise UserError(f"{label} cannot be read as a workbook: {error}") from None


def _find_table(
    book: Any, label: str, spelling: Spelling, expected: Collection[str]
) -> tuple[str, Header | None]:
    """The sheet's name and its header. New rows may come in a lone sheet of any name."""
    sheets = {sheet.title: sheet for sheet in book.worksheets}
    if spelling.sheet is not None and spelling.sheet not in sheets and len(sheets) > 1:
        hint = nearest(spelling.sheet, sheets)
        raise UserError(f"{label} has no sheet {spelling.sheet!r}. {hint}")
    visible = [name for name in sheets if sheets[name].sheet_state == "visible"]
    found: dict[str, Header] = {}
    for name in [x for x in sheets if x == spelling.sheet] or visible:
        head = list(islice(_cells(sheets[name]), SAMPLE_LINES + (spelling.header_row or 0)))
        if header := max(candidates(head, expected, spelling.header_row), default=None):
            found[name] = header
    most = max((header.matches for header in found.values()), default=0)
    name, *others = [x for x in found if found[x].matches == most] or list(sheets)[:1]
    if others:
        raise UserError(f"{label} has several tables. Set `sheet`: {[name, *others]}.")
    return name, found.get(name)


def _require_results(sheet: Any, label: str, first_row: int) -> None:
    """A program such as pandas writes formulas without results, which would look like gaps."""
    for letters, row in _search(sheet, _NO_RESULT):
        if int(row) >= first_row:
            raise UserError(
                f"{label}: the formula in {(letters + row).decode()} has no saved result. Open the "
                "workbook in a spreadsheet program and save it again."
            )


def _search(sheet: Any, pattern: re.Pattern[bytes]) -> list[tuple[bytes, ...]]:
    with sheet._get_source() as stream:
        return pattern.findall(stream.read())


def _cells(sheet: Any) -> Iterator[Row]:
    """A cell that is merged over several rows gives its value to each of them."""
    starts: dict[int, dict[int, int]] = {}
    for letters, top, bottom in _search(sheet, _MERGED):
        position = column_index_from_string(letters.decode()) - 1
        starts.setdefault(int(top), {})[position] = int(bottom)
    sheet.reset_dimensions()
    spans: dict[int, tuple[int, str]] = {}
    for line, values in enumerate(sheet.iter_rows(values_only=True), 1):
        cells = dict(enumerate(map(as_text, values)))
        cells |= {position: text for position, (last, text) in spans.items() if line <= last}
        spans |= {x: (last, cells.get(x, "")) for x, last in starts.get(line, {}).items()}
        yield line, [cells.get(x, "") for x in range(max(cells, default=-1) + 1)]
