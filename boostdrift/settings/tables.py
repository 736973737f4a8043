"""The settings of a user's own table."""

import io
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Annotated, Any, Literal

from boostdrift.settings.datasets import Dataset
from boostdrift.settings.names import folded
from boostdrift.settings.rules import Count, KeyProblem, Limits, Section

Role = Literal["number", "category", "boolean", "date", "ignore"]
TaskName = Literal["regression", "binary", "multiclass", "ranking"]
Mark = Literal[".", ","]
Year = Annotated[int, Limits(ge=1100, le=9999)]


@dataclass(frozen=True, kw_only=True)
class ColumnSpelling(Section):
    """How values are written. These settings can be given for a table or for one column."""

    decimal: Mark | None = None
    date_format: str | None = None
    # A year of two digits is the latest such year up to this one.
    latest_year: Year | None = None
    # This replaces the usual spellings of a gap. An empty cell is always one.
    missing: list[str | int | float] | None = None

    def __post_init__(self) -> None:
        if self.date_format is not None and "%y" not in self.date_format.lower():
            message = (
                f"must be a format with a year, such as %d/%m/%Y, got {self.date_format!r}. "
                "A time of day alone is read as a category."
            )
            raise KeyProblem("date_format", message)


COLUMN_SETTINGS = [part.name for part in fields(ColumnSpelling)]


@dataclass(frozen=True, kw_only=True)
class Spelling(ColumnSpelling):
    """How a file is laid out and writes its values. A saved model keeps this for new rows."""

    # A model that was saved without this setting was trained by Python's rule, which this states.
    latest_year: Year | None = 2068
    per_column: dict[str, ColumnSpelling] = field(default_factory=dict)
    encoding: str = "utf-8"
    sheet: str | None = None
    separator: str | None = None
    header_row: Count | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        try:
            io.TextIOWrapper(io.BytesIO(), self.encoding)
        except (LookupError, ValueError):
            message = f"unknown encoding {self.encoding!r}. Try cp1252 or utf-16."
            raise KeyProblem("encoding", message) from None
        if self.separator is not None and (len(self.separator) != 1 or self.separator in '"\r\n'):
            message = f'must be one character, such as ";" or "\\t", got {self.separator!r}'
            raise KeyProblem("separator", message)

    def for_column(self, name: str) -> "Spelling":
        own = self.per_column.get(name) or self._by_folded_name.get(folded(name))
        given = {key: x for key in COLUMN_SETTINGS if (x := getattr(own, key, None)) is not None}
        return replace(self, **given) if given else self

    def overridden(self, **given: Any) -> "Spelling":
        """With settings for a file that was saved in another way. They hold for every column."""
        cleared: dict[str, Any] = {key: None for key in given if key in COLUMN_SETTINGS}
        per_column = {name: replace(own, **cleared) for name, own in self.per_column.items()}
        return replace(self, **{"per_column": per_column, **given})

    @cached_property
    def _by_folded_name(self) -> dict[str, ColumnSpelling]:
        return {folded(name): own for name, own in self.per_column.items()}


@dataclass(frozen=True, kw_only=True)
class UserTable(Dataset, Spelling):
    file: str
    target: str
    task: TaskName | None = None
    weight: str | None = None
    drop_missing_target: bool = False
    latest_year: Year | None = None
    columns: dict[str, Role] = field(default_factory=dict)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.task == "ranking" and self.split.method != "grouped":
            message = "ranking needs the queries' column, in `split: {method: grouped, column: X}`"
            raise KeyProblem("task", message)

    def as_spelling(self) -> Spelling:
        return Spelling(**{part.name: getattr(self, part.name) for part in fields(Spelling)})

    @property
    def spelling(self) -> Spelling:
        """What a saved model keeps. In new rows, its columns' names show where the header is."""
        return replace(self.as_spelling(), separator=None, header_row=None)
