"""Leading every way of starting Python to one side's environment, which nothing may change."""

import json
import os
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from shlex import quote

from boostdrift.support.files import write
from boostdrift.support.listing import ENVIRONMENT_MARKERS
from boostdrift.support.scratch import remove

PYTHONS = ("python", "python3", *(f"python3.{minor}" for minor in range(7, 20)))
INSTALLERS = ("uv", "poetry", "pipenv", "pdm", "pip", "pip3")
USUAL_ENVIRONMENTS = (".venv", "venv")
# The side's packages are installed already, and other checks share them. So a step that would
# make or change an environment succeeds without doing anything.
PYTHON = """#!/bin/sh
case "$1 $2 $3" in
  "-m venv "* | "-m virtualenv "* | "-m ensurepip "* | "-m pip install" | "-m pip uninstall") exit 0
esac
exec {python} "$@"
"""
INSTALLER = """#!/bin/sh
for word in "$@"; do
  case "$word" in
    run | tool) break ;;
    install | uninstall | sync | lock | add | remove | update | venv | use) exit 0 ;;
  esac
done
{start}
"""
WITHOUT_THE_TOOL = """if [ "$1" = run ]; then shift; exec "$@"; fi
echo "{name}: command not found" >&2
exit 127"""
ACTIVATE = "deactivate() { :; }\n"


def write_launchers(folder: Path, python: Path, programs: Sequence[Path], search: str) -> None:
    """Fill `folder` like an environment's bin folder. `search` is the PATH of the real tools."""
    scripts = dict.fromkeys(PYTHONS, PYTHON.format(python=quote(str(python))))
    scripts |= {"activate": ACTIVATE, "virtualenv": "#!/bin/sh\n"}
    for name in INSTALLERS:
        tool = shutil.which(name, path=search) or (name == "uv" and _our_uv())
        start = f'exec {quote(tool)} "$@"' if tool else WITHOUT_THE_TOOL.format(name=name)
        scripts[name] = INSTALLER.format(start=start)
    for name, script in scripts.items():
        write(folder / name, os.fsencode(script))
        (folder / name).chmod(0o755)
    for program in (x for place in programs for x in place.glob("*")):
        if not os.path.lexists(folder / program.name):
            (folder / program.name).symlink_to(program)


def write_kernels(folder: Path, python: Path) -> None:
    """Jupyter looks in JUPYTER_PATH before it looks at the kernels that the user installed."""
    arguments = [str(python), "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    kernel = {"argv": arguments, "display_name": "Python 3", "language": "python"}
    write(folder / "kernels/python3/kernel.json", json.dumps(kernel))


def write_handover(folder: Path) -> None:
    write(folder / "sitecustomize.py", Path(__file__).with_name("handover.py").read_bytes())


def user_environments(checkout: Path, project: str) -> list[Path]:
    """The user's own environments, whether they are active or lie in the checkout."""
    found = [Path(x) for x in map(os.environ.get, ("VIRTUAL_ENV", "CONDA_PREFIX")) if x]
    for folder in (checkout, checkout / project):
        found += [x.parent for marker in ENVIRONMENT_MARKERS for x in folder.glob(f"*/{marker}")]
    return [*found, Path(sys.prefix)] if sys.prefix != sys.base_prefix else found


@contextmanager
def stand_in_environments(top: Path, project: str, checkout: Path, bin: Path) -> Iterator[None]:
    """While a command runs, a path such as .venv/bin/python exists in its copy."""
    places = {top / folder / name for folder in (".", project) for name in USUAL_ENVIRONMENTS}
    for environment in user_environments(checkout, project):
        if environment.is_relative_to(checkout):
            places.add(top / environment.relative_to(checkout))
    made = [place for place in places if not os.path.lexists(place)]
    try:
        for place in made:
            write(place / ".gitignore", "*\n")
            (place / "bin").symlink_to(bin)
        yield
    finally:
        for place in made:
            remove(place)


def _our_uv() -> str:
    from uv import find_uv_bin

    return find_uv_bin()
