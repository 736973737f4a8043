"""A column of text, held as its distinct values so that each is interpreted once."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import count
from math import isnan

import numpy as np

from boostdrift.support.archive import Array

# A number that was stored as a number is written with this decimal mark. No convention takes it
# for a thousands separator, so the number stays exact in a column that also holds text.
STORED_POINT = "\N{ARABIC DECIMAL SEPARATOR}"
# Stops with a message at the first row that holds one of the texts, if there are any.
Refuse = Callable[[Iterable[str], str], None]


def without_zero_fraction(text: str) -> str:
    """One gap is enough for pandas to write a column's 1 as 1.0."""
    return whole[1] if (whole := re.fullmatch(r"(-?\d+)\.0+", text)) else text


def as_text(value: object) -> str:
    """A cell that was stored with a type, as a workbook or a DataFrame does."""
    if isinstance(value, float):
        return without_zero_fraction(str(value)).replace(".", STORED_POINT)
    return "" if value is None else str(value)


@dataclass(frozen=True)
class Words:
    texts: list[str]
    # Each row's position in `texts`, or -1 for a gap.
    codes: Array

    @classmethod
    def of(cls, cells: Sequence[str]) -> "Words":
        code_of: dict[str, int] = defaultdict(count().__next__)
        codes = np.fromiter(map(code_of.__getitem__, cells), "<i4", len(cells))
        return cls(list(code_of), codes)

    @classmethod
    def of_numbers(cls, values: Array) -> "Words":
        distinct, codes = np.unique(values, return_inverse=True)
        return cls(["" if isnan(x) else as_text(x) for x in distinct.tolist()], codes).respelt(str)

    def __getitem__(self, rows: Array) -> "Words":
        used, codes = np.unique(self.codes[rows], return_inverse=True)
        return Words([self.texts[x] if x >= 0 else "" for x in used], codes).respelt(str)

    @property
    def counts(self) -> Array:
        return np.bincount(self.codes + 1, minlength=len(self.texts) + 1)[1:]

    def respelt(self, spell: Callable[[str], str]) -> "Words":
        """Merges the texts that become equal. Those that become empty are gaps."""
        code_of = {"": -1}
        codes = [code_of.setdefault(spell(text), len(code_of) - 1) for text in self.texts]
        return Words(list(code_of)[1:], self.spread(codes, -1))

    def without(self, gaps: set[str]) -> "Words":
        return self.respelt(lambda text: "" if text in gaps else text) if gaps else self

    def spread(self, values: Iterable[float | None], gap: float = np.nan) -> Array:
        """Each row's value, given each text's. They are codes if `gap` is -1, or else floats."""
        return np.array([*values, gap], "<i4" if gap == -1 else "<f8")[self.codes]


Cells = Array | Words
