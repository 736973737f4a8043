"""Which file is a side's lock, and which Python goes with it."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from packaging.requirements import Requirement

from boostdrift.sides.environments.documents import read_text, read_toml
from boostdrift.sides.environments.formats import pipenv, pylock, pyproject, requirements, uv_lock
from boostdrift.sides.environments.names import NUMERIC, library_name
from boostdrift.sides.environments.pins import Declared, allows
from boostdrift.sides.environments.pythons import Python, find_python, running_python
from boostdrift.support.errors import UserError
from boostdrift.support.files import write
from boostdrift.support.masking import mask_sources

# Of several that agree, the first is used, because the later ones are often exported from it.
LOCKS = (
    "uv.lock", "poetry.lock", "Pipfile.lock", "pylock.toml", "pixi.lock", "conda-lock.yml",
    "requirements.txt",
)  # fmt: skip
# These seldom pin everything, so a lock in the same folder comes first.
CONDA = ("environment.yml", "environment.yaml", "conda.yaml", "conda.yml")
CHOOSE = "--lock FILE, or with compare.lock in the settings"


class NoLock(UserError):
    """The project does not say which packages it needs."""


def folders_up(project: Path, top: Path) -> list[Path]:
    return [project, *(folder for folder in project.parents if folder.is_relative_to(top))]


def label(file: Path, folder: Path) -> str:
    return Path(os.path.relpath(file, folder)).as_posix()


def find_locks(project: Path, top: Path, named: str | None) -> list[Path]:
    """The lock to use, and then the others in its folder."""
    if named:
        if not (file := Path(os.path.normpath(project / named))).is_file():
            raise NoLock(f"the lock {named} does not exist.")
        if not file.is_relative_to(top):
            raise UserError(f"the lock {named} lies outside the repository.")
        return [_if_supported(file, project)]
    folders = folders_up(project, top)
    for folder in folders:
        if found := [folder / name for name in LOCKS if (folder / name).is_file()]:
            return _including(found[0]) or found
    for folder in folders:
        if described := _conda_environments(folder):
            return described[:1]
    for file in (folder / "pdm.lock" for folder in folders):
        if file.is_file():
            _if_supported(file, project)
    for folder in folders:
        document = read_toml(folder / "pyproject.toml")
        if (folder / "Pipfile").is_file():
            return [folder / "Pipfile"]
        if "project" in document or "poetry" in document.get("tool", {}):
            return [folder / "pyproject.toml"]
    raise NoLock(
        f"found no {', '.join(LOCKS)}, environment.yml or pyproject.toml here or above. Write "
        f"one, for example with `pip freeze > requirements.txt`, or name yours with {CHOOSE}."
    )


def is_conda(file: Path) -> bool:
    return file.name == "pixi.lock" or file.suffix in (".yml", ".yaml")


def share_python_version(ignored: Mapping[str, Path], top: Path) -> None:
    """A .python-version that Git ignores is the machine's choice, so a revision gets it too."""
    for name, source in ignored.items():
        if name.rpartition("/")[2] == ".python-version" and source.is_file():
            write(top / name, source.read_bytes())


def choose_python(file: Path, project: Path, top: Path, asked: str | None) -> tuple[Python, str]:
    """The interpreter, and what asked for it."""
    if asked:
        return find_python(asked, "--python"), "--python"
    for folder in folders_up(project, top):
        if (path := folder / ".python-version").is_file():
            lines = path.read_text("utf-8-sig", "replace").splitlines()
            words = [word for line in lines for word in line.partition("#")[0].split()]
            if words and words[0] != "system":
                return find_python(words[0], label(path, project)), label(path, project)
    request, source = required_python(file, project)
    return find_python(request, source) if request else running_python(), source


def required_python(file: Path, project: Path) -> tuple[str, str]:
    """The Pythons that a lock was written for, if any are stated, and the file that says so."""
    for path in (file, file.with_name("pyproject.toml")):
        with reading(label(path, project)):
            if request := _python_in(path):
                return request, label(path, project)
    return "", "the running Python"


def read_declared(file: Path, project: Path, python: Python) -> Declared:
    with reading(label(file, project)):
        if is_conda(file):
            from boostdrift.sides.environments.conda.reading import read_libraries

            return read_libraries(file, python)
        tools = read_toml(file).get("tool", {}) if file.name == "pyproject.toml" else {}
        if file.name == "poetry.lock" or "poetry" in tools:
            from boostdrift.sides.environments.formats import poetry

            return (poetry.read_pyproject if tools else poetry.read)(file, python)
        if file.name == "uv.lock":
            return uv_lock.read(file, python, project)
        readers = {
            "Pipfile.lock": pipenv.read,
            "Pipfile": pipenv.read_pipfile,
            "pyproject.toml": pyproject.read,
        }
        other = pylock.read if file.suffix == ".toml" else requirements.read
        return readers.get(file.name, other)(file, python)


def refuse_disagreement(first: Declared, other: Declared, labels: tuple[str, str]) -> None:
    """An export may leave out packages or add tools, but it may not give another release."""
    pins = {library_name(pin.name): pin for pin in first.pins}
    exact = [Requirement(f"{pin.name}=={pin.version}") for pin in other.pins if pin.version]
    for wanted in (*exact, *other.requirements):
        pin = pins.get(library_name(wanted.name))
        if not allows(wanted, pin) if pin else library_name(wanted.name) in NUMERIC:
            has = f"has {pin.name} {pin.version}" if pin else f"lacks {wanted.name}"
            raise UserError(
                f"{labels[0]} and {labels[1]} disagree: the first {has}, and the second asks for "
                f"{wanted.name}{wanted.specifier}. Say which one you install from with {CHOOSE}."
            )


@contextmanager
def reading(name: str) -> Iterator[None]:
    """A file that parses may still lack a key, or hold the wrong type of value."""
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError, RuntimeError) as error:
        reason = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
        raise UserError(
            f"cannot read {name}: {' '.join(mask_sources(reason).split())[:300]}"
        ) from None


def _if_supported(file: Path, project: Path) -> Path:
    if file.name == "pdm.lock":
        raise UserError(
            f"{label(file, project)} is PDM's own format. Write a standard lock beside it with: "
            "pdm export -f pylock -o pylock.toml"
        )
    return file


def _conda_environments(folder: Path) -> list[Path]:
    """Other tools use these names too, so a file must also list dependencies."""
    files = [folder / name for name in CONDA if (folder / name).is_file()]
    return [file for file in files if "dependencies" in read_text(file)]


def _including(lock: Path) -> list[Path]:
    """A requirements.txt is only a part of an environment.yml whose `pip:` section includes it."""
    include = re.compile(rf"(?m)^[ -]*(-r|--requirement)[ =]*(file:)?(\./)?{re.escape(lock.name)}")
    return [file for file in _conda_environments(lock.parent) if include.search(read_text(file))][
        :1
    ]


def _python_in(file: Path) -> str:
    if file.stem == "Pipfile":
        return pipenv.required_python(file)
    if file.suffix != ".toml":
        return ""
    document = read_toml(file)
    if text := document.get("tool", {}).get("poetry", {}).get("dependencies", {}).get("python"):
        from boostdrift.sides.environments.formats.poetry import python_range

        return python_range(text)
    return str(document.get("project", document).get("requires-python", ""))
