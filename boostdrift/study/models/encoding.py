"""Turning a table's rows into what a model takes, by rules learnt from training rows alone."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from boostdrift.data.table import MISSING_CODE, Column, Table
from boostdrift.support.archive import Array
from boostdrift.support.records import Record
from boostdrift.tasks.truth import Truth

GAP_LEVEL = "<missing>"
MOST_ONEHOT_LEVELS = 100
MILLISECONDS_A_DAY = 86_400_000


@dataclass(frozen=True)
class InputSupport:
    """What a model can take."""

    categories: str = "native"
    numeric_gaps: bool = True
    category_gaps: bool = True
    most_levels: int | None = None
    any_name: bool = False


@dataclass(frozen=True)
class Labelled:
    features: Any
    truth: Truth

    @property
    def target(self) -> Array:
        return self.truth.target

    @property
    def weights(self) -> Array | None:
        return self.truth.weights

    def take(self, positions: Array | slice) -> "Labelled":
        return Labelled(self.features.iloc[positions], self.truth.take(positions))

    def by_query(self) -> "Labelled":
        """The libraries need the rows of each query together."""
        queries = self.truth.queries
        return self if queries is None else self.take(queries.argsort(kind="stable"))

    @property
    def query_numbers(self) -> Array | None:
        queries = self.truth.queries
        return None if queries is None else np.unique(queries, return_inverse=True)[1]

    @property
    def query_weights(self) -> Array | None:
        """The mean weight of each query's rows."""
        numbers = self.query_numbers
        if numbers is None or self.weights is None:
            return None
        return np.asarray(np.bincount(numbers, self.weights) / np.bincount(numbers))


@dataclass(frozen=True)
class Input(Record):
    """One column as the model knows it. A level that training did not see counts as a gap."""

    name: str
    levels: list[Any] | None = None
    fill: float | None = None
    as_datetime: bool = False


@dataclass(frozen=True)
class Encoding(Record):
    inputs: list[Input]
    categories: str
    category_gaps: bool

    @classmethod
    def learn(
        cls,
        table: Table,
        train: Array,
        support: InputSupport,
        categories: str | None,
        dates: str = "days",
    ) -> "Encoding":
        categories = categories or support.categories
        most_levels = {"native": support.most_levels, "onehot": MOST_ONEHOT_LEVELS}.get(categories)
        names = [column.name for column in table.schema.columns]
        inputs = []
        for position, name in enumerate(names if support.any_name else _safe_names(names)):
            column = table.schema.columns[position]
            levels = column.levels
            if levels is not None:
                seen = _seen_codes(table.feature(position)[train], most_levels)
                fill = None if support.numeric_gaps else MISSING_CODE
                inputs.append(Input(name, [levels[code] for code in seen], fill))
            elif column.kind == "date" and dates == "datetime":
                inputs.append(Input(name, as_datetime=True))
            elif support.numeric_gaps:
                inputs.append(Input(name))
            else:
                values = table.feature(position)[train]
                known = values[~np.isnan(values)]
                inputs.append(Input(name, fill=float(np.median(known)) if len(known) else 0.0))
        return cls(inputs, categories, support.category_gaps)

    def features(self, table: Table, rows: Array) -> Any:
        import pandas as pd

        columns: dict[str, Any] = {}
        for position, column in enumerate(table.schema.columns):
            columns.update(
                self._encode(self.inputs[position], column, table.feature(position)[rows])
            )
        return pd.DataFrame(columns, copy=False)

    def labelled(self, table: Table, rows: Array) -> Labelled:
        return Labelled(self.features(table, rows), table.truth.take(rows))

    def owners(self) -> Array:
        """For each column that the model sees, the position of the table's column behind it."""
        spread = self.categories == "onehot"
        widths = [len(x.levels) if spread and x.levels is not None else 1 for x in self.inputs]
        return np.repeat(np.arange(len(widths)), widths)

    def by_column(self, values: Array) -> Array:
        """A value for each column that the model sees, summed by the table's columns."""
        return np.bincount(self.owners(), values, len(self.inputs))

    def _encode(self, known: Input, column: Column, values: Array) -> Iterator[tuple[str, Any]]:
        import pandas as pd

        if known.as_datetime:
            # A count of days holds a time to about a microsecond, so the rest is rounding.
            yield known.name, pd.to_datetime(np.round(values * MILLISECONDS_A_DAY), unit="ms")
            return
        if known.levels is None:
            filled = values if known.fill is None else np.nan_to_num(values, nan=known.fill)
            yield known.name, filled
            return
        if self.categories == "text":
            # pandas chooses the column's type, as it does when it reads a file.
            yield known.name, np.array([*map(str, column.levels or []), np.nan], object)[values]
            return
        code_of = {level: code for code, level in enumerate(known.levels)}
        recoded = [code_of.get(level, MISSING_CODE) for level in column.levels or []]
        codes = np.array([*recoded, MISSING_CODE])[values]
        gaps = codes == MISSING_CODE
        if self.categories == "onehot":
            for code in code_of.values():
                yield f"{known.name}={code}", (codes == code).astype(float)
        elif self.categories == "codes":
            yield known.name, np.where(gaps, known.fill or np.nan, codes)
        elif self.category_gaps and known.levels:
            yield known.name, pd.Categorical.from_codes(codes, known.levels)
        else:
            levels = list(dict.fromkeys([*map(str, known.levels), GAP_LEVEL]))
            codes = np.where(gaps, levels.index(GAP_LEVEL), codes)
            yield known.name, pd.Categorical.from_codes(codes, levels)


def _seen_codes(codes: Array, most: int | None) -> Array:
    counts = np.bincount(codes[codes != MISSING_CODE])
    commonest = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    return np.sort(commonest[:most])


def _safe_names(names: list[str]) -> list[str]:
    """Plain names stay, so that settings can refer to them; libraries reject the others."""
    taken, safe = set(names), []
    for position, name in enumerate(names):
        if not re.fullmatch(r"[A-Za-z0-9_.-]+", name):
            name = f"column_{position}"
            while name in taken:
                name += "_"
        safe.append(name)
    return safe
