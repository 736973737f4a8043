"""The calls that run a declared recipe on a side, and what their outcomes can depend on."""

from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from boostdrift.running import code
from boostdrift.running.calls import Call
from boostdrift.settings.cases import Recipe
from boostdrift.sides.environments.building import dependencies
from boostdrift.sides.environments.locks import library_name
from boostdrift.sides.side import Side
from boostdrift.study.fitting.messages import FitJob, Job
from boostdrift.study.models import adapter_for
from boostdrift.study.pipeline import libraries
from boostdrift.study.pipeline.costs import estimated_cost
from boostdrift.support.files import text_digest


def fit_call(side: Side, job: FitJob, table: Path) -> Call:
    return replace(call_for(side, job, table, job.recipe, job.metric), cost=estimated_cost(job))


def call_for(side: Side, job: Job, table: Path, recipe: Recipe, metric: str | None = None) -> Call:
    """Any job, under the libraries that matter to `recipe`."""
    in_tree = libraries.uses_project_files(recipe, metric, side.tree.source)
    return Call(
        environment=side.environment,
        job=job,
        files={"table": table},
        fingerprint=fingerprint(side, recipe, metric),
        cacheable=not in_tree,
        folder=side.copies if in_tree else None,
        imports=libraries.modules_of(recipe, side.lock.versions),
    )


def fingerprint(side: Side, recipe: Recipe, metric: str | None = None) -> str:
    """A digest of everything but the job itself that can affect a recipe's fit."""
    if libraries.uses_project_files(recipe, metric, side.tree.source):
        return side.fingerprint
    return _built_in_fingerprint(side, tuple(libraries.affecting(recipe)))


def packages(side: Side, recipe: Recipe) -> dict[str, str]:
    """The versions of the packages that a recipe can use."""
    if libraries.is_custom(recipe):
        return dict(side.lock.versions)
    return _with_dependencies(side, tuple(libraries.affecting(recipe)))


def with_settings(job: FitJob, values: dict[str, Any]) -> FitJob:
    adapter, params, seed = adapter_for(job.recipe.model), job.recipe.params, job.recipe.seed
    for name, value in values.items():
        if name in adapter.seed_names:
            seed = value
        elif name in adapter.rounds_names:
            params = adapter.with_rounds(params, value)
        else:
            params = params | {name: value}
    recipe = replace(job.recipe, params=params, seed=seed)
    return replace(job, recipe=recipe, describe=False, formats=[])


def outcome_settings(recipe: Recipe) -> set[str]:
    return {
        *(adapter_for(recipe.model).rounds_names if recipe.early_stopping else ()),
        *(recipe.search.space if recipe.search else ()),
    }


@cache
def _built_in_fingerprint(side: Side, names: tuple[str, ...]) -> str:
    ours = code.code_digest(code.without_other_libraries(side.fitting_code, names))
    return text_digest([side.platform, _with_dependencies(side, names), ours])


@cache
def _with_dependencies(side: Side, names: tuple[str, ...]) -> dict[str, str]:
    versions, needs = side.lock.versions, dependencies(side.lock)
    waiting = [package for package in versions if library_name(package) in names]
    found: dict[str, str] = {}
    while waiting:
        package = waiting.pop()
        if package in versions and package not in found:
            found[package] = versions[package]
            waiting += needs.get(package, [])
    return dict(sorted(found.items()))
