"""Checking a case against its model and table, and filling in what it leaves to defaults."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from packaging.requirements import InvalidRequirement, Requirement

from boostdrift.data.table import Task
from boostdrift.models import adapter_for
from boostdrift.models.adapter import Adapter, first_of
from boostdrift.models.metrics import metric_named
from boostdrift.settings.cases import Case, EarlyStopping
from boostdrift.settings.project import Project
from boostdrift.support.errors import UserError

ROUND_LIMIT = 3000


@contextmanager
def blame(project: Project, case_id: str, *setting: str) -> Iterator[None]:
    try:
        yield
    except (UserError, InvalidRequirement) as error:
        raise project.error(case_id, setting, str(error).splitlines()[0]) from None


def with_defaults(project: Project, case_id: str) -> Case:
    case = project.all_cases[case_id]
    with blame(project, case_id, "model"):
        adapter = adapter_for(case.model)
    with blame(project, case_id, "requirements"):
        for line in case.requirements:
            Requirement(line)
    if case.early_stopping and not adapter.stops_early:
        raise project.error(case_id, ("early_stopping",), f"{case.model} cannot stop early")
    if "shap" in case.explain and type(adapter).shap is Adapter.shap:
        raise project.error(case_id, ("explain",), f"{case.model} has no SHAP values of its own")
    if seeds := [name for name in adapter.seed_names if name in case.params]:
        seed = first_of(case.params, adapter.seed_names)
        if type(seed) is not int or seed < 0:
            raise project.error(case_id, ("params", seeds[0]), "must be a whole number, 0 or more")
        params = {name: value for name, value in case.params.items() if name not in seeds}
        case = replace(case, seed=seed, params=params)
    if case.search and not case.search.space:
        free = {k: v for k, v in adapter.default_space.items() if k not in case.params}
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


def with_metric(project: Project, case_id: str, case: Case, task: Task) -> Case:
    own = adapter_for(case.model).objective_metric(case.params) if task == "regression" else None
    with blame(project, case_id, "metric"):
        metric = metric_named(case.metric or own, task)
    if case.search:
        with blame(project, case_id, "search", "scoring"):
            metric_named(case.search.scoring, task)
    return replace(case, metric=metric.name)
