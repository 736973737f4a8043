"""Predictions in one form: (n, k) probabilities for classes, and otherwise the predicted values."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

from boostdrift_recorder.data.hashes import cell_hashes
from boostdrift_recorder.data.rows import OFFSETS, Arguments, bare, find
from boostdrift_recorder.data.tables import as_array, derives_from, length
from boostdrift_recorder.models.settings import plain
from boostdrift_recorder.models.structure import (
    booster_of,
    estimator_type,
    final_model,
    is_booster,
    library,
)

# What a DMatrix needs besides the table, for the model to read it as it did in training.
READING_OPTIONS = ("missing", "enable_categorical", "feature_names", "feature_types")
BINARY = ("binary", "Logloss", "CrossEntropy", "cross_entropy")
MULTICLASS = ("multi", "multiclass", "multiclassova", "MultiClass", "MultiClassOneVsAll")
CATBOOST_FORMS = {
    **dict.fromkeys(
        ("Logloss", "CrossEntropy", "MultiLogloss", "MultiCrossEntropy"), "Probability"
    ),
    **dict.fromkeys(("Poisson", "Tweedie"), "Exponent"),
}
LOG_LINKS = ("poisson", "gamma", "tweedie")


@dataclass(frozen=True)
class Features:
    """Rows to predict."""

    table: Any
    # Reading options and offsets.
    options: Arguments = field(default_factory=dict)

    @classmethod
    def of(cls, table: Any, arguments: Arguments) -> Features:
        wanted = (*READING_OPTIONS, *OFFSETS)
        given = {bare(name): value for name, value in arguments.items() if value is not None}
        return cls(table, {name: given[name] for name in wanted if name in given})


def objective(model: Any) -> str:
    """The name of a boosting library's objective, or "" for any other model."""
    name, booster = library(model), booster_of(model)
    if name == "xgboost" and booster is not None:
        return str(json.loads(booster.save_config())["learner"]["objective"]["name"])
    if name == "lightgbm" and booster is not None:
        found = re.search(r"^objective=(\w+)", booster.model_to_string(num_iteration=1), re.M)
        return found[1] if found else ""
    if name == "catboost":
        params = json.loads(model.get_metadata().get("params", "{}"))
        return str(params.get("loss_function", {}).get("type", ""))
    return ""


def classes_of(model: Any) -> list[Any] | None:
    """The classes that the columns of the predictions stand for, or None if they are values."""
    final = final_model(model)
    family = objective(final).partition(":")[0]
    if is_booster(final):
        if family in MULTICLASS:
            return list(range(_class_count(final)))
        return [0, 1] if family in BINARY else None
    if library(final) == "catboost":
        if family not in (*BINARY, *MULTICLASS) and estimator_type(final) != "classifier":
            return None
        return _listed(final.classes_) or [0, 1]
    if estimator_type(final) not in ("classifier", None):
        return None
    return _listed(getattr(final, "classes_", None))


def gives_probabilities(model: Any) -> bool:
    if objective(final_model(model)) == "binary:hinge":
        return False
    return is_booster(model) or library(model) == "catboost" or hasattr(model, "predict_proba")


def predict(model: Any, features: Features, classes: list[Any] | None) -> Any:
    """With `classes`, a column for each of them, even if this model never saw one."""
    import numpy as np

    if classes is None:
        values = _values(model, features)
        if isinstance(values, list):
            # A classifier of several labels gives the probabilities of each label apart.
            values = np.column_stack([part[:, -1] for part in values])
        values = as_numbers(values)
        return values.ravel() if values.ndim == 2 and values.shape[1] == 1 else values
    known = classes_of(model) or classes
    if is_booster(model) or gives_probabilities(model):
        found = _probabilities(model, features)
    else:
        labels = cell_hashes(as_array(model.predict(features.table)).ravel())
        return (labels[:, None] == cell_hashes(np.array(classes, dtype=object))).astype(np.float64)
    if known == classes:
        return found
    columns = np.zeros((len(found), len(classes)))
    columns[:, [classes.index(name) for name in known]] = found
    return columns


def as_numbers(values: Any) -> Any:
    """Text becomes a hash, which still shows whether it changed."""
    import numpy as np

    array = as_array(values)
    try:
        return array.astype(np.float64)
    except (TypeError, ValueError):
        return cell_hashes(array).astype(np.uint32).astype(np.float64)


