"""What every kind of input offers: named columns, and a way to point at a row."""

import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Sequence

from boostdrift.data.files.cells import Cells
from boostdrift.settings.names import folded
from boostdrift.settings.tables import Mark, Spelling
from boostdrift.support.archive import Array
from boostdrift.support.errors import UserError, nearest

MOST_ROWS = 50_000_000
MOST_COLUMNS = 20_000
MOST_CELLS = 1_000_000_000


class Source(ABC):
    # The number by which a user finds each row, and what that number counts.
    lines: Sequence[int]
    unit = "row"
    # The rows that are read, where some are left out.
    kept: Array | None = None

    def __init__(self, label: str, header: list[str], spelling: Spelling) -> None:
        self.label, self.spelling = label, spelling
        # The decimal marks that the columns read so far have proved.
        self.marks: set[Mark] = set()
        given = [unicodedata.normalize("NFC", name).strip() for name in header]
        # This is pandas' name for such a column, so that a file and its DataFrame agree.
        self.names = [name or f"Unnamed: {position}" for position, name in enumerate(given)]
        self._positions: dict[str, list[int]] = {}
        for position, name in enumerate(self.names):
            self._positions.setdefault(folded(name), []).append(position)

    @abstractmethod
    def cells(self, position: int, as_text: bool) -> Cells | str:
        """A column as floats, as its distinct texts, or as one text with a line for each cell."""

    def check_size(self, rows: int) -> None:
        if (columns := len(self.names)) > MOST_COLUMNS:
            raise UserError(f"{self.label} has {columns:,} columns; the limit is {MOST_COLUMNS:,}.")
        if rows > MOST_ROWS or rows * columns > MOST_CELLS:
            raise UserError(
                f"{self.label} is above the limit of {MOST_ROWS:,} rows or {MOST_CELLS:,} cells. "
                "Use a sample of its rows."
            )

    def find(self, name: str, purpose: str) -> int:
        """Case and padding count only where they tell two columns apart."""
        found = self._positions.get(folded(name), [])
        found = [position for position in found if self.names[position] == name] or found
        if not found:
            hint = nearest(name, self.names)
            raise UserError(f"{self.label} has no column {name!r} ({purpose}). {hint}")
        if len(found) > 1:
            raise UserError(
                f"{self.label} has the duplicate header {name!r}, in columns {found[0] + 1} and "
                f"{found[1] + 1}. Rename one."
            )
        return found[0]

    def error(self, row: int, message: str, column: str | None = None) -> UserError:
        line = self.lines[row if self.kept is None else self.kept[row]]
        where = f", column {column!r}" if column else ""
        return UserError(f"{self.label}, {self.unit} {line}{where}: {message}")
