"""poetry.lock, and a pyproject.toml for Poetry. Poetry's own library reads its ranges."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from packaging.markers import default_environment
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from poetry.core.constraints.version import Version, parse_constraint
from poetry.core.factory import Factory
from poetry.core.masonry.utils.module import Module
from poetry.core.packages.dependency import Dependency
from poetry.core.version.markers import parse_marker

from boostdrift.sides.environments.documents import Table, read_toml
from boostdrift.sides.environments.formats.pylock import archive_pin
from boostdrift.sides.environments.formats.pyproject import stale
from boostdrift.sides.environments.formats.requirements import add_place
from boostdrift.sides.environments.indexes import Indexes, public_index, with_login
from boostdrift.sides.environments.local_files import local_pin
from boostdrift.sides.environments.pins import Declared, Folder, Pin
from boostdrift.sides.environments.pythons import Python, running_python


def read(file: Path, python: Python) -> Declared:
    declared, wanted, sources = _project(file.with_name("pyproject.toml"), python)
    declared.complete, declared.files = True, [file]
    entries = read_toml(file)["package"]
    declared.optional = {x["name"]: x["version"] for x in entries if _applies(x, python)}
    for name, entry in _reached(entries, wanted, file, python).items():
        source = entry.get("source", {})
        if source.get("type") == "directory":
            declared.folders.append(Folder((file.parent / source["url"]).resolve()))
        else:
            pin = _pin(name, entry, sources, file.parent)
            # An entry without a source was locked from PyPI, whatever else has its name.
            if not source and (declared.indexes.default or declared.indexes.extra):
                pin = replace(pin, index=public_index())
            declared.pins.append(pin)
    return declared


def read_pyproject(file: Path, python: Python) -> Declared:
    declared, wanted, sources = _project(file, python)
    for dependency in wanted:
        requirement = Requirement(dependency.base_pep_508_name)
        if requirement.url:
            add_place(declared, dependency.name, requirement.url, requirement.extras, file.parent)
        else:
            declared.requirements.append(requirement)
        if dependency.source_name in sources:
            declared.index_of[dependency.name] = sources[dependency.source_name]
    return declared


def python_range(text: str) -> str:
    """Poetry's ^3.10 or ~3.9 || ~3.11 as one standard range, that of the running Python if any."""
    ranges = parse_constraint(text).flatten()
    running = Version.parse(running_python().version)
    chosen = next((part for part in ranges if part.allows(running)), ranges[0])
    return "" if chosen.is_any() else str(chosen)


def _project(file: Path, python: Python) -> tuple[Declared, list[Dependency], dict[str, str]]:
    """The project, what `poetry install` asks for by default, and its indexes by name."""
    if not file.is_file():
        raise ValueError("there is no pyproject.toml beside it")
    poetry = Factory().create_poetry(file.parent)
    package, settings = poetry.package, poetry.local_config
    groups = [package.dependency_group(name) for name in sorted(package.dependency_group_names())]
    wanted = [x for group in groups for x in group.dependencies_for_locking]
    wanted = [
        x for x in wanted if not x.is_optional() and x.marker.validate(_marker_values(python))
    ]
    sources, primary, supplemental = {}, [], []
    for source in settings.get("source", ()):
        url = with_login(source.get("url", ""), "POETRY_HTTP_BASIC", source["name"])
        sources[source["name"]] = url
        priority = source.get("priority", "secondary" if source.get("secondary") else "primary")
        if priority in ("primary", "default"):
            primary.append(url or public_index())
        elif priority != "explicit":
            supplemental.append(url or public_index())
    # A primary source takes the place of PyPI.
    *extra, default = primary or [""]
    indexes = Indexes(default, tuple(extra), fallback=tuple(supplemental))
    declared = Declared(indexes=indexes, files=[file])
    if poetry.is_package_mode and _has_code(package.name, file.parent, settings):
        declared.folders.append(Folder(file.parent))
    return declared, wanted, sources


def _has_code(name: str, folder: Path, settings: Mapping[str, Any]) -> bool:
    """Many projects are only scripts, and are installed with --no-root."""
    try:
        return bool(settings.get("packages") or Module(name, str(folder)))
    except ValueError:
        return False


