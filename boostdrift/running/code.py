"""Source code as one more dependency of a result."""

import hashlib
from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path

from packaging.version import Version

from boostdrift.support.cache import touch
from boostdrift.support.files import PACKAGE, cache_folder, shipped, text_digest, write

Code = dict[str, bytes]
# Declared cases and probes are fitted by our own code, which needs this Python or a later one.
OLDEST_PYTHON = "3.11"
IN_WORKERS = (
    "__init__.py", "support/**/*.py", "settings/**/*.py", "tasks/*.py", "data/*.py",
    "running/__init__.py", "running/fits.py", "running/worker/*.py",
    "study/__init__.py", "study/models/**/*.py", "study/fitting/**/*.py",
)  # fmt: skip
# Two copies of boostdrift can exchange jobs and fits while they agree in these.
MESSAGES = (
    "running/worker/*.py", "running/fits.py", "study/fitting/messages.py",
    "study/fitting/handlers.py", "settings/cases.py", "settings/datasets.py", "support/archive.py",
    "data/table.py", "data/holdouts.py", "data/splits.py", "study/models/adapter.py",
    "study/models/encoding.py",
)  # fmt: skip
_DATA = ("stage.py", "support/**/*", "settings/**/*", "tasks/*", "data/**/*")
_FITS = (*_DATA, "study/*/**/*", "running/**/*", "sides/environments/names.py")
# What each group of stages runs: parts of the package, and its modules in stages/.
GROUPS = {
    "data": (_DATA, ("fetch", "generate", "read", "split")),
    "fits": (_FITS, ("plan", "train")),
    "report": ((*_FITS, "*/*findings.py", "check/ids.py", "report/**/*"), ("evaluate", "report")),
}


def can_fit_on(python: str) -> bool:
    return Version(python).release >= Version(OLDEST_PYTHON).release


def package_code(patterns: Iterable[str], package: Path = PACKAGE) -> Code:
    paths = {path for pattern in patterns for path in package.glob(pattern)}
    return _read(paths, package.parent)


def recorder_code() -> Code:
    """The files of a folder that goes first on the path of a command, and on that of a worker."""
    package = _package_folder("boostdrift_recorder")
    code = {
        path.relative_to(package.parent).as_posix(): path.read_bytes()
        for path in sorted(package.rglob("*.py"))
    }
    code["sitecustomize.py"] = code.pop("boostdrift_recorder/watch/sitecustomize.py")
    # Under a name of its own, it neither needs nor disturbs a cloudpickle in the team's lock.
    cloudpickle = _package_folder("cloudpickle") / "cloudpickle.py"
    return code | {"boostdrift_cloudpickle.py": cloudpickle.read_bytes()}


def group_code(group: str) -> Code:
    patterns, stages = GROUPS[group]
    modules = shipped("stages")
    code = package_code(patterns) | _read([modules / f"{x}.py" for x in stages], modules.parent)
    if "boostdrift/running/sandbox.py" in code:
        recorder = _package_folder("boostdrift_recorder")
        code |= _read([recorder / "guard.py"], recorder.parent)
    return code


def without_other_libraries(code: Code, libraries: Iterable[str]) -> Code:
    """An edit to one library's adapter or probes is nothing to the others."""
    own = {"__init__", "custom", *(name.replace("-", "_") for name in libraries)}
    return {
        name: content
        for name, content in code.items()
        if Path(name).parent.name not in ("adapters", "banks") or Path(name).stem in own
    }


def code_digest(code: Code) -> str:
    return text_digest({name: hashlib.sha256(text).hexdigest() for name, text in code.items()})[:12]


def unpack(code: Code) -> Path:
    """A folder that holds this code and nothing else, to put on a worker's path."""
    folder = cache_folder("code") / code_digest(code)
    touch(folder)
    for name, content in code.items():
        if not (folder / name).is_file() or (folder / name).read_bytes() != content:
            write(folder / name, content)
    return folder


def _read(paths: Iterable[Path], base: Path) -> Code:
    """By their names on an import path that holds `base`."""
    named = {path.relative_to(base): path for path in sorted(paths) if path.is_file()}
    return {
        name.as_posix(): path.read_bytes()
        for name, path in named.items()
        if not any(part.startswith((".", "__pycache__")) for part in name.parts)
    }


def _package_folder(name: str) -> Path:
    spec = find_spec(name)
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError(name=name)
    return Path(spec.origin).parent
