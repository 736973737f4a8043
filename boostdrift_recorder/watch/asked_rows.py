"""Keeps the rows that a model is asked about, so that a refit can predict them too."""

from __future__ import annotations

import sys
from dataclasses import dataclass
from typing import Any, Iterator

from boostdrift_recorder.data.rows import OFFSETS, Arguments, take_arguments
from boostdrift_recorder.data.tables import derives_from, length, plain_array, spread, take
from boostdrift_recorder.models.calls import Call
from boostdrift_recorder.models.slicing import validation_sets
from boostdrift_recorder.watch import session
from boostdrift_recorder.watch.snapshots import (
    TableNotes,
    built_matrices,
    row_values,
    store,
    without_side_effects,
)

# Of a larger table, evenly spread rows are kept.
MOST_ROWS, MOST_CELLS = 50_000, 5_000_000


def has_room() -> bool:
    """Half of the disk space is left to the fits, without which nothing can be judged."""
    return store.has_room(store.budget // 2)


def keep(table: Any, labels: Any, arguments: Arguments) -> dict[str, Any] | None:
    """The fields of an event for these rows, or None for rows that cannot be kept."""
    built = built_matrices.get(table)
    if built is not None and not built.why_not_stored:
        built.catch_up(table)
    if built is not None and (built.why_not_stored or built.notes is None):
        return None
    total = built.notes.inputs["rows"] if built else length(table)
    if not total or not has_room():
        return None
    with without_side_effects():
        if built:
            values = row_values(range(total), built.given.get("label"), built.given)
            rows = {"data": table}
        else:
            values = row_values(table, labels, arguments)
            width = 1 if hasattr(table, "nnz") else (*getattr(table, "shape", (0,)), 1)[1]
            kept = spread(total, min(MOST_ROWS, MOST_CELLS // max(width, 1)))
            values = {name: v if v is None else v[kept] for name, v in values.items()}
            rows = {name: arguments[name] for name in OFFSETS if name in arguments}
            rows["data"] = table
            if len(kept) < total:
                rows = take_arguments(rows, "data", kept)
        try:
            stored = store.keep(rows, own_file=True)
        except Exception as error:
            # The disk space is used up, or the rows cannot be pickled. Folds are used instead.
            session.note_if_disk_is_full(error)
            return None
        notes = built.notes if built else TableNotes.of(rows["data"], stored)
    return {
        "files": [stored.content, *sorted(stored.files - {stored.content})],
        "total": total,
        "inputs": notes.inputs,
        "segments": notes.segments,
        "arrays": {
            name: store.put_array(plain_array(values[name]))
            for name in ("target", "weights", "queries")
            if values[name] is not None
        },
    }


def with_output(asked: dict[str, Any] | None, output: Any) -> dict[str, Any] | None:
    """Adds what the model answered for the rows that are kept, if that is one array."""
    if asked is not None and hasattr(output, "shape") and length(output) == asked["total"]:
        answers = take(output, spread(asked["total"], asked["inputs"]["rows"]))
        asked["arrays"]["output"] = store.put_array(plain_array(answers))
    return asked


def keep_validation_sets(call: Call) -> list[dict[str, Any]]:
    kept = (keep(rows["X"], rows.get("y"), rows) for rows in validation_sets(call.arguments))
    return [asked for asked in kept if asked is not None]


@dataclass(frozen=True)
class TargetColumn:
    """A target that came from pandas, whose index can lead to the labels of other rows."""

    values: Any

    @classmethod
    def of(cls, table: Any, target: Any) -> TargetColumn | None:
        is_indexed = derives_from(table, "pandas") and derives_from(target, "pandas", "Series")
        return cls(target.copy()) if is_indexed and target.index.equals(table.index) else None

    def labels_of(self, table: Any) -> Any:
        """From a column among the script's variables that is shown to be the whole target.

        It must hold the label of every training row under that row's index, and have an entry for
        each of these rows, none of which has a training row's index.
        """
        if not derives_from(table, "pandas") or table.index.nlevels != self.values.index.nlevels:
            return None
        if table.index.isin(self.values.index).any():
            return None
        found = []
        for column in self._columns_in_use():
            index = column.index
            if len(index) <= len(table) or index.nlevels != table.index.nlevels:
                continue
            if not index.is_unique or index.dtype != table.index.dtype:
                continue
            trained, asked = index.get_indexer(self.values.index), index.get_indexer(table.index)
            if min(trained.min(), asked.min()) >= 0 and _same(column.iloc[trained], self.values):
                found.append(column.iloc[asked])
        return found[0] if found and all(_same(found[0], other) for other in found) else None

    def _columns_in_use(self) -> Iterator[Any]:
        name = self.values.name
        for value in _project_variables():
            if derives_from(value, "pandas", "DataFrame") and value.columns.is_unique:
                if name in list(value.columns):
                    yield value.iloc[:, list(value.columns).index(name)]
            elif derives_from(value, "pandas", "Series") and value.name == name:
                yield value


def _project_variables() -> list[Any]:
    found = {}
    frame: Any = sys._getframe(1)
    while frame is not None:
        if session.project_frame(frame, 0):
            found.update({id(value): value for value in list(frame.f_locals.values())})
        frame = frame.f_back
    return list(found.values())


def _same(first: Any, second: Any) -> bool:
    return bool(first.reset_index(drop=True).equals(second.reset_index(drop=True)))
