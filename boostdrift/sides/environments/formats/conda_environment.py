"""environment.yml, as `conda env create` reads it, and what all three Conda formats give."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from packaging.requirements import Requirement
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from boostdrift.sides.environments.conda.packages import Conda, Package
from boostdrift.sides.environments.documents import Table
from boostdrift.sides.environments.formats import requirements
from boostdrift.sides.environments.pins import Declared
from boostdrift.sides.environments.pythons import Python

USUAL_CHANNEL = "conda-forge"


@dataclass(frozen=True)
class CondaFile:
    conda: Conda
    # pip's packages depend on the Python, which is known once Conda's are.
    read_pip: Callable[[Python], Declared]
    # The file itself, and then those that it was made from.
    files: Sequence[Path]
    # Empty unless the file is a true lock.
    packages: Sequence[Package] = ()
    # How to write a true lock again.
    remedy: str = ""
    # What the sources of a true lock ask of pip.
    asked_of_pip: Callable[[Python], list[Requirement]] = lambda _: []


def load(file: Path) -> Table:
    try:
        # Given bytes, the parser also reads the UTF-16 that PowerShell writes.
        document = YAML(typ="safe").load(file.read_bytes())
    except YAMLError as error:
        raise ValueError(f"it is not valid YAML: {error}") from None
    if not isinstance(document, dict):
        raise ValueError("it does not describe a Conda environment")
    return document


def read(file: Path, document: Table) -> CondaFile:
    specs, pip_lines = dependencies(document)
    named = [name for name in document.get("channels") or () if name != "nodefaults"]
    channels = [channel_of(name, file.parent) for name in named or [USUAL_CHANNEL]]
    variables = [(str(key), str(value)) for key, value in (document.get("variables") or {}).items()]
    conda = Conda(tuple(channels), tuple(specs), tuple(variables))
    return CondaFile(conda, partial(requirements.read, file, lines=pip_lines), [file])


def dependencies(document: Table) -> tuple[list[str], list[str]]:
    """Conda's specs, and the lines of the `pip:` section."""
    specs: list[str] = []
    pip_lines: list[str] = []
    for entry in document["dependencies"]:
        if isinstance(entry, str):
            specs.append(entry)
        elif isinstance(entry, dict) and entry.keys() == {"pip"}:
            pip_lines += entry["pip"] or []
        else:
            raise ValueError(f"{entry} is neither a package nor a `pip:` section")
    return specs, pip_lines


def channel_of(name: str, folder: Path) -> str:
    """A channel may be a folder, and its URL may take a token from the environment."""
    if name.startswith((".", "/")):
        return (folder / name).resolve().as_uri()
    return os.path.expandvars(name)
