"""The settings of a user's own table."""

import io
from dataclasses import dataclass, field, fields
from typing import Literal

from boostdrift.settings.datasets import Dataset
from boostdrift.settings.rules import KeyProblem, Section

Role = Literal["number", "category", "boolean", "date", "ignore"]


@dataclass(frozen=True, kw_only=True)
class Spelling(Section):
    """How a file writes its values. A saved model keeps this, to read new rows alike."""

    encoding: str = "utf-8"
    decimal: Literal[".", ","] | None = None
    date_format: str | None = None
    # Replaces the usual spellings of a gap. An empty cell is always one.
    missing: list[str | int | float] | None = None

    def __post_init__(self) -> None:
        try:
            io.TextIOWrapper(io.BytesIO(), self.encoding)
        except LookupError:
            message = f"unknown encoding {self.encoding!r}. Try cp1252 or utf-16."
            raise KeyProblem("encoding", message) from None
        if self.date_format is not None and "%y" not in self.date_format.lower():
            message = f"must be a format with a year, such as %d/%m/%Y, got {self.date_format!r}"
            raise KeyProblem("date_format", message)


@dataclass(frozen=True, kw_only=True)
class UserTable(Dataset, Spelling):
    file: str
    target: str
    task: Literal["regression", "binary", "multiclass", "ranking"] | None = None
    weight: str | None = None
    columns: dict[str, Role] = field(default_factory=dict)

    @property
    def spelling(self) -> Spelling:
        return Spelling(**{part.name: getattr(self, part.name) for part in fields(Spelling)})
