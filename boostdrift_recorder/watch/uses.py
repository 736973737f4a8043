"""Follows transformers, fits that go step by step, and models into and out of files."""

from __future__ import annotations

import os
from collections import Counter
from contextlib import nullcontext
from typing import Any

from boostdrift_recorder.data.rows import Arguments
from boostdrift_recorder.data.tables import is_frame, length
from boostdrift_recorder.models import structure
from boostdrift_recorder.models.columns import source_columns
from boostdrift_recorder.models.predictions import Features
from boostdrift_recorder.watch import answering, files, models, snapshots
from boostdrift_recorder.watch.models import Origin
from boostdrift_recorder.watch.own_code import is_own
from boostdrift_recorder.watch.predicting import noted_as_other, table_argument
from boostdrift_recorder.watch.session import Registry, context, from_top, log, own_work, scope
from boostdrift_recorder.watch.snapshots import without_side_effects
from boostdrift_recorder.watch.wrapping import hidden_frame

# To try saved transformers on, this many tables with the same columns are kept for each class.
# More single columns are kept, since they often have no name to tell them apart.
TRANSFORMER_TABLES, TRANSFORMER_COLUMNS = 3, 100

# For each transformer that was seen, whether any step of it is the project's own.
_runs_own_code = Registry()
_transformer_tables: Counter[Any] = Counter()


@hidden_frame
def transform(method: Any, estimator: Any, name: str, /, *args: Any, **kwargs: Any) -> Any:
    """Fits inside a library's transformer are parts of it. Rows are kept, in case it is saved."""
    # A team's estimator that does not transform may train models, which must be seen.
    is_trainer = (
        not hasattr(type(estimator), "transform") and structure.library(estimator) == "other"
    )
    if context.inside or is_trainer:
        return method(*args, **kwargs)
    if _runs_own_code.get(estimator) is None:
        with own_work("reading a transformer's rows"):
            steps = [getattr(step, "func", step) for step in structure.estimators_in(estimator)]
            _runs_own_code.set(estimator, any(map(is_own, steps or [estimator])))
            _keep_transformer_rows(structure.class_name(estimator), table_argument(args, kwargs))
    # The project's own step may train a model, which must be seen.
    with nullcontext() if _runs_own_code.get(estimator) else scope():
        output = method(*args, **kwargs)
    if len(getattr(output, "shape", ())) == 2:
        with own_work("reading an encoder's columns"):
            models.encoded_from[output.shape[1]] = source_columns(estimator) or (
                models.encoded_from.get(output.shape[1])
            )
    return noted_as_other(estimator, name, output) if name == "fit_predict" else output


@hidden_frame
def fit_in_steps(method: Any, model: Any, name: str, /, *args: Any, **kwargs: Any) -> Any:
    if context.inside or (name == "update" and not structure.is_booster(model)):
        return method(*args, **kwargs)
    entry, why_not = models.known.get(model), f"It was fitted step by step, with `{name}`."
    # From its first step on, it is no longer the model that a fit made or that a file held.
    if entry is None or entry.why_not != why_not:
        models.known.set(model, Origin(why_not))
    with scope():
        return method(*args, **kwargs)


@hidden_frame
def cross_validate(function: Any, /, *args: Any, **kwargs: Any) -> Any:
    """The folds of a library's own `cv` are models only if the command predicts with them."""
    if context.inside:
        return function(*args, **kwargs)
    with answering.printing_of_a_fit(), scope():
        result = function(*args, **kwargs)
    if isinstance(result, dict) and "cvbooster" in result:
        for booster in result["cvbooster"].boosters:
            models.known.set(booster, Origin("It was fitted on one fold, by `cv`."))
    return answering.result("cv", result)


@hidden_frame
def save_model(method: Any, model: Any, _name: str, /, *args: Any, **kwargs: Any) -> Any:
    # The libraries write these files in C++, where no audit hook sees it.
    is_native = structure.library(model) in structure.BOOSTING_LIBRARIES
    path = files.access(_path(args, kwargs), writes=True) if is_native else None
    result = method(*args, **kwargs)
    entry = models.known.get(model)
    if path is not None and isinstance(entry, models.Recorded):
        files.model_written(entry.key, path)
    return result


@hidden_frame
def load_model(method: Any, model: Any, _name: str, /, *args: Any, **kwargs: Any) -> Any:
    if context.inside or structure.library(model) not in structure.BOOSTING_LIBRARIES:
        return method(*args, **kwargs)
    path = files.access(_path(args, kwargs), writes=False)
    with scope():
        result = method(*args, **kwargs)
    with own_work("following a loaded model"):
        _note_loaded(model, path or files.file_being_loaded())
    return result


@hidden_frame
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
    if isinstance(entry, models.Recorded):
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
        with without_side_effects():
            snapshots.note_definitions()
            log("transformer", class_name=class_name, rows=snapshots.keep_rows(Features(table)))


def _note_loaded(model: Any, path: str | None) -> None:
    if path is not None:
        models.known.set(model, Origin("It was loaded from a file, not fitted.", from_top(path)))


def _path(args: tuple[Any, ...], kwargs: Arguments) -> Any:
    path = args[0] if args else kwargs.get("fname", kwargs.get("filename"))
    return path if isinstance(path, (str, os.PathLike)) else None
