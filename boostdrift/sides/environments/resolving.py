"""Asking uv for exact releases that satisfy some requirements."""

import json
import re
import tomllib
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from html import escape
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from boostdrift.sides.environments.documents import Table
from boostdrift.sides.environments.formats.pylock import pin_of
from boostdrift.sides.environments.indexes import Indexes
from boostdrift.sides.environments.local_files import local_path, local_pin
from boostdrift.sides.environments.names import NUMERIC
from boostdrift.sides.environments.pins import Pin, exact_version
from boostdrift.sides.environments.pythons import Python
from boostdrift.sides.environments.uv import UvError, private_folder, uv


@dataclass(frozen=True)
class Request:
    python: Python
    indexes: Indexes
    requirements: list[str]
    constraints: list[str] = field(default_factory=list)
    overrides: Collection[str] = ()
    # Packages that are not installed, whoever depends on them.
    excluded: Collection[str] = ()
    # Versions that are kept wherever the requirements allow it.
    preferred: Mapping[str, str] = field(default_factory=dict)
    index_of: Mapping[str, str] = field(default_factory=dict)
    files: Collection[str] = ()
    wheels_only: Collection[str] = tuple(NUMERIC)


def resolve(request: Request) -> list[Pin]:
    """Releases from an index come without hashes, since only the project's own are binding."""
    pins = []
    # uv writes URLs without their logins, which the install will need again.
    given = re.findall(
        r"://([^/\s]+@)([^/\s]+)", " ".join([*request.requirements, *request.constraints])
    )
    for package in _from_cache(request) or compile_packages(request):
        pin = pin_of(package, Path("/"), {}) if "directory" not in package else _folder(package)
        for login, host in given:
            pin = replace(pin, url=pin.url.replace(f"://{host}/", f"://{login}{host}/", 1))
        index = request.index_of.get(pin.name, "")
        pins.append(pin if pin.url or pin.content else Pin(pin.name, pin.version, index=index))
    return pins


def _from_cache(request: Request) -> list[Table]:
    """Exact pins resolve alike on any day, and uv's cache is far quicker than an index."""
    lines = [*request.requirements, *request.constraints]
    exact = {_name(x) for x in lines if _name(x) and exact_version(Requirement(x))}
    if request.indexes.can_use_cache_alone and exact.issuperset(map(_name, request.requirements)):
        with suppress(UvError):
            packages = compile_packages(request, "--offline")
            if all(package["name"] in exact for package in packages):
                return packages
    return []


def compile_packages(request: Request, *options: str) -> list[Table]:
    """The entries of a pylock.toml, with absolute paths. Raises UvError."""
    direct = {_name(line) for line in request.requirements if "://" in line}
    from_source = {*direct, *map(canonicalize_name, request.indexes.no_binary)}
    wheels_only = set() if ":all:" in from_source else set(request.wheels_only) - from_source
    with private_folder() as folder:
        bound = [x for x in request.requirements if _name(x) in request.index_of]
        inputs = {
            "wanted.txt": [line for line in request.requirements if line not in bound],
            "constraints.txt": request.constraints,
            "overrides.txt": request.overrides,
            "excluded.txt": request.excluded,
            "pyproject.toml": _pyproject(bound, request.index_of, request.indexes.links),
            # uv keeps the versions in an existing output file wherever it can.
            "pylock.toml": _pylock(request.preferred, request.index_of),
        }
        for name, lines in inputs.items():
            (folder / name).write_text("\n".join(lines), encoding="utf-8")
        indexes = with_files(request.indexes, request.files, folder)
        arguments = [
            *("-c", "constraints.txt", "--overrides=overrides.txt", "--excludes=excluded.txt"),
            *(f"-p{request.python.executable()}", *indexes.arguments(), *options),
            *(f"--only-binary={name}" for name in sorted(wheels_only)),
        ]
        run = partial(uv, "pip", folder=folder, variables=indexes.variables())
        if beneath := request.python.distributions():
            # pip leaves a Conda package in place unless a requirement rules out its release.
            trial = ("install", "--dry-run", "-r", "wanted.txt", "-r", "pyproject.toml")
            plan = run(*trial, *arguments, report=True)
            replaced = map(canonicalize_name, re.findall(r"(?m)^ - ([\w.-]+)", plan))
            excluded = [*request.excluded, *beneath.difference(replaced)]
            (folder / "excluded.txt").write_text("\n".join(excluded), encoding="utf-8")
        run("compile", "wanted.txt", "pyproject.toml", "--no-header", "-opylock.toml", *arguments)
        document = tomllib.loads((folder / "pylock.toml").read_text(encoding="utf-8"))
    packages: list[Table] = document.get("packages", [])
    for package in packages:
        single = [package.get(kind, {}) for kind in ("archive", "sdist", "directory")]
        for file in (*single, *package.get("wheels", ())):
            if "path" in file:
                file["path"] = str(folder / file["path"])
    return packages


def with_files(indexes: Indexes, files: Iterable[str], folder: Path) -> Indexes:
    """Offers uv files that no index lists, through a page of links."""
    if not (links := [f'<a href="{escape(url)}">file</a>' for url in files]):
        return indexes
    (page := folder / "files.html").write_text("\n".join(links), encoding="utf-8")
    return replace(indexes, links=(*indexes.links, str(page)))


def _folder(package: Table) -> Pin:
    path = local_path(package["directory"]["path"], Path("/")) or Path()
    return local_pin(package["name"], package.get("version", ""), path)


def _name(line: str) -> str:
    """Empty for a bare URL."""
    try:
        return canonicalize_name(Requirement(line).name)
    except ValueError:
        return ""


def _pyproject(bound: list[str], index_of: Mapping[str, str], flat: Collection[str]) -> list[str]:
    """Only this file can tie a package to one index. TOML's strings are written like JSON's."""
    names = {_name(line) for line in bound if "://" not in line}
    urls = sorted({index_of[name] for name in names})
    lines = ["[project]", 'name = "boostdrift-side"', 'version = "0"']
    lines += [f"dependencies = {json.dumps(bound)}", "[tool.uv.sources]"]
    lines += [f'"{name}" = {{index = "i{urls.index(index_of[name])}"}}' for name in sorted(names)]
    for number, url in enumerate(urls):
        lines += ["[[tool.uv.index]]", f'name = "i{number}"', f"url = {json.dumps(url)}"]
        lines += ["explicit = true", f'format = "{"flat" if url in flat else "simple"}"']
    return lines


def _pylock(versions: Mapping[str, str], index_of: Mapping[str, str]) -> list[str]:
    lines = ['lock-version = "1.0"', 'created-by = "boostdrift"']
    for name, version in versions.items():
        lines += ["[[packages]]", f'name = "{name}"', f"version = {json.dumps(version)}"]
        # For a package that is tied to an index, uv keeps only a version from that index.
        lines += [f"index = {json.dumps(index_of[name])}"] if name in index_of else []
    return lines if versions else [*lines, "packages = []"]
