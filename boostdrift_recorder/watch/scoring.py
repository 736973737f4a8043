"""Records what the command scores: the labels and the predictions that it gives to a metric.

Which model made the predictions is left to the host, since another process may have made them.
"""

from __future__ import annotations

import inspect
from collections import Counter
from typing import Any

from boostdrift_recorder.data.tables import length, plain_array, take
from boostdrift_recorder.watch.asked_rows import has_room
from boostdrift_recorder.watch.session import callers, context, log, own_work, scope
from boostdrift_recorder.watch.snapshots import store
from boostdrift_recorder.watch.wrapping import hidden_frame, wrap

# By scikit-learn's module and function: the metrics of ours that judge the same thing. A function
# without any still shows the labels.
METRICS = {
    "sklearn.metrics._classification": {
        "accuracy_score": "accuracy", "zero_one_loss": "accuracy", "confusion_matrix": "accuracy",
        "precision_score": "precision", "recall_score": "recall", "f1_score": "f1",
        "fbeta_score": "precision recall", "precision_recall_fscore_support": "precision recall f1",
        "classification_report": "accuracy precision recall f1",
        "balanced_accuracy_score": "recall", "matthews_corrcoef": "", "cohen_kappa_score": "",
        "jaccard_score": "f1", "hamming_loss": "accuracy", "log_loss": "log_loss",
        "brier_score_loss": "brier",
    },
    "sklearn.metrics._ranking": {
        "roc_auc_score": "auc", "roc_curve": "auc", "average_precision_score": "average_precision",
        "precision_recall_curve": "average_precision", "top_k_accuracy_score": "",
    },
    "sklearn.metrics._regression": {
        "mean_squared_error": "rmse", "root_mean_squared_error": "rmse", "r2_score": "rmse",
        "explained_variance_score": "rmse", "mean_absolute_error": "mae",
        "mean_absolute_percentage_error": "mape", "mean_squared_log_error": "rmsle",
        "root_mean_squared_log_error": "rmsle", "mean_pinball_loss": "q{alpha:g}",
        "mean_poisson_deviance": "poisson", "mean_gamma_deviance": "gamma",
        "mean_tweedie_deviance": "tweedie{power:g}", "median_absolute_error": "", "max_error": "",
    },
}  # fmt: skip
# One line may score thousands of times, as in a bootstrap. Past both limits it is not recorded.
SCORES_OF_A_LINE, ROWS_OF_A_LINE = 50, 500_000

_scores: Counter[Any] = Counter()
_rows: Counter[Any] = Counter()


def metrics_of_scorer(scorer: Any) -> list[str]:
    function = getattr(scorer, "_score_func", None)
    known = METRICS.get(getattr(function, "__module__", ""), {})
    metrics = known.get(getattr(function, "__name__", ""), "")
    # These are scikit-learn's defaults for the two metrics that take a number.
    return metrics.format(**{"alpha": 0.5, "power": 0, **getattr(scorer, "_kwargs", {})}).split()


def _watch_metrics(module: Any) -> None:
    for name, metrics in METRICS[module.__name__].items():
        wrap(module, name, _metric, metrics)


def _watch_folds(module: Any) -> None:
    wrap(module, "_fit_and_predict", _fold)


# Each function is wrapped where it is defined, before a scorer or the command can import it.
HOOKS = {
    **dict.fromkeys(METRICS, _watch_metrics),
    "sklearn.model_selection._validation": _watch_folds,
}


@hidden_frame
def _metric(function: Any, metrics: str, /, *args: Any, **kwargs: Any) -> Any:
    if context.inside:
        return function(*args, **kwargs)
    with scope():
        result = function(*args, **kwargs)
    with own_work("noting a score"):
        bound = inspect.signature(function).bind(*args, **kwargs)
        bound.apply_defaults()
        given = bound.arguments
        labels, predicted, *others = given.values()
        if predicted is None or isinstance(predicted, str):
            # While scikit-learn renames this argument, the old name comes last.
            predicted = others[-1]
        line = repr(callers())
        _scores[line] += 1
        _rows[line] += length(labels) or 0
        if _scores[line] <= SCORES_OF_A_LINE or _rows[line] <= ROWS_OF_A_LINE:
            _note(metrics.format(**given).split(), labels, predicted, given.get("sample_weight"))
    return result


@hidden_frame
def _fold(function: Any, /, *args: Any, **kwargs: Any) -> Any:
    """One fold of `cross_val_predict`, which knows the labels of the rows that it holds out."""
    output = function(*args, **kwargs)
    if not context.inside:
        with own_work("noting a fold's labels"):
            given = inspect.signature(function).bind(*args, **kwargs).arguments
            if length(given["y"]):
                _note([], take(given["y"], plain_array(given["test"])), output, None)
    return output


def _note(metrics: list[str], labels: Any, predicted: Any, weights: Any) -> None:
    if not length(labels) or length(labels) != length(predicted) or not has_room():
        return
    given = {"labels": labels, "predicted": predicted, "weights": weights}
    arrays = {
        name: store.put_array(plain_array(values))
        for name, values in given.items()
        if length(values)
    }
    log("score", metrics=metrics, arrays=arrays)
