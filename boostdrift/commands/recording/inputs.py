"""How the data that reaches a recorded model differs between the sides."""

from dataclasses import replace

import numpy as np

from boostdrift.commands.findings import InputChanges
from boostdrift.commands.recording.models import (
    Inputs,
    RecordedModel,
    paired_calls,
)
from boostdrift.commands.recording.row_pairs import (
    Fitted,
    are_equal,
    pair_rows,
    shared_columns,
)
from boostdrift.support.archive import Array
from boostdrift.support.lists import some


def input_changes(old: Fitted, new: Fitted) -> InputChanges | None:
    """None if the training data is the same. Rows in another order are no change of values."""
    pairs = pair_rows(old, new)
    moved = pairs is not None and not np.array_equal(pairs, np.arange(len(pairs)))
    others = []
    if old.inputs.rows == new.inputs.rows:
        order = pairs if moved else None
        same = {
            "target": old.classes == new.classes and are_equal(old.target, _at(new.target, order)),
            "weights": are_equal(old.weights, _at(new.weights, order)),
            "queries": are_equal(_firsts(old.queries), _firsts(_at(new.queries, order))),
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
    shared = shared_columns(old, new)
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


def _at(values: Array | None, order: Array | None) -> Array | None:
    return values if values is None or order is None else values[order]


def _firsts(codes: Array | None) -> Array | None:
    """The first row of each row's query, which does not depend on how queries are numbered."""
    if codes is None:
        return None
    _, first, inverse = np.unique(codes, return_index=True, return_inverse=True)
    return first[inverse]
