"""The releases that a new pipeline starts from."""

import re
from functools import cache
from importlib import metadata

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from boostdrift.cli.starter.origin import OWN
from boostdrift.sides.environments.pins import exact_version
from boostdrift.sides.environments.pythons import Python, running_python
from boostdrift.study.pipeline.libraries import OPTIONAL, installed
from boostdrift.support.files import shipped

EXTRA = "study"
# By package, its version and the marker that ends its line.
Releases = dict[str, tuple[str, str]]


def pipeline_needs(python: Python) -> list[Requirement]:
    needs = map(Requirement, metadata.requires(OWN) or [])
    return [need for need in needs if python.meets(need.marker, EXTRA)]


def has_the_extra() -> bool:
    return all(installed(need.name) for need in pipeline_needs(running_python()))


def preferred_releases() -> Releases:
    """What is installed here if that can run a pipeline, and else what gave the study's scores."""
    return _installed_closure() if has_the_extra() else _of_the_study()


def _of_the_study() -> Releases:
    releases = {}
    for line in shipped("requirements.txt").read_text(encoding="utf-8").splitlines():
        if line[:1].isalnum() and running_python().meets((pin := Requirement(line)).marker):
            condition = _platform_condition(pin)
            releases[pin.name] = (exact_version(pin) or "", condition and f" ; {condition}")
    return releases


@cache
def _installed_closure() -> Releases:
    conditions: dict[tuple[str, str], set[str]] = {}
    waiting, seen = [(OWN, EXTRA, ""), *((name, "", "") for name in OPTIONAL)], set()
    while waiting:
        wanted = name, extra, condition = waiting.pop()
        if wanted in seen or not installed(name):
            continue
        seen.add(wanted)
        found = next(iter(installed(name).items()))
        conditions.setdefault(found, set()).add(condition)
        for need in map(Requirement, metadata.requires(found[0]) or []):
            if need.marker is None or need.marker.evaluate({"extra": extra}):
                needed, own = canonicalize_name(need.name), _platform_condition(need)
                waiting += [(needed, part, own or condition) for part in ("", *need.extras)]
    return {
        name: (version, "" if "" in when else f" ; {' or '.join(sorted(when))}")
        for (name, version), when in conditions.items()
        if name != OWN
    }


def _platform_condition(need: Requirement) -> str:
    """A package that only some platforms need keeps its condition, so that others can install.

    Dependabot takes a `python_version` in any condition for the project's own Python.
    """
    condition = str(need.marker or "")
    return (
        "" if "extra" in condition or re.search("python_(full_)?version", condition) else condition
    )
