"""Records what the command does with a model: predicting, saving and loading."""

from __future__ import annotations

import os
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from boostdrift_recorder.data.hashes import mixed, row_hashes
from boostdrift_recorder.data.rows import OFFSETS, Arguments
from boostdrift_recorder.data.tables import (
    SAMPLE_ROWS,
    as_array,
    is_frame,
    is_sparse,
    length,
    spread,
    take,
)
from boostdrift_recorder.models import structure
from boostdrift_recorder.models.columns import source_columns
from boostdrift_recorder.models.predictions import Features
from boostdrift_recorder.watch import files, models, snapshots
from boostdrift_recorder.watch.session import Registry, context, from_top, log, own_work, scope
from boostdrift_recorder.watch.snapshots import built_matrices, store, unnoticed
from boostdrift_recorder.watch.wrapping import unseen

# A model's later calls leave only a digest of their output, as a loop may predict row by row.
DETAILED_CALLS = 20
OUTPUT_CELLS = 100_000
# A class of transformer leaves this many tables of one width and heading, to try a saved one on.
# Single columns often have no heading to tell them apart.
TRANSFORMER_TABLES, TRANSFORMER_COLUMNS = 3, 100
TABLE_NAMES = ("X", "data", "x", "raw_documents", "y")


@dataclass(frozen=True)
class Origin:
    """Where a model came from that no recorded fit made. It is recorded once it predicts."""

    loaded_from: str | None
    why_not: str


_seen_transformers = Registry()
_transformer_tables: Counter[Any] = Counter()


@unseen
def predict(method: Any, model: Any, name: str, /, *args: Any, **kwargs: Any) -> Any:
    entry = models.known.get(model)
    if context.inside or entry is None or (name == "score" and not structure.is_pipeline(model)):
        return method(*args, **kwargs)
    table, inputs = _first(args, kwargs), None
    with own_work("reading the rows of a prediction"):
        if isinstance(entry, Origin):
            origin, entry = entry, None
            models.known.set(model, None)
            entry = _adopt(model, origin, table)
        if entry is not None and entry.calls < DETAILED_CALLS:
            inputs = None if id(model) in entry.later_steps else _inputs(table)
    if name == "score":
        # The predictions are recorded when the pipeline asks its last step for them.
        if entry is not None and inputs is not None:
            log("call", key=entry.key, method=name, inputs=inputs, digest="", arrays={})
        return method(*args, **kwargs)
    with scope():
        output = method(*args, **kwargs)
    if entry is not None:
        with own_work("noting a prediction"):
            entry.calls += 1
            log("call", key=entry.key, method=name, inputs=inputs, **_output(output, entry.calls))
    return output


@unseen
def transform(method: Any, estimator: Any, name: str, /, *args: Any, **kwargs: Any) -> Any:
    """Fits inside a transformer are parts of it. Its rows are kept, in case it is saved."""
    is_trainer = (
        not hasattr(type(estimator), "transform") and structure.library(estimator) == "other"
    )
    if context.inside or is_trainer:
        return method(*args, **kwargs)
    if not _seen_transformers.get(estimator):
        with own_work("reading a transformer's rows"):
            _seen_transformers.set(estimator, True)
            _keep_transformer_rows(structure.class_name(estimator), _first(args, kwargs))
    with scope():
        output = method(*args, **kwargs)
    if len(getattr(output, "shape", ())) == 2:
        with own_work("reading an encoder's columns"):
            models.encoded_from[output.shape[1]] = source_columns(estimator) or (
                models.encoded_from.get(output.shape[1])
            )
    return output


@unseen
def fit_in_steps(method: Any, model: Any, name: str, /, *args: Any, **kwargs: Any) -> Any:
    if context.inside or (name == "update" and not structure.is_booster(model)):
        return method(*args, **kwargs)
    if models.known.get(model) is None:
        models.known.set(model, Origin(None, f"It was fitted step by step, with `{name}`."))
    with scope():
        return method(*args, **kwargs)


@unseen
def save_model(method: Any, model: Any, _name: str, /, *args: Any, **kwargs: Any) -> Any:
    # The libraries write these files in C++, where no audit hook sees it.
    is_native = structure.library(model) in structure.BOOSTING_LIBRARIES
    path = files.access(_path(args, kwargs), writes=True) if is_native else None
    result = method(*args, **kwargs)
    entry = models.known.get(model)
    if path is not None and isinstance(entry, models.Known):
        files.model_written(entry.key, path)
    return result


