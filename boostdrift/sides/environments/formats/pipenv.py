"""Pipfile.lock and Pipfile. As with `pipenv sync`, the development packages are left out."""

import json
import os
from dataclasses import replace
from pathlib import Path

from packaging.markers import Marker, default_environment
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from boostdrift.sides.environments.documents import Table, read_toml
from boostdrift.sides.environments.formats.pylock import archive_pin
from boostdrift.sides.environments.formats.pyproject import refuse_stale
from boostdrift.sides.environments.formats.requirements import add_place
from boostdrift.sides.environments.indexes import Indexes, public_index, unless_pypi
from boostdrift.sides.environments.local_files import local_path, local_pin
from boostdrift.sides.environments.pins import Declared, Pin, exact_version
from boostdrift.sides.environments.pythons import Python


def read(file: Path, python: Python) -> Declared:
    document = json.loads(file.read_bytes())
    entries = _declared(document["default"], document["_meta"].get("sources", []), file, python)
    pins = [_pin(requirement, entries, file.parent) for requirement in entries.requirements]
    locked = replace(entries, pins=pins, requirements=[], complete=True)
    develop = _declared(document.get("develop", {}), [], file, python).requirements
    locked.optional = {x.name: version for x in develop if (version := exact_version(x))}
    wanted = read_pipfile(file.with_name("Pipfile"), python).requirements
    refuse_stale(locked, wanted, file.name, "Pipfile", "Run `pipenv lock`")
    return locked


def read_pipfile(file: Path, python: Python) -> Declared:
    document = read_toml(file)
    return _declared(document.get("packages", {}), document.get("source", []), file, python)


def required_python(file: Path) -> str:
    document = json.loads(file.read_bytes())["_meta"] if file.suffix else read_toml(file)
    requires = document.get("requires", {})
    return str(requires.get("python_full_version") or requires.get("python_version") or "")


def _declared(packages: Table, sources: list[Table], file: Path, python: Python) -> Declared:
    urls = {x.get("name"): unless_pypi(os.path.expandvars(x["url"])) for x in sources}
    # Pipenv looks only in the first source, unless a package names another.
    first = next(iter(urls.values()), "")
    declared = Declared(indexes=Indexes(default=first), files=[file])
    for package, value in packages.items():
        name, entry = (
            canonicalize_name(package),
            {"version": value} if isinstance(value, str) else value,
        )
        markers = [f"{key} {entry[key]}" for key in default_environment() if key in entry]
        if not all(python.meets(Marker(x)) for x in (*markers, entry.get("markers")) if x):
            continue
        declared.hashes[name] = tuple(sorted(entry.get("hashes", ())))
        if (index := urls.get(entry.get("index"), first)) != first:
            declared.index_of[name] = index or public_index()
        extras = set(entry.get("extras", ()))
        if place := os.path.expandvars(_place(entry)):
            add_place(declared, name, place, extras, file.parent)
        else:
            version = entry.get("version", "*")
            declared.requirements.append(Requirement(name + ("" if version == "*" else version)))
            declared.requirements[-1].extras = extras
    return declared


def _place(entry: Table) -> str:
    if "git" not in entry:
        return str(entry.get("file") or entry.get("path") or "")
    revision = f"@{entry['ref']}" if "ref" in entry else ""
    inside = f"#subdirectory={entry['subdirectory']}" if "subdirectory" in entry else ""
    return f"git+{entry['git'].removeprefix('git+')}{revision}{inside}"


def _pin(requirement: Requirement, entries: Declared, folder: Path) -> Pin:
    name, hashes = requirement.name, entries.hashes[requirement.name]
    if not requirement.url:
        version = exact_version(requirement)
        if version is None:
            raise ValueError(f"{name} has no version")
        index, extras = entries.index_of.get(name, ""), tuple(sorted(requirement.extras))
        return Pin(name, version, index=index, hashes=hashes, extras=extras)
    if path := local_path(requirement.url, folder):
        return local_pin(name, "", path, hashes)
    return archive_pin(name, "", requirement.url, hashes)
