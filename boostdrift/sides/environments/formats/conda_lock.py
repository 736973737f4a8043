"""conda-lock.yml, with the categories that `conda-lock install` installs."""

import os
import re
from pathlib import Path
from urllib.parse import urlsplit

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from boostdrift.sides.environments.conda.channels import this_platform
from boostdrift.sides.environments.conda.packages import Conda, Package, name_in
from boostdrift.sides.environments.documents import Table
from boostdrift.sides.environments.formats import conda_environment, requirements
from boostdrift.sides.environments.formats.conda_environment import CondaFile, channel_of
from boostdrift.sides.environments.formats.pylock import PYPI_FILES, archive_pin
from boostdrift.sides.environments.local_files import local_path, local_pin
from boostdrift.sides.environments.pins import Declared, Folder, Pin
from boostdrift.sides.environments.pythons import Python

CATEGORIES = ("main", "dev")
REMEDY = "Run `conda-lock`"
# conda-lock reads a comment such as `# [osx]` as a condition on its line.
CONDITIONAL = re.compile(r"^\s*-\s*(.*?)\s*#\s*\[.*\]", re.MULTILINE)


def read(file: Path, document: Table) -> CondaFile:
    platform, metadata = this_platform(), document["metadata"]
    if platform not in metadata["platforms"]:
        raise ValueError(f"it has no packages for {platform}. Add that platform, and lock again.")
    packages, pip = {}, Declared(complete=True)
    for entry in document["package"]:
        if entry["platform"] != platform or entry.get("category", "main") not in CATEGORIES:
            continue
        url = os.path.expandvars(entry["url"])
        if entry["manager"] == "conda":
            packages[entry["name"]] = _package(entry, url)
        elif all(pin.name != canonicalize_name(entry["name"]) for pin in pip.pins):
            sha256 = entry["hash"].get("sha256", "")
            add_locked(pip, entry["name"], str(entry["version"]), url, sha256, file.parent)

    named = [file.parent / name for name in metadata.get("sources", ())]
    sources = [path for path in named if path.suffix in (".yml", ".yaml") and path.is_file()]
    specs, pip_lines = _asked_for(sources)

    def asked_of_pip(python: Python) -> list[Requirement]:
        read = [requirements.read(source, python, lines) for source, lines in pip_lines.items()]
        return [requirement for declared in read for requirement in declared.requirements]

    channels = tuple(channel_of(channel["url"], file.parent) for channel in metadata["channels"])
    conda, locked = Conda(channels, tuple(specs)), list(packages.values())
    return CondaFile(conda, lambda _: pip, [file, *sources], locked, REMEDY, asked_of_pip)


def add_locked(pip: Declared, name: str, version: str, url: str, sha256: str, folder: Path) -> None:
    """Adds one of pip's packages, which both true locks give as a single URL or path."""
    name, hashes = canonicalize_name(name), (f"sha256:{sha256}",) if sha256 else ()
    if url.startswith("git+"):
        # pixi gives the commit after a `#`, and what the project asked for as a query.
        parts = urlsplit(url)
        if re.fullmatch("[0-9a-f]{40}", parts.fragment):
            inside = "".join(f"#{each}" for each in re.findall("subdirectory=[^&]+", parts.query))
            url = f"{parts._replace(query='', fragment='').geturl()}@{parts.fragment}{inside}"
        pip.pins.append(Pin(name, version, url=url))
    elif url.startswith("direct+"):
        pip.pins.append(archive_pin(name, version, url.removeprefix("direct+"), hashes))
    elif path := local_path(url, folder):
        if path.is_dir():
            pip.folders.append(Folder(path))
        else:
            pip.pins.append(local_pin(name, version, path, hashes))
    else:
        files = () if urlsplit(url).hostname == PYPI_FILES else (url,)
        pip.pins.append(Pin(name, version, files=files, hashes=hashes))


def _package(entry: Table, url: str) -> Package:
    stem = url.rpartition("/")[2].removesuffix(".conda").removesuffix(".tar.bz2")
    depends = [f"{name} {versions}".strip() for name, versions in entry["dependencies"].items()]
    return Package(
        entry["name"],
        str(entry["version"]),
        stem.rpartition("-")[2],
        url,
        sha256=entry["hash"].get("sha256", ""),
        md5=entry["hash"].get("md5", ""),
        depends=tuple(depends),
    )


def _asked_for(sources: list[Path]) -> tuple[list[str], dict[Path, list[str]]]:
    """What the source files ask for on every platform. A later file overrides an earlier one."""
    specs: dict[str, str] = {}
    pip_lines = {}
    for source in sources:
        document = conda_environment.load(source)
        if "dependencies" not in document or document.get("category", "main") not in CATEGORIES:
            continue
        conditional = CONDITIONAL.findall(source.read_text("utf-8", "replace"))
        own_specs, own_lines = conda_environment.dependencies(document)
        specs |= {name_in(spec): spec for spec in own_specs if spec not in conditional}
        pip_lines[source] = [line for line in own_lines if line not in conditional]
    return list(specs.values()), pip_lines
