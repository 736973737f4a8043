"""Telling the header from the titles above it, by the names that the settings expect."""

import re
from collections.abc import Collection, Iterator
from statistics import median, mode
from typing import NamedTuple

from boostdrift.data.files.cells import STORED_POINT
from boostdrift.settings.names import folded

MOST_TITLE_ROWS = 30
SAMPLE_LINES = 100
# A row's cells, after the number of the line on which it starts.
Row = tuple[int, list[str]]
_NUMBER = re.compile(rf"\s*[-+]?[\d.,{STORED_POINT}]*\d\s*").fullmatch
# pandas names the columns of an array 0, 1, 2 and so on.
_NUMBERED = (["0", "1"], ["0", "1", "2"], ["", "0", "1"])


class Header(NamedTuple):
    """Of two candidates, the one that compares as greater is the likelier header."""

    # How many of the expected names it holds.
    matches: int
    # It is about as wide and as filled as the rows of data, which a title is not.
    is_full: bool
    holds_names: bool
    # Its filled cells and its words, whether numbers follow it, and how early it stands.
    tiebreak: tuple[int, ...]
    line: int
    names: list[str]

    @property
    def likelihood(self) -> tuple[int, bool, bool, tuple[int, ...]]:
        return self.matches, self.is_full, self.holds_names, self.tiebreak


def candidates(sample: list[Row], expected: Collection[str], given: int | None) -> Iterator[Header]:
    """The rows that could be the header. A `given` line is the only one."""
    rows = [(line, cells) for line, cells in sample if any(map(str.strip, cells))]
    wanted = set(map(folded, expected))
    width = mode([len(cells) for _, cells in reversed(rows)] or [0])
    filled = [sum(map(bool, map(str.strip, cells))) for _, cells in rows]
    numbers = [sum(map(bool, map(_NUMBER, cells))) for _, cells in rows] + [0]
    words = [count - numeric for count, numeric in zip(filled, numbers, strict=False)]
    in_table = False

    def recurs(position: int, cell: str) -> bool:
        return sum(cell in row[position : position + 1] for _, row in rows) > 2

    for index, (line, cells) in enumerate(rows):
        if (line != given) if given else (index >= MOST_TITLE_ROWS):
            continue
        # A number inside the table is a value, and so is a text that recurs down its column.
        named = (x for at, x in enumerate(cells) if folded(x) in wanted and not recurs(at, x))
        matches = len({cell for cell in named if not (in_table and _NUMBER(cell))})
        is_full = len(cells) >= width > 1 and 2 * filled[index] > median(filled)
        in_table |= is_full
        is_named = given or matches or cells[:3] in _NUMBERED
        has_values = numbers[index] > 0 or all(recurs(at, x) for at, x in enumerate(cells))
        is_data = not is_named and has_values and words[index] <= median(words)
        detail = (filled[index], words[index], numbers[index + 1] > 0) if matches else ()
        last = max(at for at, cell in enumerate(cells) if cell.strip())
        names = cells[: max(width, last + 1)]
        yield Header(matches, is_full, not is_data, (*detail, -line), line, names)