def _reached(
    entries: list[Table], wanted: list[Dependency], file: Path, python: Python
) -> dict[str, Table]:
    """Older locks do not say which entries belong to which group or platform, so this walks."""
    candidates = defaultdict(list)
    for entry in sorted(entries, key=lambda x: Version.parse(x["version"]), reverse=True):
        if _applies(entry, python):
            candidates[canonicalize_name(entry["name"])].append(entry)
    chosen: dict[str, Table] = {}
    seen: set[object] = set()
    waiting = list(wanted)
    while waiting:
        need = waiting.pop()
        fitting = [x for x in candidates[need.name] if _satisfies(x, need)]
        if not fitting:
            version = next((entry["version"] for entry in candidates[need.name]), "")
            asked = need.base_pep_508_name
            raise stale(file.name, "pyproject.toml", asked, version, "Run `poetry lock`")
        candidates[need.name] = fitting
        if chosen.setdefault(need.name, fitting[0]) is not fitting[0]:
            chosen, seen, waiting = {}, set(), list(wanted)
        elif (need.name, need.extras) not in seen:
            seen.add((need.name, need.extras))
            waiting += _needs(fitting[0], need.extras, file.parent, python)
    return chosen


def _applies(entry: Table, python: Python) -> bool:
    markers = entry.get("markers", "")
    by_group = [*markers.values()] if isinstance(markers, dict) else [markers]
    # A group that has no marker of its own needs the entry everywhere.
    everywhere = isinstance(markers, dict) and len(markers) < len(entry.get("groups", ()))
    pythons = parse_constraint(entry.get("python-versions", "*"))
    return pythons.allows(Version.parse(python.version)) and (
        everywhere or any(parse_marker(x).validate(_marker_values(python)) for x in by_group)
    )


def _satisfies(entry: Table, need: Dependency) -> bool:
    if need.is_vcs() and need.source_reference:
        source = entry.get("source", {})
        return need.source_reference in (source.get("reference"), source.get("resolved_reference"))
    return need.is_direct_origin() or need.constraint.allows(Version.parse(entry["version"]))


def _needs(entry: Table, extras: frozenset[Any], folder: Path, python: Python) -> list[Dependency]:
    switched_on = set()
    for extra, lines in entry.get("extras", {}).items():
        for line in lines if canonicalize_name(extra) in extras else ():
            need = Dependency.create_from_pep_508(line, folder)
            switched_on.add(need.name)
            # One extra may ask for others by the package's own name.
            is_own = need.name == canonicalize_name(entry["name"])
            applies = need.marker.validate(_marker_values(python, extra))
            if is_own and applies and not need.extras <= extras:
                return _needs(entry, extras | need.extras, folder, python)
    needs = [
        Factory.create_dependency(name, each, root_dir=folder)
        for name, value in entry.get("dependencies", {}).items()
        for each in (value if isinstance(value, list) else [value])
    ]
    return [
        need
        for need in needs
        if (not need.is_optional() or need.name in switched_on)
        and any(need.marker.validate(_marker_values(python, extra)) for extra in ("", *extras))
    ]


def _marker_values(python: Python, extra: str = "") -> Table:
    return {**default_environment(), **python.markers, "extra": extra}


def _pin(name: str, entry: Table, sources: dict[str, str], folder: Path) -> Pin:
    source, version = entry.get("source", {}), entry["version"]
    hashes = tuple(sorted(x["hash"] for x in entry.get("files", ()) if "sha256:" in x["hash"]))
    inside = f"#subdirectory={source['subdirectory']}" if "subdirectory" in source else ""
    match source.get("type"):
        case "git":
            url = source["url"]
            url = url if "://" in url else f"ssh://{url.replace(':', '/', 1)}"
            return Pin(name, version, url=f"git+{url}@{source['resolved_reference']}{inside}")
        case "url":
            return archive_pin(name, version, source["url"] + inside, hashes)
        case "file":
            return local_pin(name, version, folder / source["url"], hashes)
    index = sources.get(source.get("reference"), source.get("url", ""))
    return Pin(name, version, index=index, hashes=hashes)
