"""Which packages a case's result can depend on."""

import platform
from collections.abc import Callable, Container, Iterable
from contextlib import suppress
from functools import cache
from importlib import metadata

from packaging.requirements import Requirement

from boostdrift.settings.cases import Recipe
from boostdrift.sides.environments.names import MODULES, TWINS, library_name
from boostdrift.study.models import LIBRARIES, adapter_for
from boostdrift.study.models.adapters import custom

UNDER_EVERY_FIT = ("numpy", "scipy", "pandas", "scikit-learn")
# pandas keeps text in pyarrow wherever that is installed.
OPTIONAL = ("pyarrow",)


def is_custom(recipe: Recipe) -> bool:
    return adapter_for(recipe.model).library == custom.LIBRARY


def needed_by(recipe: Recipe) -> list[str]:
    """The libraries without which a recipe cannot run."""
    own = [] if is_custom(recipe) else [adapter_for(recipe.model).library]
    extras = [library_name(Requirement(line).name) for line in recipe.requirements]
    return list(dict.fromkeys([*UNDER_EVERY_FIT, *own, *_tuner(recipe), *extras]))


def affecting(recipe: Recipe) -> list[str]:
    """A team's own estimator may use any model library without saying so."""
    maybe = LIBRARIES if is_custom(recipe) else []
    return list(dict.fromkeys([*needed_by(recipe), *OPTIONAL, *maybe]))


def modules_of(recipe: Recipe, present: Container[str]) -> list[str]:
    """What a worker imports before it starts the clock. A team's own modules are not among them."""
    optional = [name for name in OPTIONAL if name in present]
    own = "scikit-learn" if is_custom(recipe) else adapter_for(recipe.model).library
    return ["pandas", *optional, *_tuner(recipe), MODULES.get(own, own)]


def uses_project_files(
    recipe: Recipe, metric: str | None, is_file: Callable[[str], object]
) -> bool:
    """Whether a fit runs a team's code, or has a setting that names one of the team's files."""
    scoring = recipe.search and recipe.search.scoring
    texts = (value for value in recipe.params.values() if isinstance(value, str))
    return ":" in f"{recipe.model}{metric}{scoring}" or any(map(is_file, texts))


@cache
def installed(library: str) -> dict[str, str]:
    """The version of each distribution that provides a library to this interpreter."""
    found = {}
    for package in (library, *(twin for twin, name in TWINS.items() if name == library)):
        with suppress(metadata.PackageNotFoundError):
            found[package] = metadata.version(package)
    return found


def installed_versions(libraries: Iterable[str]) -> dict[str, str]:
    return {k: v for library in sorted(set(libraries)) for k, v in installed(library).items()}


def this_python() -> str:
    return ".".join(platform.python_version_tuple()[:2])


def _tuner(recipe: Recipe) -> list[str]:
    return ["optuna"] if recipe.search and recipe.search.method == "optuna" else []
