"""Which training row of the new side is which of the old, where their order or values differ."""

from typing import Any, Protocol

import numpy as np

from boostdrift.commands.recording.models import Column, Inputs, PredictCall
from boostdrift.support.archive import Array
from boostdrift_recorder.data.hashes import mixed

# Where some columns changed, those left must tell at least this share of the rows apart.
DISTINCT_SHARE = 0.9
# A target that changes from row to row this often does not have its order by chance.
TARGET_CHANGES = 30

# A number for each row of the old side and of the new, if there is anything to make it from.
Keys = tuple[Array | None, Array | None]


class Fitted(Protocol):
    @property
    def inputs(self) -> Inputs: ...
    @property
    def classes(self) -> list[Any] | None: ...
    @property
    def target(self) -> Array | None: ...
    @property
    def weights(self) -> Array | None: ...
    @property
    def queries(self) -> Array | None: ...
    @property
    def calls(self) -> list[PredictCall]: ...


def pair_rows(old: Fitted, new: Fitted) -> Array | None:
    """Each old row's position on the new side, or None unless both sides hold the same rows."""
    before, after = old.inputs, new.inputs
    if before.rows != after.rows or not before.rows:
        return None
    shared, positions = shared_columns(before, after), np.arange(before.rows)
    in_place = [a.name for a, b in shared if a.digest == b.digest]
    kept = [a.name for a, b in shared if a.unordered_digest == b.unordered_digest]
    targets = target_keys(old.target), target_keys(new.target)
    is_whole = len(kept) == len(before.columns) == len(after.columns)
    if is_whole and in_place == kept and are_equal(*targets):
        return positions
    # The rows may only be in another order. The second try leaves out the target, which may differ.
    with_and_without = targets, (None, None)
    for extra in with_and_without if is_whole else ():
        pairs = _match(*_joined((before.row_hashes, after.row_hashes), extra))
        if pairs is not None and before.row_hashes is not None and after.row_hashes is not None:
            return pairs
    # Some columns changed, so the rest must show that the rows stayed in place, or where they went.
    unmoved = _joined(_cells(before, after, in_place), targets)[0] if are_equal(*targets) else None
    if _tells_apart(unmoved):
        return positions
    cells, labels = _cells(before, after, kept), (before.labels, after.labels)
    has_labels = labels[0] is not None and labels[1] is not None
    for extra in with_and_without:
        for old_keys, new_keys in (
            _joined(cells, extra),
            _joined(cells, extra, labels) if has_labels else (None, None),
        ):
            if _tells_apart(old_keys) and (pairs := _match(old_keys, new_keys)) is not None:
                return pairs
    return positions if _is_irregular(unmoved) and (not has_labels or are_equal(*labels)) else None


def shared_rows(
    old: Inputs, new: Inputs, rows: tuple[Array, Array], targets: tuple[Array, Array]
) -> tuple[Array, Array]:
    """Where the rows that both sides have stand in `rows`, which are positions in each table.

    The whole row, the index and each column are tried as a row's name. A name counts only if all
    the rows that it pairs have equal targets, and the one that pairs the most rows is used.
    """
    before, after = old.keys, new.keys
    names = [(old.row_hashes, new.row_hashes), (old.labels, new.labels)]
    names += [(before[column], after[column]) for column in before if column in after]
    keys = [(a[rows[0]], b[rows[1]]) for a, b in names if a is not None and b is not None]
    best = np.arange(0), np.arange(0)
    for old_keys, new_keys in keys:
        at_old, at_new = single_matches(old_keys, new_keys)
        if len(at_old) > len(best[0]) and are_close(targets[0][at_old], targets[1][at_new]):
            best = at_old, at_new
    if keys:
        # Rows that are equal in every cell and in their target can stand for each other.
        whole = _joined(keys[0], (target_keys(targets[0]), target_keys(targets[1])))
        assert whole[0] is not None and whole[1] is not None
        alike = single_matches(numbered(whole[0]), numbered(whole[1]))
        best = max(best, alike, key=lambda found: len(found[0]))
    return best


def single_matches(first: Array, second: Array) -> tuple[Array, Array]:
    """The positions of the values that each array has exactly once, in the order of the first."""
    singles = []
    for values in (first, second):
        distinct, positions, counts = np.unique(values, return_index=True, return_counts=True)
        singles.append((distinct[counts == 1], positions[counts == 1]))
    (values, in_first), (others, in_second) = singles
    _, mine, theirs = np.intersect1d(values, others, assume_unique=True, return_indices=True)
    order = np.argsort(in_first[mine])
    return in_first[mine][order], in_second[theirs][order]


def numbered(keys: Array) -> Array:
    """Keys that tell the first, second and later copies of a key apart."""
    order = np.argsort(keys, kind="stable")
    copies = np.empty(len(keys), np.uint64)
    copies[order] = np.arange(len(keys)) - np.searchsorted(keys[order], keys[order])
    return np.asarray(mixed(keys.astype(np.uint64)) + copies)


def are_close(first: Array, second: Array) -> bool:
    """Whether they are equal but for single precision, as after a trip through a file."""
    if first.shape != second.shape:
        return False
    if first.dtype.kind not in "biuf" or second.dtype.kind not in "biuf":
        return np.array_equal(first, second)
    return bool(np.allclose(first, second, rtol=1e-6, atol=1e-12))


def shared_columns(old: Inputs, new: Inputs) -> list[tuple[Column, Column]]:
    by_name = {column.name: column for column in new.columns}
    return [(column, by_name[column.name]) for column in old.columns if column.name in by_name]


def are_equal(old: Array | None, new: Array | None) -> bool:
    if old is None or new is None:
        return old is new
    return np.array_equal(old, new, equal_nan=old.dtype.kind == "f")


def target_keys(target: Array | None) -> Array | None:
    if target is None:
        return None
    columns = (target.reshape(len(target), -1).astype(np.float64) + 0.0).T
    return _combined([np.ascontiguousarray(column).view(np.uint64) for column in columns])


def _combined(columns: list[Array]) -> Array | None:
    key = None
    for column in columns:
        key = mixed(column.astype(np.uint64) + (np.uint64(0) if key is None else key))
    return key


def _cells(old: Inputs, new: Inputs, names: list[str]) -> Keys:
    before, after = old.keys, new.keys
    names = [name for name in names if name in before and name in after]
    return _combined([before[x] for x in names]), _combined([after[x] for x in names])


def _joined(*parts: Keys) -> Keys:
    old, new = ([key for key in side if key is not None] for side in zip(*parts, strict=True))
    return _combined(old), _combined(new)


def _match(old: Array | None, new: Array | None) -> Array | None:
    """Pairs equal keys, and rows with one key in their order. None if the keys differ."""
    if old is None or new is None:
        return None
    old_order, new_order = np.argsort(old, kind="stable"), np.argsort(new, kind="stable")
    if not np.array_equal(old[old_order], new[new_order]):
        return None
    pairs = np.empty(len(old), dtype=np.int64)
    pairs[old_order] = new_order
    return pairs


def _tells_apart(keys: Array | None) -> bool:
    return keys is not None and len(np.unique(keys)) >= DISTINCT_SHARE * len(keys)


def _is_irregular(keys: Array | None) -> bool:
    """Other rows could have the same keys if these were sorted, but not if they are shuffled."""
    if keys is None:
        return False
    return int(np.count_nonzero(keys[1:] != keys[:-1])) >= len(np.unique(keys)) + TARGET_CHANGES
