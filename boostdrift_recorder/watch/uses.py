"""Records what the command does with a model: predicting, saving and loading."""

from __future__ import annotations

import os
from collections import Counter
from contextlib import suppress
from typing import Any

from boostdrift_recorder.data.checksums import checksum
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
from boostdrift_recorder.watch.models import Origin
from boostdrift_recorder.watch.session import Registry, context, from_top, log, own_work, scope
from boostdrift_recorder.watch.snapshots import built_matrices, store, unnoticed
from boostdrift_recorder.watch.wrapping import calling_package, unseen

# A model's later calls leave only a digest of their output, as a loop may predict row by row.
DETAILED_CALLS = 20
OUTPUT_CELLS = 100_000
# A class of transformer leaves this many tables of one width and heading, to try a saved one on.
# Single columns often have no heading to tell them apart.
TRANSFORMER_TABLES, TRANSFORMER_COLUMNS = 3, 100
TABLE_NAMES = ("X", "data", "x", "raw_documents", "y")
# What these ask of a model that is not recorded is a step of their own, such as a forest's tree.
MODEL_LIBRARIES = ("sklearn", *structure.BOOSTING_LIBRARIES)

_seen_transformers = Registry()
_transformer_tables: Counter[Any] = Counter()


@unseen
def predict(method: Any, model: Any, name: str, /, *args: Any, **kwargs: Any) -> Any:
    if context.inside or (name == "score" and not structure.is_pipeline(model)):
        return method(*args, **kwargs)
    entry, table, inputs = models.known.get(model), _first(args, kwargs), None
    if isinstance(entry, Origin):
        origin, entry = entry, None
        if models.is_in_order(origin):
            models.known.set(model, None)
            with own_work("describing a model that no recorded fit made"):
                entry = _record_without_fit(model, origin, table)
    if entry is None:
        # It gets no scope, since it may hold recorded models whose predictions count as theirs.
        return _noted_as_other(model, name, method(*args, **kwargs))
    is_detailed = entry.calls < DETAILED_CALLS and models.is_in_order(entry)
    if is_detailed and id(model) not in entry.later_steps:
        with own_work("reading the rows of a prediction"):
            inputs = _inputs(table)
    if name == "score":
        # The predictions are recorded when the pipeline asks its last step for them.
        if inputs is not None:
            log("call", key=entry.key, method=name, inputs=inputs, digest="", arrays={})
        return method(*args, **kwargs)
    with scope():
        output = method(*args, **kwargs)
    with own_work("noting a prediction"):
        entry.calls += is_detailed
        log("call", key=entry.key, method=name, inputs=inputs, **_output(output, is_detailed))
    return output


@unseen
def _noted_as_other(model: Any, name: str, output: Any) -> Any:
    """For a model that is not recorded, such as a copy, one from another process or a clusterer."""
    if calling_package() not in MODEL_LIBRARIES:
        with own_work("noting a prediction"), unnoticed():
            method = f"{structure.class_name(model)}.{name}"
            log("other prediction", method=method, checksum=checksum(output))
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
    return _noted_as_other(estimator, name, output) if name == "fit_predict" else output


@unseen
def fit_in_steps(method: Any, model: Any, name: str, /, *args: Any, **kwargs: Any) -> Any:
    if context.inside or (name == "update" and not structure.is_booster(model)):
        return method(*args, **kwargs)
    entry, why_not = models.known.get(model), f"It was fitted step by step, with `{name}`."
    # From its first step on, it is no longer the model that a fit made or that a file held.
    if entry is None or entry.why_not != why_not:
        models.known.set(model, Origin(why_not))
    with scope():
        return method(*args, **kwargs)


@unseen
def cross_validate(function: Any, /, *args: Any, **kwargs: Any) -> Any:
    """The folds of a library's own `cv` are models only if the command predicts with them."""
    with scope():
        result = function(*args, **kwargs)
    if isinstance(result, dict) and "cvbooster" in result:
        for booster in result["cvbooster"].boosters:
            models.known.set(booster, Origin("It was fitted on one fold, by `cv`."))
    return result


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
        models.known.set(model, Origin("It was loaded from a file, not fitted.", from_top(path)))


def _record_without_fit(model: Any, origin: Origin, table: Any) -> models.Known | None:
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
        fields.update(why_not=origin.why_not, loaded_from=origin.loaded_from)
        return models.add(model, fields, arrays)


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


def _output(output: Any, is_detailed: bool) -> dict[str, Any]:
    import numpy as np

    parts = [np.atleast_1d(output) if length(output) is None else output]
    if isinstance(output, (list, tuple)) and output and length(output[0]) is not None:
        # A classifier of several labels gives an array for each.
        parts = list(output)
    hashes = np.concatenate([row_hashes(part) for part in parts])
    digest = f"{int(mixed(hashes + np.arange(len(hashes), dtype=np.uint64)).sum()):x}"
    if not is_detailed:
        return {"digest": digest}
    if is_sparse(parts[0]) or not len(hashes):
        return {"digest": digest, "arrays": {}}
    array = as_array(parts[0]) if len(parts) == 1 else np.column_stack(parts)
    most = min(SAMPLE_ROWS, max(1, OUTPUT_CELLS * len(array) // max(array.size, 1)))
    array = take(array, spread(len(array), most))
    if array.dtype.hasobject:
        array = array.astype(str)
    return {"digest": digest, "arrays": {"output": store.put_array(array)}}
