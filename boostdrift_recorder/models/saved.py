"""Loads a model file, and predicts recorded rows with each model inside it."""

from __future__ import annotations

import pickle
from importlib import import_module
from importlib.util import find_spec
from typing import Any, Iterator

from boostdrift_recorder.data.tables import derives_from, is_sparse, package
from boostdrift_recorder.models.predictions import Features, as_numbers, classes_of, predict
from boostdrift_recorder.models.structure import (
    booster_of,
    class_name,
    is_booster,
    is_estimator,
    is_pipeline,
    library,
    predicts,
)

DEEPEST = 5
# These hold data, and no model.
DATA_PACKAGES = ("numpy", "pandas", "polars", "pyarrow", "scipy")


def load(path: str, file_format: str) -> Any:
    if file_format == "xgboost":
        with open(path, "rb") as file:
            # Given a path, XGBoost would choose the format by its suffix.
            return import_module("xgboost").Booster(model_file=bytearray(file.read().lstrip()))
    if file_format == "lightgbm":
        return import_module("lightgbm").Booster(model_file=path)
    if file_format == "catboost":
        return import_module("catboost").CatBoost().load_model(path)
    with open(path, "rb") as file:
        head = file.read(3)
    # joblib reads plain pickles too, and has some ways of its own to compress them.
    read = import_module("joblib").load if find_spec("joblib") else pickle.load
    codec = {b"\x1f\x8b\x08": "gzip", b"BZh": "bz2", b"\xfd7z": "lzma"}.get(head, "io")
    with import_module(codec).open(path, "rb") as file:
        values = [read(file)]
        # A script may dump several values into one file, each after the other.
        while file.peek(1).startswith(b"\x80") and (codec != "io" or head.startswith(b"\x80")):
            values.append(read(file))
    return values[0] if len(values) == 1 else values


def models_in(value: Any, place: str = "", depth: int = 0) -> Iterator[tuple[str, Any]]:
    """Each model and transformer, with its place, such as "[0]" or "['model']"."""
    if isinstance(value, type) or depth > DEEPEST or package(value) in DATA_PACKAGES:
        return
    if is_booster(value) or (is_estimator(value) and _does_anything(value)):
        yield place, value
    else:
        for step, part in parts_of(value):
            yield from models_in(part, place + step, depth + 1)


def parts_of(value: Any) -> Iterator[tuple[str, Any]]:
    """Its items or its attributes, each with the code that reaches it."""
    if isinstance(value, (list, tuple)):
        yield from ((f"[{position}]", item) for position, item in enumerate(value))
    elif isinstance(value, dict):
        for key, item in value.items():
            yield f"[{key.item() if package(key) == 'numpy' else key!r}]", item
    elif not callable(value) or package(value) != "builtins":
        yield from ((f".{name}", item) for name, item in getattr(value, "__dict__", {}).items())


def is_model(value: Any) -> bool:
    return is_booster(value) or predicts(value)


def suitable(model: Any, candidates: list[dict[str, Any]]) -> list[str]:
    """The files of recorded rows that have the columns the model expects, the likeliest first."""
    names, width = _expected_columns(model)
    own_class = class_name(model)
    found = []
    for candidate in candidates:
        if names is not None and candidate["names"] is not None:
            # A pipeline may pick its columns by name, from a wider frame.
            matches = set(names) <= set(candidate["names"])
        else:
            matches = width in (None, candidate["width"])
        # A model that does not say what it expects is given only rows that its class was given.
        is_own = own_class in candidate["classes"]
        if matches and (is_own or width is not None):
            exact = names is not None and names == candidate["names"]
            same_role = candidate["for_model"] == is_model(model)
            found.append(
                ((not same_role, not candidate["saved_here"], not is_own, not exact), candidate)
            )
    return [candidate["file"] for _, candidate in sorted(found, key=lambda pair: pair[0])]


def says_what_it_takes(model: Any) -> bool:
    """False for an encoder of labels, whose error may only mean that it got another's column."""
    return is_model(model) or _expected_columns(model)[1] is not None


def output(model: Any, features: Features) -> Any:
    """A model's predictions, or what a transformer makes of the rows, as numbers."""
    import numpy as np

    if is_model(model):
        return predict(model, features, classes_of(model))
    method = model.transform if hasattr(model, "transform") else model.predict
    result = method(features.table)
    if is_sparse(result):
        # A fixed mixture of the columns keeps a wide matrix small, and shows any change in it.
        return np.asarray(result @ np.cos(np.arange(result.shape[1])))
    return as_numbers(result)


def is_fitted(model: Any) -> bool:
    if is_booster(model):
        return True
    if library(model) == "catboost":
        return bool(model.is_fitted())
    if is_pipeline(model):
        return any(is_fitted(step) for _, step in model.steps if is_estimator(step))
    # A team's class need not end the names of what it learnt with an underscore.
    learnt = any(name.endswith("_") for name in vars(model)) or booster_of(model) is not None
    return learnt or library(model) == "other"


def _does_anything(estimator: Any) -> bool:
    declared = any(hasattr(type(estimator), name) for name in ("predict", "transform"))
    return declared and is_fitted(estimator)


def _expected_columns(model: Any) -> tuple[list[str] | None, int | None]:
    """Names are None where the library may have made them up or changed them."""
    if derives_from(model, "lightgbm") and booster_of(model) is not None:
        return None, booster_of(model).num_feature()
    if derives_from(model, "xgboost") and booster_of(model) is not None:
        booster = booster_of(model)
        return booster.feature_names, booster.num_features()
    if library(model) == "catboost":
        return [str(name) for name in model.feature_names_], len(model.feature_names_)
    names = getattr(model, "feature_names_in_", None)
    if names is None or (is_pipeline(model) and library(model.steps[0][1]) == "lightgbm"):
        return None, getattr(model, "n_features_in_", None)
    return [str(name) for name in names], len(names)
