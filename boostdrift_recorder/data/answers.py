"""What a model told one side, in a form that the other side can give back in its own types."""

from __future__ import annotations

import copy
import numbers
from typing import Any

from boostdrift_recorder.data.tables import derives_from

SCALARS = (bool, int, float, str, type(None))
# The form of anything else, such as a fitted tree.
OTHER = ("other",)


class Mismatch(Exception):
    """The old answer cannot stand in for the new one."""


def plain(value: Any) -> tuple[Any, ...]:
    """A kind and its content, made of built-in types alone, which any release can unpickle."""
    if derives_from(value, "numpy", "generic"):
        value = value.item()
    if isinstance(value, SCALARS):
        return "scalar", value
    if isinstance(value, dict) and all(type(key) in SCALARS for key in value):
        return "mapping", {key: plain(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return "sequence", [plain(item) for item in value]
    if derives_from(value, "pandas", "DataFrame"):
        return "mapping", {str(name): plain(column) for name, column in value.items()}
    if derives_from(value, "pandas", "Series"):
        return plain(value.to_numpy())
    if not derives_from(value, "numpy", "ndarray") or value.dtype.names:
        return OTHER
    if value.dtype.hasobject or derives_from(value, "numpy", "MaskedArray"):
        items = [plain(item) for item in value.ravel().tolist()]
        return OTHER if OTHER in items else ("objects", items, value.shape)
    return "array", value.tobytes(), value.shape, value.dtype.str


def like(new: Any, old: tuple[Any, ...]) -> Any:
    """The old values in the types and containers of `new`. What has no plain form stays new."""
    kind = old[0]
    if old == OTHER:
        return new
    if kind == "scalar":
        return _scalar_like(new, old[1])
    if kind == "mapping" and derives_from(new, "pandas", "DataFrame"):
        columns = like({str(name): column.to_numpy() for name, column in new.items()}, old)
        frame = type(new)(dict(zip(new.columns, columns.values())))
        return frame.set_index(new.index) if len(frame) == len(new) else frame
    if kind == "mapping" and isinstance(new, dict):
        return _mapping_like(new, old[1])
    if kind == "sequence" and isinstance(new, (list, tuple)):
        return _sequence_like(new, old[1])
    if kind in ("array", "objects") and derives_from(new, "pandas", "Series"):
        values = like(new.to_numpy(), old)
        return type(new)(values, new.index if len(values) == len(new) else None, name=new.name)
    if kind in ("array", "objects") and derives_from(new, "numpy", "ndarray"):
        return _array_like(new, rebuilt(old))
    raise Mismatch


def rebuilt(old: tuple[Any, ...]) -> Any:
    """The old answer in the usual types, for where the new side has none to go by."""
    import numpy as np

    kind = old[0]
    if kind == "scalar":
        return old[1]
    if kind == "mapping":
        return {key: rebuilt(item) for key, item in old[1].items()}
    if kind == "sequence":
        return [rebuilt(item) for item in old[1]]
    if kind == "array":
        return np.frombuffer(old[1], old[3]).reshape(old[2]).copy()
    if kind == "objects":
        array = np.empty(len(old[1]), object)
        for position, item in enumerate(old[1]):
            array[position] = rebuilt(item)
        return array.reshape(old[2])
    raise Mismatch


def _scalar_like(new: Any, old: Any) -> Any:
    if not (isinstance(new, numbers.Real) and isinstance(old, numbers.Real)):
        return old
    if new != new and old == old:
        raise Mismatch
    # A winning setting may be a whole number on one side and a share on the other.
    is_same_kind = isinstance(new, numbers.Integral) == isinstance(old, int)
    return type(new)(old) if is_same_kind and not isinstance(new, bool) else old  # type: ignore[call-arg]


def _mapping_like(new: dict[Any, Any], old: dict[Any, Any]) -> dict[Any, Any]:
    result = copy.copy(new)
    if all(item[0] == "scalar" for item in old.values()) and new.keys() != old.keys():
        # The keys are a part of the answer, as are the columns that a booster has used.
        result.clear()
        result.update({key: rebuilt(item) for key, item in old.items()})
    elif new.keys().isdisjoint(old) and len(new) == len(old):
        # A release may rename every key, as LightGBM 4 did in the result of `cv`.
        result.update({key: like(new[key], item) for key, item in zip(new, old.values())})
    else:
        result.update({key: like(new[key], old[key]) for key in new if key in old})
    return result


def _sequence_like(new: Any, old: list[Any]) -> Any:
    items = []
    for position, item in enumerate(old):
        # The sides may have had more rounds or fewer.
        items.append(like(new[min(position, len(new) - 1)], item) if new else rebuilt(item))
    return tuple(items) if isinstance(new, tuple) else items


def _array_like(new: Any, old: Any) -> Any:
    import numpy as np

    if derives_from(new, "numpy", "MaskedArray"):
        return np.ma.masked_array(old, [item is None for item in old])
    are_numbers = [array.dtype.kind in "fiub" for array in (new, old)]
    if new.ndim != old.ndim or new.shape[1:] != old.shape[1:]:
        raise Mismatch
    if not any(are_numbers) or object in (new.dtype, old.dtype):
        return old.astype(object) if new.dtype == object else old
    if not all(are_numbers) or (np.isfinite(old).all() and not np.isfinite(new).all()):
        raise Mismatch
    return old.astype(new.dtype)
