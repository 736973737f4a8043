"""pixi.lock, with the environment that `pixi run` would use."""

import os
from pathlib import Path

import rattler
from packaging.requirements import Requirement
from rattler.exceptions import ParseCondaLockError

from boostdrift.sides.environments.conda.channels import package_of, this_platform
from boostdrift.sides.environments.conda.packages import Conda
from boostdrift.sides.environments.documents import Table, read_toml
from boostdrift.sides.environments.formats.conda_environment import CondaFile
from boostdrift.sides.environments.formats.conda_lock import add_locked
from boostdrift.sides.environments.pins import Declared
from boostdrift.sides.environments.pythons import Python

REMEDY = "Run `pixi lock`"


def environment_name() -> str:
    return os.environ.get("PIXI_ENVIRONMENT_NAME") or "default"


def manifest_of(lock: Path) -> Path:
    own = lock.with_name("pixi.toml")
    return own if own.is_file() else lock.with_name("pyproject.toml")


def read(file: Path) -> CondaFile:
    try:
        environment = rattler.LockFile.from_path(file).environment(environment_name())
    except ParseCondaLockError as error:
        raise ValueError(str(error)) from None
    if environment is None:
        raise ValueError(f"it has no environment named {environment_name()}")
    platforms = [each for each in environment.platforms() if each.name == this_platform()]
    if not platforms:
        raise ValueError(f"it has no packages for {this_platform()}. Add that platform to it.")
    for locked in environment.packages(platforms[0]) or ():
        if isinstance(locked, rattler.CondaLockedSourcePackage):
            raise ValueError(f"only pixi itself can build its package {locked.name} from source")
    records = environment.conda_repodata_records_for_platform(platforms[0]) or []
    pip = Declared(complete=True)
    for package in environment.pypi_packages_for_platform(platforms[0]) or ():
        sha256 = (package.hashes and package.hashes.sha256) or b""
        add_locked(pip, package.name, package.version, package.location, sha256.hex(), file.parent)

    manifest = manifest_of(file)
    document = read_toml(manifest)
    specs = [f"{name} {version}" for name, version in _asked_for(document, "dependencies").items()]

    def asked_of_pip(python: Python) -> list[Requirement]:
        ranges = _asked_for(document, "pypi-dependencies")
        lines = [name + version.removeprefix("*") for name, version in ranges.items()]
        lines += document.get("project", {}).get("dependencies", ())
        return [each for each in map(Requirement, lines) if python.meets(each.marker)]

    channels = tuple(map(str, environment.channels()))
    conda = Conda(channels, tuple(specs), tuple(_variables(document).items()))
    packages = [package_of(record) for record in records]
    return CondaFile(conda, lambda _: pip, [file, manifest], packages, REMEDY, asked_of_pip)


def _tables(document: Table) -> list[Table]:
    """The parts of a manifest that apply to the environment on this platform, the weakest first."""
    settings = document.get("tool", {}).get("pixi", document)
    environment = settings.get("environments", {}).get(environment_name(), {})
    if isinstance(environment, list):
        environment = {"features": environment}
    features = [] if environment.get("no-default-feature") else [settings]
    for name in environment.get("features", ()):
        features.append(settings.get("feature", {}).get(name, {}))
    tables = []
    for feature in features:
        targets = feature.get("target", {})
        tables += [feature, *(targets.get(key, {}) for key in ("unix", "linux", this_platform()))]
    return tables


def _asked_for(document: Table, section: str) -> dict[str, str]:
    ranges = {}
    for table in _tables(document):
        for name, value in table.get(section, {}).items():
            ranges[name] = value if isinstance(value, str) else value.get("version", "*")
    return ranges


def _variables(document: Table) -> dict[str, str]:
    """A value that refers to another variable would need pixi's shell, and is left out."""
    variables: dict[str, str] = {}
    for table in _tables(document):
        variables |= table.get("activation", {}).get("env", {})
    return {name: value for name, value in variables.items() if "$" not in value}
