"""What a pickle holds beside its models, as lines of text that no release words differently."""

from __future__ import annotations

import datetime
import enum
import numbers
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


def value_lines(value: Any, top: str, place: str = "", depth: int = 0) -> Iterator[str]:
    """Such as "['threshold'] = 0.25". `top` is the folder in which the team's own modules lie.

    A library's objects are left out, since their attributes change from release to release.
    """
    if (text := _scalar_text(value)) is not None:
        yield f"{place or 'value'} = {text}"
    elif depth <= DEEPEST:
        for step, part in _parts(value, top):
            yield from value_lines(part, top, place + step, depth + 1)


def _parts(value: Any, top: str) -> list[tuple[str, Any]]:
    if isinstance(value, (set, frozenset)):
        value = sorted(value, key=lambda item: str(_scalar_text(item)))
    if is_frame(value):
        columns = [(f"[{name!r}]", as_array(pandas_numbers(x))) for name, x in named_columns(value)]
        return [*_labels(value), *columns]
    is_array = package(value) in DATA_PACKAGES and length(value) is not None
    if is_array or isinstance(value, (list, tuple, dict)):
        if is_sparse(value) or len(value) > MOST_ITEMS or getattr(value, "size", 0) > MOST_ITEMS:
            return [*_labels(value), (" checksum", checksum(_in_order(value)))]
        return [*_labels(value), *parts_of(list(as_array(value)) if is_array else _by_key(value))]
    if all(_is_plain_class(base, top) for base in type(value).__mro__):
        return [(step, part) for step, part in parts_of(value) if not step.startswith("._")]
    return []


def _labels(value: Any) -> list[tuple[str, Any]]:
    """A pandas index, unless it is whole numbers, which only say where the rows came from."""
    has_index = derives_from(value, "pandas", "DataFrame", "Series")
    return [(".index", value.index)] if has_index and value.index.dtype.kind not in "iu" else []


def _by_key(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    return dict(sorted(value.items(), key=lambda item: str(item[0])))


def _in_order(value: Any) -> Any:
    return list(_by_key(value).items()) if isinstance(value, dict) else value


def _scalar_text(value: Any) -> str | None:
    if package(value) == "numpy" and getattr(value, "shape", None) == ():
        # In nanoseconds, a time would become a whole number.
        is_time = value.dtype.kind in "mM"
        value = (value.astype(f"{value.dtype.kind}8[us]") if is_time else value).item()
    if is_gap(value):
        return "None"
    if isinstance(value, enum.Enum):
        return value.name
    if isinstance(value, str):
        return repr(str(value))
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    is_printable = isinstance(value, (numbers.Number, datetime.date, datetime.timedelta))
    return str(value) if is_printable or package(value) in PRINTABLE else None


def _is_plain_class(cls: type, top: str) -> bool:
    name = str(cls.__module__)
    if name == "__main__" or f"{name}.".startswith(tuple(f"{base}." for base in PLAIN_BASES)):
        return True
    file = getattr(sys.modules.get(name), "__file__", None) or ""
    return file.startswith(top + os.sep) and "site-packages" not in file
