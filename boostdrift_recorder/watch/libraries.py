"""Which functions and methods of each library are watched."""

from __future__ import annotations

from typing import Any

from boostdrift_recorder.watch import answering, fits, matrices, scoring, uses
from boostdrift_recorder.watch.wrapping import AfterImport, watch_methods, wrap

PREDICTING = (
    "predict", "predict_proba", "predict_log_proba", "decision_function", "inplace_predict",
    "score", "score_samples",
)  # fmt: skip
HANDLERS = {
    "fit": fits.fit_estimator,
    **dict.fromkeys(("fit_transform", "fit_predict", "transform"), uses.transform),
    **dict.fromkeys(("partial_fit", "update"), uses.fit_in_steps),
    **dict.fromkeys(PREDICTING, answering.predict),
    **dict.fromkeys(answering.INSPECTING, answering.inspect),
    "save_model": uses.save_model,
    "load_model": uses.load_model,
}
OBSERVERS = {
    "__reduce_ex__": uses.pickled,
    "save_raw": uses.pickled,
    "__setstate__": uses.unpickled,
}
ATTRIBUTES = answering.is_learnt, answering.attribute


def watch(module: Any) -> None:
    library, _, part = module.__name__.partition(".")
    if library == "sklearn":
        watch_methods(module.BaseEstimator, HANDLERS, OBSERVERS, ATTRIBUTES)
        AfterImport(scoring.HOOKS).install()
    elif library == "catboost":
        watch_methods(module.CatBoost, HANDLERS, OBSERVERS, ATTRIBUTES)
        matrices.watch(library, module.Pool)
        wrap(module, "cv", uses.cross_validate)
    elif part in ("core", "basic"):
        watch_methods(module.Booster, HANDLERS, OBSERVERS, ATTRIBUTES)
        wrap(module.Booster, "__init__", uses.create_booster)
        for name in ("DMatrix", "QuantileDMatrix", "Dataset"):
            if hasattr(module, name):
                matrices.watch(library, getattr(module, name))
    else:
        wrap(module, "train", fits.train, library)
        wrap(module, "cv", uses.cross_validate)
