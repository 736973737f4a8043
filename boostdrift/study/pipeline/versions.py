"""The record of the environment, through which DVC sees an upgrade."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from packaging.requirements import Requirement

from boostdrift.running import code
from boostdrift.settings.project import Project
from boostdrift.sides.environments import finding
from boostdrift.sides.environments.names import library_name
from boostdrift.sides.environments.pythons import running_python
from boostdrift.study.models import LIBRARIES
from boostdrift.study.pipeline import libraries
from boostdrift.study.pipeline.cases import with_defaults
from boostdrift.study.pipeline.own_code import project_digest
from boostdrift.study.pipeline.stages import Stages
from boostdrift.support.errors import UserError, missing_library
from boostdrift.support.processor import this_platform

OUTSIDE_FITS = ("duckdb", "openpyxl")


def record(project: Project, stages: Stages) -> dict[str, Any]:
    """Versions, and digests of the code. An error here comes before any output is removed."""
    cases = {case_id: with_defaults(project, case_id) for case_id in project.all_cases}
    needed = [name for case_id in project.cases for name in libraries.needed_by(cases[case_id])]
    for name in needed:
        if not libraries.installed(name):
            raise missing_library(name)
    names = [*needed, *libraries.OPTIONAL, *LIBRARIES, *OUTSIDE_FITS]
    return {
        "python": libraries.this_python(),
        "platform": this_platform(),
        "libraries": libraries.installed_versions(names),
        "code": {group: code.code_digest(code.group_code(group)) for group in code.GROUPS}
        | {"estimators": project_digest(project, project.all_cases) or "none"},
        "training": " ".join(stages.training),
    }


def departures_from_pins(versions: dict[str, str]) -> Iterator[str]:
    """Only reads the lock, since this runs before every `dvc repro` and must work offline."""
    project, python = Path.cwd(), running_python()
    top = next((x for x in (project, *project.parents) if (x / ".git").exists()), project)
    try:
        file = finding.find_locks(project, top, None)[0]
        declared = finding.read_declared(file, project, python)
    except UserError:
        return  # The pipeline runs without a lock. A check needs one, and says what is wrong.
    exact = [Requirement(f"{pin.name}=={pin.version}") for pin in declared.pins if pin.version]
    installed = {library_name(package): package for package in versions}
    for pin in (*exact, *declared.requirements, *declared.constraints):
        package = installed.get(library_name(pin.name))
        if package and not pin.specifier.contains(versions[package], prereleases=True):
            yield (
                f"{package} {versions[package]} is installed, but "
                f"{finding.label(file, project)} has {pin.name}{pin.specifier}"
            )