@unseen
def load_model(method: Any, model: Any, _name: str, /, *args: Any, **kwargs: Any) -> Any:
    if context.inside or structure.library(model) not in structure.BOOSTING_LIBRARIES:
        return method(*args, **kwargs)
    path = files.access(_path(args, kwargs), writes=False)
    with scope():
        result = method(*args, **kwargs)
    with own_work("following a loaded model"):
        _note_loaded(model, path or files.file_being_loaded())
    return result


@unseen
def create_booster(init: Any, booster: Any, /, *args: Any, **kwargs: Any) -> Any:
    source = kwargs.get("model_file", args[2] if len(args) > 2 else kwargs.get("model_str"))
    if context.inside or source is None or structure.is_booster(source):
        return init(booster, *args, **kwargs)
    path = None if "model_str" in kwargs else files.access(source, writes=False)
    with scope():
        init(booster, *args, **kwargs)
    with own_work("following a loaded model"):
        _note_loaded(booster, path or files.file_being_loaded())
    return None


def pickled(model: Any) -> None:
    entry = models.known.get(model)
    if isinstance(entry, models.Known):
        snapshots.note_definitions()
        files.model_pickled(entry.key)


def unpickled(model: Any) -> None:
    _note_loaded(model, files.file_being_loaded())


def _keep_transformer_rows(class_name: str, table: Any) -> None:
    if not length(table):
        return
    width = getattr(table, "shape", ())[1:]
    kind = class_name, width, tuple(map(str, table.columns)) if is_frame(table) else ()
    _transformer_tables[kind] += 1
    if _transformer_tables[kind] <= (TRANSFORMER_TABLES if width else TRANSFORMER_COLUMNS):
        with unnoticed():
            snapshots.note_definitions()
            log("transformer", class_name=class_name, rows=snapshots.keep_rows(Features(table)))


def _note_loaded(model: Any, path: str | None) -> None:
    if path is not None:
        models.known.set(model, Origin(from_top(path), "It was loaded from a file, not fitted."))


def _adopt(model: Any, origin: Origin, table: Any) -> models.Known | None:
    """The rows of its first prediction take the place of training rows."""
    if not structure.is_booster(model) and not structure.predicts(model):
        return None
    with unnoticed():
        snapshots.note_definitions()
        fields = {**models.position(), **models.describe_model(model)}
        built, arrays = built_matrices.get(table), {}
        notes = built.notes if built else length(table) and snapshots.TableNotes.of(table, None)
        if notes:
            options = Features.of(None, built.given if built else {}).options
            # Offsets belong to all the rows, and these are a sample.
            sample = Features(notes.sample, {k: v for k, v in options.items() if k not in OFFSETS})
            fields.update(inputs=notes.inputs, rows=snapshots.keep_rows(sample))
            # If this fails, the command's own call is about to fail too.
            with suppress(Exception):
                arrays["predictions"] = models.extra_predictions(model, sample, fields["classes"])
        return models.add(model, {**fields, **vars(origin)}, arrays)


def _first(args: tuple[Any, ...], kwargs: Arguments) -> Any:
    return args[0] if args else next((kwargs[n] for n in TABLE_NAMES if n in kwargs), None)


def _path(args: tuple[Any, ...], kwargs: Arguments) -> Any:
    path = args[0] if args else kwargs.get("fname", kwargs.get("filename"))
    return path if isinstance(path, (str, os.PathLike)) else None


def _inputs(table: Any) -> dict[str, Any] | None:
    built = built_matrices.get(table)
    if built is not None:
        return built.notes.inputs if built.notes else None
    with unnoticed():
        return snapshots.describe_inputs(table, for_pairing=False) if length(table) else None


def _output(output: Any, number: int) -> dict[str, Any]:
    import numpy as np

    parts = output if isinstance(output, (list, tuple)) and output else [output]
    if parts is not output or length(parts[0]) is None:
        parts = [output if length(output) is not None else np.atleast_1d(output)]
    hashes = np.concatenate([row_hashes(part) for part in parts])
    digest = f"{int(mixed(hashes + np.arange(len(hashes), dtype=np.uint64)).sum()):x}"
    if number > DETAILED_CALLS:
        return {"digest": digest}
    if is_sparse(parts[0]) or not len(hashes):
        return {"digest": digest, "arrays": {}}
    array = as_array(parts[0]) if len(parts) == 1 else np.column_stack(parts)
    most = min(SAMPLE_ROWS, max(1, OUTPUT_CELLS * len(array) // max(array.size, 1)))
    array = take(array, spread(len(array), most))
    if array.dtype.hasobject:
        array = array.astype(str)
    return {"digest": digest, "arrays": {"output": store.put_array(array)}}
