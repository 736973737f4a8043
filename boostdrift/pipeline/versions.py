"""The record of the environment, through which DVC sees an upgrade."""

import platform
from collections.abc import Iterator
from typing import Any

from boostdrift.models import LIBRARIES
from boostdrift.pipeline.cases import with_defaults
from boostdrift.pipeline.own_code import own_code
from boostdrift.pipeline.stages import Stages
from boostdrift.running import code, libraries
from boostdrift.settings.pins import read_pins
from boostdrift.settings.project import Project
from boostdrift.support import layout
from boostdrift.support.errors import missing_library
from boostdrift.support.processor import this_platform

OUTSIDE_FITS = ("duckdb",)


def record(project: Project, stages: Stages) -> dict[str, Any]:
    """Versions, and digests of the code. An error here comes before any output is removed."""
    cases = {case_id: with_defaults(project, case_id) for case_id in project.all_cases}
    needed = [name for case_id in project.cases for name in libraries.needed_by(cases[case_id])]
    for name in needed:
        if not libraries.installed(name):
            raise missing_library(name)
    names = [*needed, *libraries.OPTIONAL, *LIBRARIES, *OUTSIDE_FITS]
    estimators = own_code(cases.values(), project.root)
    return {
        "python": libraries.this_python(),
        "platform": this_platform(),
        "libraries": libraries.installed_versions(names),
        "code": {group: code.code_digest(code.group_code(group)) for group in code.GROUPS}
        | {"estimators": code.code_digest(estimators) if estimators else "none"},
        "training": " ".join(stages.training),
    }


def departures_from_pins(versions: dict[str, str]) -> Iterator[str]:
    if not layout.REQUIREMENTS.exists():
        return
    pins = read_pins(layout.REQUIREMENTS).for_python(platform.python_version())
    by_library = {libraries.library_name(package): pin for package, pin in pins.items()}
    for package, version in versions.items():
        pin = by_library.get(libraries.library_name(package))
        if pin and not pin.specifier.contains(version, prereleases=True):
            yield f"{package} {version} is installed, but {layout.REQUIREMENTS} has {pin}"
