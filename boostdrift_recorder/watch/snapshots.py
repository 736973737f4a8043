"""Writes down tables and definitions as they are at one moment."""

from __future__ import annotations

import json
import os
import sys
import threading
import types
import warnings
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout, suppress
from dataclasses import dataclass
from typing import Any, Iterator

from boostdrift_recorder.data import portable
from boostdrift_recorder.data.rows import (
    WEIGHTS,
    Arguments,
    codes,
    find,
    frame_queries,
    query_codes,
    take_arguments,
)
from boostdrift_recorder.data.storage import Store, Stored
from boostdrift_recorder.data.summaries import segments, summarise
from boostdrift_recorder.data.tables import (
    SAMPLE_ROWS,
    as_array,
    is_frame,
    is_sparse,
    length,
    named_columns,
    spread,
    take,
)
from boostdrift_recorder.models.predictions import Features
from boostdrift_recorder.watch import seeds
from boostdrift_recorder.watch.callbacks import idle_substitute
from boostdrift_recorder.watch.session import (
    ENVIRONMENT,
    SETTINGS,
    Registry,
    context,
    from_top,
    log,
    within,
)

# The rows that are kept to try saved models on are cut to this many cells.
PORTABLE_CELLS = 200_000
# A definition that drags more data along than this is a step of the script, not a part of a model.
DEFINITION_BYTES = 1 << 20
IGNORE_ALL = ("ignore", None, Warning, None, 0)

# For each DMatrix, Dataset and Pool, a `matrices.Built`.
built_matrices = Registry()


def _substitute(item: Any) -> Any:
    built = built_matrices.get(item)
    return idle_substitute(item) if built is None else built.reduced()


store = Store(os.path.join(SETTINGS["folder"], "data"), SETTINGS["budget"], _substitute)
_inputs_by_content: dict[Any, dict[str, Any]] = {}
_noted_definitions: dict[str, int] = {}


@dataclass
class TableNotes:
    """What is kept of a training table, which the fit or the script may change or free."""

    # As `describe_inputs` gives it.
    inputs: dict[str, Any]
    segments: dict[str, Any]
    # A copy of the evenly spread rows.
    sample: Any

    @classmethod
    def of(cls, table: Any, stored: Stored | None) -> TableNotes:
        # Equal pickles are equal tables, so a loop over one table describes it once.
        content = None if stored is None else hash(stored.content)
        inputs = _inputs_by_content.get(content) or describe_inputs(table, store.has_room())
        if content is not None:
            _inputs_by_content[content] = inputs
        found = {
            name: {"levels": levels, "places": store.put_array(places)}
            for name, (levels, places) in segments(table, SETTINGS["segments"]).items()
        }
        return cls(inputs, found, take(table, spread(inputs["rows"])))


def describe_inputs(table: Any, for_pairing: bool) -> dict[str, Any]:
    summary = summarise(table, for_pairing)
    return {
        "rows": summary.rows,
        "width": summary.width,
        "columns": store.put(json.dumps(summary.columns).encode(), ".json"),
        "key_columns": summary.key_columns,
        "arrays": {name: store.put_array(array) for name, array in summary.arrays.items()},
    }


def row_values(table: Any, target: Any, arguments: Arguments) -> dict[str, Any]:
    """Copies of the target, the weights, the queries and the groups. `table` may be a range."""
    import numpy as np

    queries = query_codes(arguments, table)
    queries = frame_queries(table) if queries is None else queries
    weights, groups = find(arguments, *WEIGHTS), find(arguments, "groups")
    if weights is not None and length(weights) != length(table):
        by_query = queries is not None and length(weights) == len(np.unique(queries))
        runs = np.cumsum(np.diff(queries, prepend=-1) != 0) - 1 if by_query else None
        weights = as_array(weights)[runs] if by_query else None
    lower, upper = (arguments.get(f"label_{end}_bound") for end in ("lower", "upper"))
    if lower is not None and upper is not None:
        lower, upper = as_array(lower), as_array(upper)
        # Only times that are exact or censored on the right can be written as signed times.
        signable = ((upper == lower) | np.isinf(upper)).all()
        target = np.where(upper == lower, lower, -lower) if signable else None
    return {
        "target": None if length(target) != length(table) else as_array(target).copy(),
        "weights": None if weights is None else as_array(weights).astype(np.float64).ravel(),
        "queries": queries,
        "groups": None if length(groups) != length(table) else codes(groups),
    }


def keep_rows(features: Features) -> dict[str, Any] | None:
    """Stores rows on which a saved model can be tried on either side."""
    table, count = features.table, length(features.table)
    if not count or not store.has_room():
        return None
    names = [name for name, _ in named_columns(table)] if is_frame(table) else None
    shape = table.shape if hasattr(table, "shape") else as_array(table[:1]).shape
    width = shape[1] if len(shape) > 1 else 1
    cells_per_row = table.nnz // count + 1 if is_sparse(table) else width
    rows = spread(count, min(SAMPLE_ROWS, max(200, PORTABLE_CELLS // max(cells_per_row, 1))))
    options = take_arguments({**features.options, "data": table}, "data", rows)
    content = portable.dumps({"table": options.pop("data"), "options": options})
    return {"file": store.put(content, ".rows"), "names": names, "width": width}


def process_state() -> dict[str, Any]:
    """What a worker needs to import the project's modules as this process does."""
    paths = [os.path.realpath(entry) for entry in sys.path]
    own = [from_top(path) for path in paths if not within(path, *ENVIRONMENT)]
    return {"path": own, "folder": from_top(os.getcwd()), "argv": list(sys.argv)}


def note_definitions() -> None:
    """Stores the script's own classes and functions, which a pickle may name and a worker lacks."""
    import boostdrift_cloudpickle

    main = sys.modules["__main__"]
    if main.__name__ == "__mp_main__":
        # A process that multiprocessing spawned has the script under this name.
        boostdrift_cloudpickle.register_pickle_by_value(main)
    found = {}
    for name, value in list(vars(main).items()):
        is_definition = isinstance(value, (type, types.FunctionType))
        is_own = is_definition and value.__module__ == main.__name__
        if is_own and _noted_definitions.get(name) != id(value):
            _noted_definitions[name] = id(value)
            with suppress(Exception):
                stored = store.keep(value, own_file=True, most_bytes=DEFINITION_BYTES)
                found[name] = [stored.content, *sorted(stored.files)]
    # The first call is always written down, since it also says how to import the project's code.
    if found or not _noted_definitions:
        _noted_definitions[""] = 0
        log("definitions", process=process_state(), definitions=found)


@contextmanager
def without_side_effects() -> Iterator[None]:
    """Extra work in here draws no random numbers, prints nothing and uses up no warning."""
    with ExitStack() as stack:
        # These belong to the whole process, so only one thread may swap them or put them back.
        if threading.current_thread() is threading.main_thread():
            stack.callback(seeds.restore, seeds.generator_states())
            stack.enter_context(redirect_stdout(sys.stdout and _Muted(sys.stdout)))
            stack.enter_context(redirect_stderr(sys.stderr and _Muted(sys.stderr)))
            # `catch_warnings` would make Python forget which warnings it has shown.
            filters: Any = warnings.filters
            filters.insert(0, IGNORE_ALL)
            stack.callback(filters.remove, IGNORE_ALL)
        yield


class _Muted:
    """Drops only what the recorder's work prints. Other threads print on, and a log may keep it."""

    def __init__(self, stream: Any) -> None:
        self.stream = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stream, name)

    def write(self, text: str) -> Any:
        return len(text) if context.inside_ours else self.stream.write(text)
