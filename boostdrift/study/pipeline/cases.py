"""Checking a case against its model and table, and filling in what it leaves to defaults."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from packaging.requirements import InvalidRequirement, Requirement

from boostdrift.data.table import Table
from boostdrift.settings.cases import Case, EarlyStopping
from boostdrift.settings.project import Project
from boostdrift.study.models import adapter_for
from boostdrift.study.models.adapter import Adapter, first_of
from boostdrift.support.archive import Array
from boostdrift.support.errors import UserError
from boostdrift.tasks.kinds import Task
from boostdrift.tasks.metrics import Unscorable
from boostdrift.tasks.objectives import OBJECTIVE_SETTINGS, objective_of

ROUND_LIMIT = 3000


@contextmanager
def _located(project: Project, case_id: str, *setting: str) -> Iterator[None]:
    """Gives an error the place in params.yaml of the setting that caused it."""
    try:
        yield
    except (UserError, InvalidRequirement) as error:
        raise project.error(case_id, setting, str(error).splitlines()[0]) from None


def with_defaults(project: Project, case_id: str) -> Case:
    case = project.all_cases[case_id]
    with _located(project, case_id, "model"):
        adapter = adapter_for(case.model)
    with _located(project, case_id, "requirements"):
        for line in case.requirements:
            Requirement(line)
    if case.early_stopping and not adapter.stops_early:
        raise project.error(case_id, ("early_stopping",), f"{case.model} cannot stop early")
    if "shap" in case.explain and type(adapter).shap is Adapter.shap:
        raise project.error(case_id, ("explain",), f"{case.model} has no SHAP values of its own")
    if case.dates == "datetime" and ":" not in case.model:
        raise project.error(case_id, ("dates",), f"{case.model} takes dates only as days")
    _refuse_aliases(project, case_id, adapter, case.params, "params")
    if case.search:
        _refuse_aliases(project, case_id, adapter, case.search.space, "search", "space")
    if seeds := [name for name in adapter.seed_names if name in case.params]:
        seed = first_of(case.params, adapter.seed_names)
        if type(seed) is not int or seed < 0:
            raise project.error(case_id, ("params", seeds[0]), "must be a whole number, 0 or more")
        params = {name: value for name, value in case.params.items() if name not in seeds}
        case = replace(case, seed=seed, params=params)
    if case.search and not case.search.space:
        fixed = adapter.with_usual_names(case.params)
        free = {k: v for k, v in adapter.default_space.items() if k not in fixed}
        if not free:
            raise project.error(case_id, ("search",), f"give `space`: {case.model} has no default")
        case = replace(case, search=replace(case.search, space=free))
    if case.search and case.search.method == "optuna" and adapter.default_space:
        case = replace(case, early_stopping=case.early_stopping or EarlyStopping())
    rounds_are_given = {*case.params, *(case.search.space if case.search else ())}
    if case.early_stopping and not rounds_are_given & set(adapter.rounds_names):
        # A library's own default of 100 rounds would end most fits before they could stop.
        case = replace(case, params=adapter.with_rounds(case.params, ROUND_LIMIT))
    return case


def _refuse_aliases(
    project: Project, case_id: str, adapter: Adapter, names: Iterable[str], *section: str
) -> None:
    seen: dict[str, str] = {}
    for name in names:
        first = seen.setdefault(adapter.usual_name(name), name)
        if first != name:
            problem = f"is another name for `{first}`, which is also given. Keep one of them."
            raise project.error(case_id, (*section, name), problem)


def with_metrics(project: Project, case_id: str, case: Case, task: Task) -> Case:
    library = adapter_for(case.model).origin[0]
    setting = [name for name in OBJECTIVE_SETTINGS.get(library, ()) if name in case.params]
    with _located(project, case_id, "params", *setting[:1]):
        default = _metric_of_objective(case, task)
    space = case.search.space if case.search else {}
    for name in space.keys() & set(OBJECTIVE_SETTINGS.get(library, ())):
        with _located(project, case_id, "search", "space", name):
            for choice in space[name].extremes:
                trial = replace(case, params=case.params | {name: choice})
                _metric_of_objective(trial, task)
    case = replace(case, metric=case.metrics or [default])
    with _located(project, case_id, "threshold"):
        task.metric(None, case.threshold)
    scoring = [case.search.scoring] if case.search and case.search.scoring else []
    for where, names in ((("metric",), case.metrics), (("search", "scoring"), scoring)):
        with _located(project, case_id, *where):
            for name in names:
                if ":" not in name:
                    task.metric(name)
    return case


def require_scorable(project: Project, case_id: str, case: Case, table: Table, test: Array) -> None:
    """A target that a metric cannot take, such as 0 for the gamma deviance, is refused early."""
    task, truth = table.schema.task, table.truth.take(test)
    with _located(project, case_id, "metric"):
        for name in case.metrics:
            if ":" not in name:
                task.baseline(task.metric(name), truth)


def _metric_of_objective(case: Case, task: Task) -> str:
    library, estimator = adapter_for(case.model).origin
    try:
        objective = objective_of(library, case.params, estimator)
    except Unscorable as error:
        if case.metrics:
            return task.default_metric
        raise Unscorable(f"{error} If the setting is right, name a `metric`.") from None
    if objective and objective.quantiles:
        raise Unscorable("a case predicts one quantile. Declare a case for each.")
    if objective and task.kind not in objective.kinds:
        raise Unscorable(
            f"{objective.name} is an objective for {objective.kind}, "
            f"and {case.data} has a {task.name} target."
        )
    if objective and objective.predicts_log_odds:
        raise Unscorable(
            f"{objective.name} predicts log odds, and a case needs probabilities. "
            "Use binary:logistic, which has the same loss."
        )
    return (objective and objective.metric) or task.default_metric