def _listed(classes: Any) -> list[Any] | None:
    """None also for a classifier of several outputs, which has a list of classes for each."""
    if classes is None or not length(classes) or length(classes[0]) is not None:
        return None
    return [plain(name) for name in classes]


def _class_count(booster: Any) -> int:
    if library(booster) == "lightgbm":
        return int(booster.num_model_per_iteration())
    return int(json.loads(booster.save_config())["learner"]["learner_model_param"]["num_class"])


def _values(model: Any, features: Features) -> Any:
    import numpy as np

    table, offset = features.table, find(features.options, *OFFSETS)
    name = library(model)
    if name == "catboost":
        form = CATBOOST_FORMS.get(objective(model), "RawFormulaVal")
        values = _catboost(model, features, form)
        return values[:, 1] if objective(model) in BINARY else values
    if name == "xgboost" and is_booster(model):
        return model.predict(_dmatrix(features))
    if offset is not None and library(final_model(model)) == "lightgbm":
        raw = _lightgbm_margins(model, features)
        return np.exp(raw) if objective(final_model(model)) in LOG_LINKS else raw
    kind = estimator_type(model)
    if kind == "outlier_detector" and hasattr(model, "decision_function"):
        return model.decision_function(table)
    if not hasattr(model, "predict") or (kind == "classifier" and hasattr(model, "predict_proba")):
        return model.predict_proba(table)
    return model.predict(table, **_margin(model, features))


def _probabilities(model: Any, features: Features) -> Any:
    import numpy as np

    final = final_model(model)
    name, goal = library(final), objective(final)
    are_margins = goal in ("binary:logitraw", "multi:softmax")
    if library(model) == "catboost":
        found = _catboost(model, features, "Probability")
    elif name == "xgboost" and is_booster(model):
        found = model.predict(_dmatrix(features), output_margin=are_margins)
    elif name == "xgboost" and are_margins and model is final:
        found = model.predict(features.table, output_margin=True, **_margin(model, features))
    elif name == "lightgbm" and find(features.options, *OFFSETS) is not None:
        found, are_margins = _lightgbm_margins(model, features), True
    elif is_booster(model):
        found = model.predict(features.table)
    else:
        found = as_array(model.predict_proba(features.table, **_margin(model, features)))
        # With a custom objective, LightGBM's classifier returns margins.
        are_margins = name == "lightgbm" and callable(getattr(final, "objective", None))
        if goal == "binary:logitraw":
            found, are_margins = found[:, 1], True
    found = np.asarray(found, dtype=np.float64)
    if found.ndim == 1:
        found = np.column_stack([np.zeros_like(found) if are_margins else 1 - found, found])
    if are_margins:
        found = np.exp(found - found.max(axis=1, keepdims=True))
    if are_margins or goal in ("multiclassova", "MultiClassOneVsAll"):
        found = found / found.sum(axis=1, keepdims=True)
    return found


def _margin(model: Any, features: Features) -> Arguments:
    margin = features.options.get("base_margin")
    takes_it = library(final_model(model)) == "xgboost"
    return {"base_margin": margin} if margin is not None and takes_it else {}


def _lightgbm_margins(model: Any, features: Features) -> Any:
    """LightGBM trains on top of `init_score`, and leaves it out of its predictions."""
    import numpy as np

    raw = np.asarray(model.predict(features.table, raw_score=True))
    return raw + np.reshape(as_array(find(features.options, *OFFSETS)), raw.shape, order="F")


def _dmatrix(features: Features) -> Any:
    accepted = (*READING_OPTIONS, "base_margin")
    options = {name: value for name, value in features.options.items() if name in accepted}
    if derives_from(features.table, "pandas"):
        options.setdefault("enable_categorical", True)
    return import_module("xgboost").DMatrix(features.table, **options)


def _catboost(model: Any, features: Features, form: str) -> Any:
    catboost, rows = import_module("catboost"), features.table
    # The model knows how to read a table, but only a Pool can carry a baseline.
    if "baseline" in features.options:
        rows = catboost.Pool(
            rows,
            cat_features=model.get_cat_feature_indices(),
            text_features=model.get_text_feature_indices(),
            baseline=features.options["baseline"],
        )
    return catboost.CatBoost.predict(model, rows, form, thread_count=1)
