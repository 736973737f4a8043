"""What a pickle holds beside its models, as lines of text that no release words differently."""

from __future__ import annotations

import datetime
import enum
import math
import os
import sys
from typing import Any, Iterator

from boostdrift_recorder.data.checksums import checksum
from boostdrift_recorder.data.hashes import is_gap, pandas_numbers
from boostdrift_recorder.data.tables import (
    as_array,
    derives_from,
    is_frame,
    is_sparse,
    length,
    named_columns,
    package,
)
from boostdrift_recorder.models.saved import DATA_PACKAGES, DEEPEST, parts_of

# Anything longer is given by its checksum.
MOST_ITEMS = 200
# The objects of these packages print the same in every release.
PRINTABLE = ("datetime", "decimal", "fractions", "pathlib", "uuid")
# A class may derive from these, and still hold nothing but what the team put in it.
PLAIN_BASES = ("builtins", "abc", "typing", "types", "argparse", "sklearn.base", "sklearn.utils")


def value_lines(value: Any, top: str, place: str = "") -> list[str]:
    """Such as "['threshold'] = 0.25". `top` is the folder in which the team's own modules lie.

    A library's objects are left out, since their attributes change from release to release.
    """
    return [f"{name or 'value'} = {x}" for name, x in _scalars(value, top, place, DEEPEST)]


def _scalars(value: Any, top: str, place: str, levels: int) -> Iterator[tuple[str, float | str]]:
    if (scalar := _as_scalar(value)) is not None:
        yield place, scalar
        return
    if _is_empty(value):
        yield place, "[]"
        return
    parts = _parts(value, top) if levels >= 0 else []
    found = [x for step, part in parts for x in _scalars(part, top, place + step, levels - 1)]
    if len(parts) <= MOST_ITEMS:
        yield from found
    else:
        texts = [name + x if isinstance(x, str) else name for name, x in found]
        figures = [x for _, x in found if not isinstance(x, str)]
        yield f"{place} checksum of texts", checksum(texts)
        yield f"{place} checksum of numbers", checksum(figures)


def _is_empty(value: Any) -> bool:
    if type(value) in (list, tuple, dict, set):
        return not value
    return package(value) in DATA_PACKAGES and length(value) == 0


def _parts(value: Any, top: str) -> list[tuple[str, Any]]:
    if is_frame(value):
        columns = [(f"[{name!r}]", as_array(pandas_numbers(x))) for name, x in named_columns(value)]
        return [*_labels(value), *columns]
    if package(value) in DATA_PACKAGES and length(value) is not None:
        if is_sparse(value) or math.prod(value.shape) > MOST_ITEMS:
            return [*_labels(value), (" checksum", checksum(value))]
        return [*_labels(value), *parts_of(list(as_array(value)))]
    if isinstance(value, (set, frozenset)):
        return list(parts_of(sorted(value, key=lambda item: str(item))))
    if isinstance(value, dict):
        return sorted(parts_of(value), key=lambda part: part[0])
    if isinstance(value, (list, tuple)) or all(
        _is_plain_class(x, top) for x in type(value).__mro__
    ):
        return [(step, part) for step, part in parts_of(value) if not step.startswith("._")]
    return []


def _labels(value: Any) -> list[tuple[str, Any]]:
    """A pandas index, unless it is whole numbers, which only say where the rows came from."""
    has_index = derives_from(value, "pandas", "DataFrame", "Series")
    return [(".index", value.index)] if has_index and value.index.dtype.kind not in "iu" else []


def _as_scalar(value: Any) -> float | str | None:
    """A number, or the text of any other single value. None for a value that has parts."""
    if derives_from(value, "numpy", "generic", "ndarray") and value.shape == ():
        # In nanoseconds, a time would become a whole number.
        is_time = value.dtype.kind in "mM"
        value = (value.astype(f"{value.dtype.kind}8[us]") if is_time else value).item()
    if is_gap(value):
        return "None"
    if isinstance(value, enum.Enum):
        return value.name
    if isinstance(value, str):
        return repr(str(value))
    if isinstance(value, (int, float)):
        return int(value) if isinstance(value, float) and value.is_integer() else value
    is_time = isinstance(value, (datetime.date, datetime.timedelta))
    return str(value) if is_time or package(value) in PRINTABLE else None


def _is_plain_class(cls: type, top: str) -> bool:
    name = str(cls.__module__)
    if name == "__main__" or f"{name}.".startswith(tuple(f"{base}." for base in PLAIN_BASES)):
        return True
    file = getattr(sys.modules.get(name), "__file__", None) or ""
    return file.startswith(top + os.sep) and "site-packages" not in file
