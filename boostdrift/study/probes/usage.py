"""Whether a team's model uses the feature that a probe tries."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from boostdrift.study.models import adapter_for
from boostdrift.study.probes.bank import Probe, bank_of
from boostdrift.study.probes.tables import LEVELS
from boostdrift.tasks.objectives import OBJECTIVE_SETTINGS

# The objective that each library takes for a task when it is given none.
DEFAULT_OBJECTIVES = {
    "regression": ("reg:squarederror", "regression", "RMSE", "squared_error"),
    "binary": ("binary:logistic", "binary", "Logloss", "log_loss", "gini"),
    "multiclass": ("multi:softprob", "multiclass", "MultiClass", "log_loss", "gini"),
    "ranking": ("rank:ndcg", "lambdarank", "YetiRank"),
}
# Settings that show what a model was fitted with, where the caller does not say.
SIGNS = {
    "categories": ("enable_categorical", "cat_features", "categorical_feature"),
    "early stopping": ("early_stopping_rounds", "early_stopping_round", "od_wait"),
}
# Libraries report a setting that is off in these ways.
UNSET = ("", "()", "[]", "none", "nan", "auto")


def is_used(
    probe: Probe,
    library: str,
    params: Mapping[str, Any],
    task_name: str,
    model: str | None = None,
    fitted_with: Collection[str] = (),
) -> bool:
    """`params` may be the declared settings or all the effective ones, under any of their names.

    `model` tells scikit-learn's models apart, by the names that a case gives them. `fitted_with`
    holds what settings cannot show: "categories", "gaps", "weights", "early stopping", "search".
    """
    if probe.library != library or model not in (None, probe.recipe.model):
        return False
    adapter = adapter_for(probe.recipe.model)
    given = {k: x for k, x in adapter.with_usual_names(dict(params)).items() if _is_set(x)}
    shown = [name for name, signs in SIGNS.items() if any(given.get(sign) for sign in signs)]
    if not set(_circumstances(probe)) <= {*fitted_with, *shown}:
        return False
    # Regression stands for every task, unless the probe is about the task itself.
    about_task = probe.feature in ("objective", "defaults", "small models", "ranking")
    if about_task and probe.table.task.replace("share", "regression") != task_name:
        return False
    defaults = bank_of(library)["defaults"]
    for name, tried in probe.tries.items():
        if name in OBJECTIVE_SETTINGS[library] and name not in given:
            if tried not in DEFAULT_OBJECTIVES.get(task_name, ()):
                return False
        elif not _agrees(tried, given.get(name, defaults.get(name)), defaults.get(name)):
            return False
    return True


def _circumstances(probe: Probe) -> Iterator[str]:
    shape = probe.table.shape
    if shape in LEVELS:
        yield "categories"
    elif shape != "plain" and not probe.tries:
        yield shape
    if probe.table.weighted:
        yield "weights"
    if probe.recipe.early_stopping:
        yield "early stopping"
    if probe.recipe.search:
        yield "search"
    if probe.observe not in ("predictions", "plain call"):
        yield probe.observe


def _is_set(value: Any) -> bool:
    return str(value).casefold() not in UNSET


def _agrees(tried: Any, value: Any, default: Any) -> bool:
    """A choice must be the same. An amount or a list only has to differ from the default."""
    if value is None:
        return False
    if isinstance(tried, bool):
        return str(value).casefold() in (str(tried).casefold(), str(int(tried)))
    if isinstance(tried, str) and tried[0].isalpha():
        return _choice(str(value)) == _choice(tried)
    try:
        return default is None or abs(float(value) - default) > 1e-6 * abs(default)
    except (TypeError, ValueError):
        return True


def _choice(text: str) -> str:
    """CatBoost adds options to a name, as in Quantile:alpha=0.8."""
    return text.partition(":")[0] if "=" in text else text
