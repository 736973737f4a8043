"""Rows of cells under a header, as text files and workbooks hold them."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice

from boostdrift.data.files.cells import STORED_POINT
from boostdrift.data.files.header import Header, Row
from boostdrift.data.files.source import Source
from boostdrift.settings.tables import Spelling
from boostdrift.support.errors import UserError
from boostdrift.support.progress import say

BATCH_CELLS = 20_000


class Grid(Source):
    """Each column is kept as text with a line for each cell, which takes little memory."""

    def __init__(
        self, label: str, header: Header | None, rows: Iterable[Row], spelling: Spelling
    ) -> None:
        if header is None:
            raise UserError(f"{label} is empty{' at `header_row`' if spelling.header_row else ''}.")
        if not header.holds_names:
            raise UserError(
                f"{label}: the header is missing, since line {header.line} holds values. Add a "
                "first line that names the columns or, if these are names, set `header_row`."
            )
        names = [name.replace(STORED_POINT, ".") for name in header.names]
        super().__init__(label, names, replace(spelling, header_row=header.line))
        self.unit = "line" if spelling.sheet is None else "row"
        self._parts: list[list[str]] = [[] for _ in names]
        self.lines: list[int] = []
        body = self._body(rows)
        while batch := list(islice(body, max(BATCH_CELLS // len(names), 50))):
            self.check_size(len(self.lines))
            for parts, cells in zip(self._parts, zip(*batch, strict=False), strict=False):
                if (text := "\n".join(cells)).count("\n") >= len(cells):
                    text = "\n".join(cell.replace("\n", " ") for cell in cells)
                parts.append(text)
        if not self.lines:
            raise UserError(f"{label} has a header but no rows.")
        if header.line > 1:
            say(f"notice: {label}: skipped {header.line - 1} line(s) above the header")

    def cells(self, position: int, as_text: bool) -> str:
        return "\n".join(self._parts[position])

    def _body(self, rows: Iterable[Row]) -> Iterator[list[str]]:
        width, blanks = len(self.names), 0
        for line, cells in rows:
            if len(cells) != width or not cells[0].strip():
                if not any(map(str.strip, cells)):
                    blanks += 1
                    continue
                self._fit_to_header(line, cells)
            self.lines.append(line)
            yield cells
        if blanks:
            say(f"notice: {self.label}: dropped {blanks} blank row(s)")

    def _fit_to_header(self, line: int, cells: list[str]) -> None:
        width = len(self.names)
        if self.unit == "row":
            cells += [""] * (width - len(cells))
        if len(cells) < width or any(map(str.strip, cells[width:])):
            raise UserError(
                f"{self.label}, {self.unit} {line}: {len(cells)} field(s) where the header has "
                f"{width}. Mend or remove it; in text, a value with a separator needs quotes."
            )
