"""The models that a case can name."""

from boostdrift.study.models.adapter import Adapter
from boostdrift.study.models.adapters import catboost, custom, lightgbm, scikit_learn, xgboost
from boostdrift.support.errors import UserError, nearest

MODELS: dict[str, Adapter] = {
    **scikit_learn.MODELS,
    "xgboost": xgboost.XGBoost(),
    "lightgbm": lightgbm.LightGBM(),
    "catboost": catboost.CatBoost(),
}
LIBRARIES = list(dict.fromkeys(adapter.library for adapter in MODELS.values()))


def adapter_for(model: str) -> Adapter:
    if ":" in model:
        return custom.Custom(model)
    if model not in MODELS:
        raise UserError(
            f"unknown model {model!r}. {nearest(model, MODELS)} "
            "Name an estimator of your own as module:name."
        )
    return MODELS[model]
