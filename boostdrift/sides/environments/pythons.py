"""Which Python a side runs on. uv finds it, or downloads it."""

import os
import platform
import re
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from packaging.markers import Marker
from packaging.specifiers import InvalidSpecifier, SpecifierSet

from boostdrift.sides.environments.uv import UvError, private_folder, uv
from boostdrift.support.errors import UserError


@dataclass(frozen=True)
class Python:
    version: str
    # Where the host found it. A cluster's machines may have it elsewhere.
    path: Path

    @property
    def markers(self) -> Mapping[str, str]:
        return {
            "python_full_version": self.version,
            "implementation_version": self.version,
            "python_version": ".".join(self.version.split(".")[:2]),
        }

    def meets(self, marker: Marker | None, extra: str = "") -> bool:
        return marker is None or marker.evaluate({**self.markers, "extra": extra})

    @property
    def own_packages(self) -> list[str]:
        """What is installed beneath pip's packages, which only a Conda environment has."""
        return []

    def distributions(self) -> set[str]:
        """The names by which pip knows those packages."""
        return set()

    def executable(self) -> Path:
        return self.path


def bundled_setuptools(python: Path) -> list[Path]:
    """The wheel that `python -m venv` installs, if this Python has one."""
    query = (
        "import sysconfig as s; "
        "print(s.get_path('stdlib') + '/ensurepip/_bundled'); "
        "print(s.get_config_var('WHEEL_PKG_DIR') or '')"
    )
    # Debian and Fedora keep the wheel apart from the standard library.
    folders = subprocess.check_output([python, "-ISc", query], text=True).splitlines()
    wheels = [wheel for name in folders if name for wheel in Path(name).glob("setuptools-*.whl")]
    return wheels[:1]


def running_python() -> Python:
    return Python(platform.python_version(), Path(sys.executable).resolve())


@cache
def find_python(request: str, source: str) -> Python:
    """`request` is a version such as 3.12, a range such as >=3.10,<3.13, or a path."""
    if is_among(platform.python_version(), request):
        return running_python()
    wanted = str(Path(request).absolute()) if os.sep in request else request
    pyenv = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv")
    if not request[:1].isdigit() and (pyenv / "versions" / request / "bin").is_dir():
        wanted = str(pyenv / "versions" / request)
    variables = {"PATH": _path_with_pyenv(pyenv)}
    with private_folder() as folder:
        arguments = ("python", "find", "--system", "--no-project", "--", wanted)
        with suppress(UvError):
            return _inspect(uv(*arguments, folder=folder, variables=variables))
        with suppress(UvError):
            once = {"UV_HTTP_RETRIES": "0"}
            if os.environ.get("UV_PYTHON_DOWNLOADS") != "never":
                uv("python", "install", "--no-bin", "--", wanted, folder=folder, variables=once)
                return _inspect(uv(*arguments, folder=folder, variables=variables))
    raise UserError(
        f"Python {request}, which {source} asks for, was not found and could not be downloaded. "
        "Install it, or give --python another version or the path of an interpreter."
    )


def is_among(version: str, request: str) -> bool:
    # A bare version stands for all releases that start with it.
    wanted = f"=={request}.*" if request[:1].isdigit() else request
    try:
        return SpecifierSet(wanted).contains(version, prereleases=True)
    except InvalidSpecifier:
        return False


def _path_with_pyenv(root: Path) -> str:
    """pyenv's shims run only the selected version, so uv gets the real folders in their place."""

    def order(folder: Path) -> list[int]:
        # Of a range, the oldest Python has wheels for the most releases. Its newest patch is best.
        numbers = [int(x) for x in re.findall(r"\d+", folder.parent.name)]
        return [*numbers[:2], *(-number for number in numbers[2:])]

    versions = sorted(root.glob("versions/3.*/bin"), key=order)
    others = [x for x in os.get_exec_path() if Path(x) != root / "shims"]
    return os.pathsep.join([*map(str, versions), *others])


def _inspect(path: str) -> Python:
    query = "import sys; print(sys.executable); print(*sys.version_info[:3], sep='.')"
    answer = subprocess.check_output([path.strip(), "-ISc", query], text=True)
    executable, version = answer.splitlines()
    return Python(version, Path(executable).resolve())
