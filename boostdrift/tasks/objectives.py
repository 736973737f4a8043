"""The task and the metric that go with each library's objectives."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from boostdrift.support.errors import nearest
from boostdrift.tasks.kinds import Classification, MultiOutput, Ranking, Regression, Survival, Task
from boostdrift.tasks.metrics import Unscorable

Settings = Mapping[str, Any]


@dataclass(frozen=True)
class Objective:
    # The kinds of task that it suits, with the usual one first.
    kinds: tuple[str, ...]
    # None stands for the task's default metric.
    metric: str | None = None
    quantiles: tuple[float, ...] = ()
    one_versus_all: bool = False
    predicts_time: bool = False
    # The library gives log odds where probabilities are asked for.
    predicts_log_odds: bool = False
    name: str = ""

    @property
    def kind(self) -> str:
        return self.kinds[0]

    def task(self, classes: int | None = None, outputs: int = 1) -> Task:
        """The task for a target with this many classes, if it has any, and this many columns."""
        kind = "classification" if classes and "classification" in self.kinds else self.kind
        if outputs > 1 and (kind != "regression" or self.quantiles):
            raise Unscorable(f"the objective {self.name} cannot be scored on several targets.")
        if kind == "classification":
            return Classification(classes or 2, self.one_versus_all)
        if self.quantiles or outputs > 1:
            return MultiOutput(len(self.quantiles) or outputs, self.quantiles)
        others = {"ranking": Ranking(), "survival": Survival(self.predicts_time)}
        return others.get(kind, Regression())


VALUES, CLASSES = Objective(("regression",)), Objective(("classification",))
RANKS, RISKS = Objective(("ranking",)), Objective(("survival",))
# These take a target between 0 and 1 as well as two classes.
SHARES = Objective(("regression", "classification"))
LOGISTIC = Objective(("classification", "regression"))
EACH_CLASS, TIMES = replace(CLASSES, one_versus_all=True), replace(RISKS, predicts_time=True)
# `objective_of` completes "q" and "tweedie" with the quantile or the power from the settings.
MAE, MAPE, POISSON, GAMMA, RMSLE, QUANTILE, TWEEDIE = (
    replace(VALUES, metric=name)
    for name in ("mae", "mape", "poisson", "gamma", "rmsle", "q", "tweedie")
)


def _table(*rows: tuple[Objective, str]) -> dict[str, Objective]:
    return {name: replace(row, name=name) for row, names in rows for name in names.split()}


# An objective that is not listed has a loss for which there is no metric here.
OBJECTIVES = {
    "xgboost": _table(
        (VALUES, "reg:squarederror reg:linear reg:pseudohubererror"),
        (RMSLE, "reg:squaredlogerror"),
        (MAE, "reg:absoluteerror"),
        (QUANTILE, "reg:quantileerror"),
        (POISSON, "count:poisson"),
        (GAMMA, "reg:gamma"),
        (TWEEDIE, "reg:tweedie"),
        (SHARES, "reg:logistic"),
        (LOGISTIC, "binary:logistic"),
        (replace(CLASSES, predicts_log_odds=True), "binary:logitraw"),
        (CLASSES, "multi:softprob multi:softmax"),
        (replace(CLASSES, metric="accuracy"), "binary:hinge"),
        (RANKS, "rank:ndcg rank:map rank:pairwise"),
        (RISKS, "survival:cox"),
        (TIMES, "survival:aft"),
    ),
    "lightgbm": _table(
        (VALUES, "regression regression_l2 l2 mean_squared_error mse huber fair"),
        (VALUES, "l2_root root_mean_squared_error rmse"),
        (MAE, "regression_l1 l1 mae mean_absolute_error"),
        (MAPE, "mape mean_absolute_percentage_error"),
        (QUANTILE, "quantile"),
        (POISSON, "poisson"),
        (GAMMA, "gamma"),
        (TWEEDIE, "tweedie"),
        (SHARES, "cross_entropy xentropy"),
        (LOGISTIC, "binary"),
        (CLASSES, "multiclass softmax"),
        (EACH_CLASS, "multiclassova multiclass_ova ova ovr"),
        (RANKS, "lambdarank rank_xendcg xendcg xe_ndcg xe_ndcg_mart xendcg_mart"),
    ),
    "catboost": _table(
        (VALUES, "RMSE Huber LogCosh Lq MultiRMSE"),
        (MAE, "MAE"),
        (MAPE, "MAPE"),
        (QUANTILE, "Quantile MultiQuantile"),
        (POISSON, "Poisson"),
        (TWEEDIE, "Tweedie"),
        (CLASSES, "Logloss CrossEntropy Focal MultiClass"),
        (EACH_CLASS, "MultiClassOneVsAll"),
        (RANKS, "YetiRank YetiRankPairwise PairLogit PairLogitPairwise LambdaMart StochasticRank"),
        (RANKS, "StochasticFilter QueryRMSE QuerySoftMax QueryCrossEntropy GroupQuantile"),
        (RISKS, "Cox"),
        (TIMES, "SurvivalAft"),
    ),
    # Any other estimator or loss of scikit-learn's is scored by its task's default metric.
    "scikit-learn": _table(
        (MAE, "absolute_error"),
        (QUANTILE, "quantile QuantileRegressor"),
        (POISSON, "poisson PoissonRegressor"),
        (GAMMA, "gamma GammaRegressor"),
        (TWEEDIE, "TweedieRegressor"),
    ),
}
# The settings that name the objective. Where several are given, the first counts.
OBJECTIVE_SETTINGS = {
    "xgboost": ("objective",),
    "lightgbm": ("objective_type", "app", "application", "loss", "objective"),
    "catboost": ("loss_function", "objective"),
    "scikit-learn": ("loss", "criterion"),
}
# The settings that hold an objective's quantile or power, and the library's default for it.
QUANTILE_SETTINGS = {
    "xgboost": (("quantile_alpha",), None),
    "lightgbm": (("alpha",), 0.9),
    "catboost": (("alpha",), 0.5),
    "scikit-learn": (("quantile", "alpha"), 0.9),
}
POWER_SETTINGS = ("tweedie_variance_power", "variance_power", "power")


def objective_of(library: str, params: Settings, estimator: str = "") -> Objective | None:
    """None means that the settings leave the choice to the kind of estimator.

    `estimator` is the name of its class. `Unscorable` is raised for an objective without a metric.
    """
    table = OBJECTIVES.get(library, {})
    given = estimator if estimator in table else _first(params, OBJECTIVE_SETTINGS.get(library, ()))
    if given is None:
        return None
    name = str(given)
    if library == "catboost":
        name, _, options = name.partition(":")
        params = dict(re.findall(r"(\w+)=([^;]*)", options))
    elif library == "lightgbm":
        name = name.lower().partition(" ")[0]  # A saved model adds its options after a space.
    if name not in table:
        if library == "scikit-learn":
            return None
        hint = nearest(name, table)
        hint = f" {hint}" if hint.startswith("Did") else ""
        raise Unscorable(f"boostdrift has no metric for {library}'s objective {name!r}.{hint}")
    found = table[name]
    if found.metric == QUANTILE.metric:
        names, default = QUANTILE_SETTINGS[library]
        if name == "QuantileRegressor":
            names, default = ("quantile",), 0.5  # Its `alpha` is a penalty.
        return _at_quantiles(found, _numbers(_first(params, names, default)))
    if found.metric == TWEEDIE.metric:
        default = 0 if name == "TweedieRegressor" else 1.5
        powers = _numbers(_first(params, POWER_SETTINGS, default))
        return _at_power(found, powers[0] if powers else -1)
    return found


def metric_of_objective(library: str, params: Settings, estimator: str = "") -> str | None:
    """The metric that the objective minimises, where that is not the task's default."""
    objective = objective_of(library, params, estimator)
    return objective.metric if objective else None


def _at_quantiles(objective: Objective, levels: tuple[float, ...]) -> Objective:
    if not levels or not all(0 < level < 1 for level in levels):
        raise Unscorable(f"the objective {objective.name} needs a quantile between 0 and 1.")
    if levels[1:]:
        return replace(objective, metric="pinball", quantiles=levels)
    return replace(objective, metric=f"q{levels[0]:.7f}".rstrip("0"))


def _at_power(objective: Objective, power: float) -> Objective:
    if power != 0 and not 1 <= power < 10:
        raise Unscorable(f"the objective {objective.name} needs a power of 0, or of 1 or more.")
    named: dict[float, str] = {0: "rmse", 1: "poisson", 2: "gamma"}
    return replace(objective, metric=named.get(power, f"tweedie{power:g}"))


def _first(params: Settings, names: tuple[str, ...], default: Any = None) -> Any:
    return next((params[name] for name in names if params.get(name) is not None), default)


def _numbers(given: object) -> tuple[float, ...]:
    """Libraries report a number or a list as text too, and in single precision."""
    found = re.findall(r"(?<![\w.])-?(?:\d+\.?\d*|\.\d+)(?:e-?\d+)?", str(given))
    return tuple(float(f"{float(number):.6g}") for number in found)
