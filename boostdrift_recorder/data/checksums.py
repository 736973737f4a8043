"""One number for many values. Unlike a hash, it hardly moves when they are rounded differently."""

from __future__ import annotations

from typing import Any

from boostdrift_recorder.data.hashes import cell_hashes, pandas_numbers
from boostdrift_recorder.data.tables import as_array, is_frame, is_sparse, length, named_columns

# The multiples of this number spread evenly between 0 and 1, and so give each cell its own weight.
GOLDEN_RATIO = 1.618033988749895


def checksum(values: Any) -> float:
    import numpy as np

    if isinstance(values, dict):
        values = list(values.values())
    elif is_frame(values):
        values = [column for _, column in named_columns(values)]
    if isinstance(values, (list, tuple)) and any(map(_has_parts, values)):
        values = [checksum(part) for part in values]
    if is_sparse(values):
        # Mixing the columns keeps a wide matrix small.
        values = values @ np.cos(np.arange(values.shape[1]))
    numbers = _numbers(values)
    weights = np.arange(1, len(numbers) + 1) * GOLDEN_RATIO % 1
    known = np.isfinite(numbers)
    # The sizes are added so that the sum is never near zero, where rounding would dominate it.
    total = (weights[known] * numbers[known]).sum() + 2 * np.abs(numbers[known]).sum()
    return float(total + weights[~known].sum())


def _has_parts(value: Any) -> bool:
    return isinstance(value, dict) or length(value) is not None


def _numbers(values: Any) -> Any:
    import numpy as np

    array = np.ravel(as_array(pandas_numbers(values)))
    if array.dtype.kind in "biuf":
        return array.astype(np.float64)
    return cell_hashes(array) / 2.0**64
