"""One side of a comparison: a project's settings and code under one set of pins."""

import os
import platform
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from packaging.requirements import Requirement

from boostdrift.comparison.resolving import Resolution, Wish, by_library, with_extras
from boostdrift.fitting.messages import FitJob, Job
from boostdrift.models import LIBRARIES
from boostdrift.pipeline.cases import with_defaults
from boostdrift.pipeline.jobs import JobFactory
from boostdrift.pipeline.own_code import own_code
from boostdrift.running import code, libraries
from boostdrift.running.costs import estimated_cost
from boostdrift.running.environment import Environment
from boostdrift.running.runner import Task
from boostdrift.running.venvs import find_python
from boostdrift.settings.cases import Recipe
from boostdrift.settings.pins import read_pins
from boostdrift.settings.project import Project
from boostdrift.support import layout
from boostdrift.support.files import PACKAGE, text_digest

# A side's own copy of boostdrift can serve as its worker while it agrees with ours in these.
MESSAGE_FORMAT = (
    "fitting/messages.py", "fitting/worker.py", "settings/cases.py", "settings/datasets.py",
    "support/archive.py", "data/table.py", "data/holdouts.py", "data/splits.py",
    "models/adapter.py", "models/encoding.py",
)  # fmt: skip


def wish_of(project: Project, python: str | None) -> Wish:
    interpreter = find_python(python)
    pins = read_pins(project.root / layout.REQUIREMENTS)
    preferred = by_library(pins.for_python(interpreter[1]).values())
    needed = preferred.keys() & {*libraries.OPTIONAL, *LIBRARIES}
    for case_id in project.checked_cases:
        case = with_defaults(project, case_id)
        needed.update(libraries.needed_by(case))
        for name, extra in by_library(map(Requirement, case.requirements)).items():
            if not (name in preferred or extra.specifier or extra.url):
                raise project.error(case_id, ("requirements",), f"pin {name} in requirements.txt")
            preferred[name] = with_extras(preferred.get(name, extra), extra)
    options, unnamed = tuple(pins.index_options), frozenset(pins.unnamed)
    return Wish(interpreter, frozenset(needed), preferred, {}, options, unnamed)


@dataclass
class Side:
    factory: JobFactory
    resolution: Resolution

    def __post_init__(self) -> None:
        self._fingerprints: dict[str, str] = {}

    @property
    def project(self) -> Project:
        return self.factory.project

    @cached_property
    def own_package(self) -> Path | None:
        """The boostdrift source in this side's folder, where the project is boostdrift itself."""
        package = self.project.root / PACKAGE.name
        return package if (package / "fitting").is_dir() else None

    @cached_property
    def runs_own_package(self) -> bool:
        return bool(self.own_package) and code.package_code(MESSAGE_FORMAT) == code.package_code(
            MESSAGE_FORMAT, self.own_package or PACKAGE
        )

    @cached_property
    def _package_code(self) -> code.Code:
        own = self.own_package if self.runs_own_package else None
        return code.package_code(code.IN_WORKERS, own or PACKAGE)

    @cached_property
    def environment(self) -> Environment:
        lock = self.resolution.lock
        sources = self._package_code | own_code(
            self.project.checked_cases.values(), self.project.root
        )
        versions = {k: v for k, v in self.resolution.installed.items() if not v.startswith("@")}
        return Environment(lock.python.rpartition(".")[0], versions, sources, lock)

    def has(self, library: str) -> bool:
        return library in self.resolution.wish.libraries

    def packages(self, recipe: Recipe) -> dict[str, str]:
        if libraries.is_custom(recipe):
            return self.resolution.installed
        return self.resolution.closure(filter(self.has, libraries.affecting(recipe)))

    def code_digest(self, recipe: Recipe) -> str:
        ours = code.without_other_libraries(self._package_code, libraries.affecting(recipe))
        return code.code_digest(ours | own_code([recipe], self.project.root))

    def fingerprint(self, recipe: Recipe) -> str:
        """All but the job itself that can affect a recipe's fit."""
        kind = repr([recipe.model, libraries.affecting(recipe)])
        if kind not in self._fingerprints:
            # Fits from another machine or BLAS kernel would pass for drift.
            machine = [platform.node(), os.environ.get("OPENBLAS_CORETYPE")]
            python = self.resolution.wish.python[1]
            parts = [python, machine, self.packages(recipe), self.code_digest(recipe)]
            self._fingerprints[kind] = text_digest(parts)
        return self._fingerprints[kind]

    def task(self, job: FitJob, table: Path) -> Task:
        return self.errand(job, table, job.recipe, estimated_cost(job))

    def errand(self, job: Job, table: Path, recipe: Recipe, cost: float = 0) -> Task:
        """Any job, under the libraries that matter to `recipe`."""
        imports = libraries.modules_of(recipe, self.resolution.wish.libraries)
        # A team's own estimator may read any file or variable.
        determined = not libraries.is_custom(recipe)
        return Task(
            self.environment, job, table, self.fingerprint(recipe), imports, cost, determined
        )
