"""What kind of model an object is, and which models lie inside it."""

from __future__ import annotations

from typing import Any, Iterator

from boostdrift_recorder.data.tables import derives_from

BOOSTING_LIBRARIES = ("xgboost", "lightgbm", "catboost")
MODEL_PACKAGES = ("sklearn", *BOOSTING_LIBRARIES)
UNSUPERVISED_KINDS = ("clusterer", "density_estimator", "DensityEstimator")


def is_search(model: Any) -> bool:
    return derives_from(model, "sklearn", "BaseSearchCV") or (
        type(model).__name__.endswith("SearchCV") and hasattr(model, "estimator")
    )


def is_pipeline(model: Any) -> bool:
    return derives_from(model, "sklearn", "Pipeline")


def is_booster(model: Any) -> bool:
    return derives_from(model, "xgboost", "Booster") or derives_from(model, "lightgbm", "Booster")


def is_estimator(model: Any) -> bool:
    return derives_from(model, "sklearn", "BaseEstimator") or derives_from(
        model, "catboost", "CatBoost"
    )


def chain(model: Any, prefix: str = "") -> list[tuple[str, Any]]:
    """From the outermost estimator to the final model, with the prefix of each one's settings.

    A search adds no prefix, since settings are those of its winner.
    """
    inner = None
    if is_search(model):
        inner, step = getattr(model, "best_estimator_", model.estimator), ""
    elif is_pipeline(model) and is_estimator(model.steps[-1][1]):
        inner, step = model.steps[-1][1], model.steps[-1][0] + "__"
    elif derives_from(model, "sklearn", "TransformedTargetRegressor"):
        inner, step = getattr(model, "regressor_", model.regressor), "regressor__"
    return [(prefix, model), *([] if inner is None else chain(inner, prefix + step))]


def final_model(model: Any) -> Any:
    return chain(model)[-1][1]


def class_name(model: Any) -> str:
    names = [type(part).__name__ for _, part in chain(model)]
    return "(".join(names) + ")" * (len(names) - 1)


def library(model: Any) -> str:
    for name in BOOSTING_LIBRARIES:
        if derives_from(model, name):
            return name
    inherited = (base for base in type(model).__mro__ if "fit" in vars(base))
    fitted_by = str(next(inherited, type(model)).__module__)
    return "scikit-learn" if fitted_by.startswith("sklearn.") else "other"


def booster_of(model: Any) -> Any:
    """The library's own model inside a fitted estimator of XGBoost or LightGBM, or else None."""
    return model if is_booster(model) else getattr(model, "__dict__", {}).get("_Booster")


def estimator_type(model: Any) -> str | None:
    """The type that scikit-learn would give the final model, or "ranker"."""
    model = final_model(model)
    for base in type(model).__mro__:
        if base.__name__ in ("XGBRanker", "LGBMRanker", "CatBoostRanker"):
            return "ranker"
    try:
        declared = model.__sklearn_tags__().estimator_type
    except Exception:
        # Tags came with scikit-learn 1.6, and fail for estimators written before it.
        declared = None
    declared = declared or getattr(model, "_estimator_type", None)
    for mixin, name in (("ClassifierMixin", "classifier"), ("RegressorMixin", "regressor")):
        if declared is None and derives_from(model, "sklearn", mixin):
            declared = name
    return None if declared is None else str(declared)


def predicts(model: Any, is_fitted: bool = True) -> bool:
    """Whether this estimator is a model, and not a transformer or a clusterer."""
    final = final_model(model)
    # Some estimators know which of their class's methods they have only once they are fitted.
    owner = final if is_fitted else type(final)
    has_method = hasattr(owner, "predict") or hasattr(owner, "predict_proba")
    return has_method and estimator_type(final) not in UNSUPERVISED_KINDS


def estimators_in(value: Any) -> Iterator[Any]:
    """The estimators and splitters among the settings, however deep, from the outside in."""
    if isinstance(value, (list, tuple)):
        for item in value:
            yield from estimators_in(item)
    elif isinstance(value, dict):
        yield from estimators_in(list(value.values()))
    elif not isinstance(value, type):
        if hasattr(value, "get_params"):
            yield value
            yield from estimators_in(own_params(value))
        elif hasattr(value, "get_n_splits"):
            yield value


def own_params(estimator: Any) -> dict[str, Any]:
    try:
        return dict(estimator.get_params(deep=False))
    except (AttributeError, RuntimeError, TypeError):
        # A team's class need not keep its arguments as scikit-learn asks, unless it is cloned.
        return {}
