"""The repository's own packages, which a lock installs from their folders."""

import shutil
from importlib.metadata import distributions
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from boostdrift.sides.environments.documents import read_toml, remembered
from boostdrift.sides.environments.indexes import Indexes
from boostdrift.sides.environments.local_files import source_files
from boostdrift.sides.environments.pins import Folder
from boostdrift.sides.environments.pythons import Python
from boostdrift.sides.environments.uv import UvError, private_folder, uv
from boostdrift.support.errors import UserError
from boostdrift.support.files import file_digest

# A build reads sources and settings. Larger files are data.
LARGEST_SOURCE = 1_000_000
DECIDE_METADATA = (".py", ".toml", ".cfg", ".txt", ".in", ".pip", ".lock", ".json", ".yaml", ".yml")


def project_name(folder: Path) -> str:
    """Empty if only a build can tell."""
    document = read_toml(folder / "pyproject.toml")
    table = document.get("project") or document.get("tool", {}).get("poetry", {})
    return canonicalize_name(table.get("name", ""))


def requirements_of(
    folder: Folder, top: Path, python: Python, indexes: Indexes
) -> list[Requirement]:
    """What a project depends on, with the extras that were asked of it."""
    project = read_toml(folder.path / "pyproject.toml").get("project")
    if project and not {"dependencies", "optional-dependencies"} & {*project.get("dynamic", ())}:
        lines = [(line, "") for line in project.get("dependencies", ())]
        for extra, group in project.get("optional-dependencies", {}).items():
            lines += [(line, canonicalize_name(extra)) for line in group]
    else:
        lines = [(line, "") for line in _built_requirements(folder.path, top, python, indexes)]
    extras = {"", *map(canonicalize_name, folder.extras)}
    every = [(Requirement(line), extra) for line, extra in lines]
    found = [
        x for x, of in every if of in extras and any(python.meets(x.marker, e) for e in extras)
    ]
    # One extra may ask for others by the project's own name.
    name = project_name(folder.path)
    own = [x for x in found if canonicalize_name(x.name) == name]
    if more := {canonicalize_name(extra) for x in own for extra in x.extras} - extras:
        return requirements_of(Folder(folder.path, folder.extras | more), top, python, indexes)
    return [requirement for requirement in found if requirement not in own]


def install_editable(folder: Path, top: Path, site: Path, python: Path, indexes: Indexes) -> None:
    # Tools that read the version from Git's tags fail in a copy without them.
    tagless = {"SETUPTOOLS_SCM_PRETEND_VERSION": "0", "PDM_BUILD_SCM_VERSION": "0"}
    variables = indexes.variables() | ({} if (top / ".git").exists() else tagless)
    arguments = ("--no-deps", "--no-sources", "--link-mode=copy", *indexes.arguments())
    with private_folder() as private:
        try:
            command = ("pip", "install", f"-p{python}", f"--target={site}", f"-e{folder}")
            uv(*command, *arguments, folder=private, variables=variables)
        except UvError as error:
            where = folder.relative_to(top).as_posix()
            reason = str(error).partition(" hint:")[0][-400:]
            raise UserError(f"cannot install the project in {where!r}. ({reason})") from None


def copy_sources(files: list[Path], top: Path, copy: Path) -> None:
    for file in files:
        (target := copy / file.relative_to(top)).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(file, target)


def sources_for(folder: Path, top: Path) -> list[Path]:
    """A project's files, and those in the folders above it, such as a shared README."""
    above = [x for x in folder.parents if x.is_relative_to(top)]
    files = [*source_files(folder), *(x for parent in above for x in sorted(parent.iterdir()))]
    return [x for x in files if x.is_file() and x.stat().st_size <= LARGEST_SOURCE]


def _built_requirements(folder: Path, top: Path, python: Python, indexes: Indexes) -> list[str]:
    """A build writes beside its sources, so it runs in a copy."""
    files = [file for file in sources_for(folder, top) if file.name != ".git"]
    where = folder.relative_to(top)

    def build() -> list[str]:
        with private_folder() as private:
            copy, site = private / "top", private / "site"
            copy_sources(files, top, copy)
            install_editable(copy / where, copy, site, python.executable(), indexes)
            return [line for x in distributions(path=[str(site)]) for line in x.requires or ()]

    deciding = [file for file in files if file.suffix in DECIDE_METADATA]
    digests = {file.relative_to(top).as_posix(): file_digest(file) for file in deciding}
    return list(remembered(["project", python.version, where.as_posix(), digests], build))
