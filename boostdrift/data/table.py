"""A table in a form that reads the same under every release of pandas."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np

from boostdrift.support import archive
from boostdrift.support.archive import Array
from boostdrift.support.files import replacing
from boostdrift.support.records import ONLY_IF_SET, Record
from boostdrift.tasks.kinds import Classification, Ranking, Regression, Task
from boostdrift.tasks.truth import Truth

Kind = Literal["number", "category", "boolean", "date"]
MISSING_CODE = -1
EVERY_ROW = slice(None)


@dataclass(frozen=True)
class Column(Record):
    """A feature. Categories are int32 codes into `levels`; the rest are float64, NaN for gaps.

    Booleans are 0 and 1, and dates are days since 1970-01-01.
    """

    name: str
    kind: Kind = "number"
    levels: list[Any] | None = None
    # The column has gaps beside a level such as NA, so that a gap in a DataFrame could be either.
    has_gaps_and_na: bool = field(default=False, metadata=ONLY_IF_SET)


@dataclass(frozen=True)
class Schema(Record):
    columns: list[Column]
    target: str
    classes: list[Any] | None = None
    # The target is a relevance, and the table's keys are the queries.
    ranking: bool = field(default=False, metadata=ONLY_IF_SET)

    @property
    def task(self) -> Task:
        if self.classes is not None:
            return Classification(len(self.classes))
        return Ranking() if self.ranking else Regression()


class Table:
    def __init__(self, schema: Schema, arrays: Mapping[str, Array]) -> None:
        self.schema = schema
        self._arrays = arrays

    @classmethod
    def of(
        cls,
        schema: Schema,
        features: list[Array],
        target: Array,
        weights: Array | None = None,
        keys: Array | None = None,
    ) -> "Table":
        """`target` holds positions in `schema.classes`, if there are any.

        `keys` holds each row's group or time, for the split that needs it.
        """
        arrays = {
            f"feature{position}": np.asarray(values, "<f8" if column.levels is None else "<i4")
            for position, (column, values) in enumerate(zip(schema.columns, features, strict=True))
        }
        arrays["target"] = np.asarray(target, "<f8" if schema.classes is None else "<i4")
        for name, values in (("weights", weights), ("keys", keys)):
            if values is not None:
                arrays[name] = np.asarray(values, "<f8")
        return cls(schema, arrays)

    @classmethod
    def load(cls, path: Path) -> "Table":
        """Columns stay on disk until they are asked for."""
        arrays = np.load(path, allow_pickle=False)
        schema, digest = archive.loads(arrays["header"].tobytes())
        table = cls(schema, arrays)
        table.digest = digest
        return table

    def save(self, path: Path) -> None:
        header = np.frombuffer(archive.dumps([self.schema, self.digest]), np.uint8)
        arrays: dict[str, Any] = {**self._arrays, "header": header}
        with replacing(path) as stream:
            np.savez(stream, **arrays)

    def feature(self, position: int) -> Array:
        return self._arrays[f"feature{position}"]

    @cached_property
    def target(self) -> Array:
        return self._arrays["target"]

    @cached_property
    def weights(self) -> Array | None:
        return self._arrays.get("weights")

    @cached_property
    def keys(self) -> Array | None:
        return self._arrays.get("keys")

    @cached_property
    def truth(self) -> Truth:
        return Truth(self.target, self.weights, self.keys if self.schema.ranking else None)

    @cached_property
    def digest(self) -> str:
        return archive.digest([self.schema, dict(self._arrays)])

    def __len__(self) -> int:
        return len(self.target)

    def with_noise(self, noise: Array) -> "Table":
        added = [Column(f"noise_{number}") for number in range(1, noise.shape[1] + 1)]
        features = [self.feature(position) for position in range(len(self.schema.columns))]
        schema = replace(self.schema, columns=self.schema.columns + added)
        return Table.of(schema, [*features, *noise.T], self.target, self.weights, self.keys)
