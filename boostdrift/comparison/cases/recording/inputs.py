"""How the data that reaches a recorded model differs between the sides."""

from dataclasses import replace
from typing import Any, Protocol

import numpy as np

from boostdrift.comparison.cases.recording.models import (
    Column,
    Inputs,
    PredictCall,
    RecordedModel,
    paired_calls,
)
from boostdrift.comparison.findings import InputChanges
from boostdrift.support.archive import Array
from boostdrift.support.lists import some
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


def input_changes(old: Fitted, new: Fitted) -> InputChanges | None:
    """None if the training data is the same. Rows in another order are no change of values."""
    pairs = pair_rows(old, new)
    moved = pairs is not None and not np.array_equal(pairs, np.arange(len(pairs)))
    others = []
    if old.inputs.rows == new.inputs.rows:
        order = pairs if moved else None
        same = {
            "target": old.classes == new.classes and _equal(old.target, _at(new.target, order)),
            "weights": _equal(old.weights, _at(new.weights, order)),
            "queries": _equal(_firsts(old.queries), _firsts(_at(new.queries, order))),
            "row order": not moved,
        }
        others = [name for name, is_same in same.items() if not is_same]
    return _changes(old.inputs, new.inputs, moved, others)


def with_source_columns(
    changes: InputChanges | None, old: RecordedModel, new: RecordedModel
) -> InputChanges | None:
    """Speaks of the columns that an encoder reads, where those are what changed."""
    before, after = old.source_columns, new.source_columns
    if before is None or after is None or set(before) == set(after):
        return changes
    found = InputChanges(
        rows=(old.inputs.rows, new.inputs.rows),
        columns=(len(before), len(after)),
        lost=[name for name in before if name not in after],
        gained=[name for name in after if name not in before],
    )
    return replace(found, others=changes.others) if changes else found


def pair_rows(old: Fitted, new: Fitted) -> Array | None:
    """Each old row's position on the new side, or None unless both sides hold the same rows."""
    before, after = old.inputs, new.inputs
    if before.rows != after.rows or not before.rows:
        return None
    shared, positions = _shared(before, after), np.arange(before.rows)
    in_place = [a.name for a, b in shared if a.digest == b.digest]
    kept = [a.name for a, b in shared if a.unordered_digest == b.unordered_digest]
    targets = _target_keys(old.target), _target_keys(new.target)
    is_whole = len(kept) == len(before.columns) == len(after.columns)
    if is_whole and in_place == kept and _equal(*targets):
        return positions
    # The target is left out at the second try, because it may be what changed.
    with_and_without = targets, (None, None)
    for extra in with_and_without if is_whole else ():
        pairs = _match(*_joined((before.row_hashes, after.row_hashes), extra))
        if pairs is not None and before.row_hashes is not None and after.row_hashes is not None:
            return pairs
    unmoved = _joined(_cells(before, after, in_place), targets)[0] if _equal(*targets) else None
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
    return positions if _is_irregular(unmoved) and (not has_labels or _equal(*labels)) else None


def prediction_inputs_changed(old: Fitted, new: Fitted) -> str | None:
    """A sentence, if the rows to predict changed in a way that the training data did not."""
    in_training = _aspects(input_changes(old, new))
    calls, known = paired_calls(old.calls, new.calls), {x.name for x in old.inputs.columns}
    if calls is None:
        return "The two sides ask this model for different predictions."
    for before, after in calls:
        if not (before.inputs and after.inputs):
            continue
        found = _aspects(_changes(before.inputs, after.inputs, "row order" in in_training, []))
        if not known & {column.name for column in before.inputs.columns}:
            # These rows came as an array and the training rows as a frame, or the other way round.
            found = {aspect: set() for aspect in found}
        phrases = []
        for aspect, names in found.items():
            if aspect not in in_training or names - in_training[aspect]:
                columns = some(sorted(names - in_training.get(aspect, set())))
                phrases.append(f"{aspect} ({columns})" if columns else aspect)
        if phrases:
            return (
                f"The rows given to `{after.method}` differ in a way that the training data does "
                f"not: {', '.join(phrases)}."
            )
    return None


def _changes(old: Inputs, new: Inputs, moved: bool, others: list[str]) -> InputChanges | None:
    shared = _shared(old, new)
    names = {a.name for a, _ in shared}
    digest = "unordered_digest" if moved else "digest"
    changes = InputChanges(
        rows=(old.rows, new.rows),
        columns=(old.width, new.width),
        lost=[column.name for column in old.columns if column.name not in names],
        gained=[column.name for column in new.columns if column.name not in names],
        reordered=[a.name for a, _ in shared] != [b.name for b in new.columns if b.name in names],
        types={a.name: (a.type, b.type) for a, b in shared if a.type != b.type},
        gaps={a.name: (a.gaps, b.gaps) for a, b in shared if a.gaps != b.gaps},
        # With another number of rows every column would be listed, which says nothing more.
        values=[
            a.name
            for a, b in shared
            if old.rows == new.rows and getattr(a, digest) != getattr(b, digest)
        ],
        others=others,
    )
    return None if changes == InputChanges((old.rows,) * 2, (old.width,) * 2) else changes


def _aspects(changes: InputChanges | None) -> dict[str, set[str]]:
    """Each way in which two tables differ, with the columns that it concerns."""
    if changes is None:
        return {}
    by_column = {
        "lost columns": set(changes.lost),
        "new columns": set(changes.gained),
        "missing values": set(changes.gaps),
        "values": set(changes.values),
    }
    # Another type with the same values shows in the predictions, if it matters.
    whole = {
        "the number of rows": changes.rows[0] != changes.rows[1],
        "the order of the columns": changes.reordered,
        "row order": "row order" in changes.others,
    }
    return {name: columns for name, columns in by_column.items() if columns} | {
        name: set() for name, differs in whole.items() if differs
    }


def _shared(old: Inputs, new: Inputs) -> list[tuple[Column, Column]]:
    by_name = {column.name: column for column in new.columns}
    return [(column, by_name[column.name]) for column in old.columns if column.name in by_name]


def _equal(old: Array | None, new: Array | None) -> bool:
    if old is None or new is None:
        return old is new
    return np.array_equal(old, new, equal_nan=old.dtype.kind == "f")


def _at(values: Array | None, order: Array | None) -> Array | None:
    return values if values is None or order is None else values[order]


def _firsts(codes: Array | None) -> Array | None:
    """The first row of each row's query, which does not depend on how queries are numbered."""
    if codes is None:
        return None
    _, first, inverse = np.unique(codes, return_index=True, return_inverse=True)
    return first[inverse]


def _target_keys(target: Array | None) -> Array | None:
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
