"""Leading every way of starting Python to one side's environment, which nothing may change."""

import json
import os
import shlex
import shutil
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from shlex import quote

from boostdrift.support.files import write
from boostdrift.support.listing import ENVIRONMENT_MARKERS
from boostdrift.support.scratch import remove

# Gives the path at which a run finds the user's own version of a file.
Original = Callable[[Path], Path]
PYTHONS = ("python", "python3", *(f"python3.{minor}" for minor in range(7, 20)))
INSTALLERS = ("uv", "poetry", "pipenv", "pdm", "pixi", "pip", "pip3")
USUAL_ENVIRONMENTS = (".venv", "venv")
# The side's packages are installed already, and other checks share them. So a step that would
# make or change an environment succeeds without doing anything.
PYTHON = """#!/bin/sh
case "$1 $2 $3" in
  "-m venv "* | "-m virtualenv "* | "-m ensurepip "* | "-m pip install" | "-m pip uninstall") exit 0
esac
export PYTHONHASHSEED="${{PYTHONHASHSEED-0}}"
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
# The side's environment is the active one, whichever name `conda run` is given.
CONDA = """#!/bin/sh
[ "$1" = run ] || exit 0
shift
while :; do
  case "$1" in
    -n | --name | -p | --prefix) shift 2 ;;
    --cwd) cd "$2" || exit; shift 2 ;;
    -*) shift ;;
    *) exec "$@" ;;
  esac
done
"""
ACTIVATE = "deactivate() { :; }\n"


def write_launchers(
    folder: Path, python: Path, programs: Sequence[Path], search: str, original: Original
) -> None:
    """Fill `folder` like an environment's bin folder. `search` is the PATH of the real tools."""
    scripts = dict.fromkeys(PYTHONS, PYTHON.format(python=quote(str(python))))
    scripts |= {"activate": ACTIVATE, "virtualenv": "#!/bin/sh\n"}
    scripts |= dict.fromkeys(("conda", "mamba", "micromamba"), CONDA)
    for name in INSTALLERS:
        tool = shutil.which(name, path=search) or (name == "uv" and _our_uv())
        start = _start_line(Path(tool), original) if tool else WITHOUT_THE_TOOL.format(name=name)
        scripts[name] = INSTALLER.format(start=start)
    for name, script in scripts.items():
        _write_script(folder / name, script)
    for program in (x for place in programs for x in place.glob("*")):
        if not os.path.lexists(folder / program.name):
            (folder / program.name).symlink_to(program)
    # A tool such as DVC may come from an environment in the checkout, which the copy covers.
    for place in map(Path, search.split(os.pathsep)):
        if original(place) != place and is_environment(place.parent):
            for tool_file in place.glob("*"):
                is_first = shutil.which(tool_file.name, path=search) == str(tool_file)
                if is_first and not os.path.lexists(folder / tool_file.name):
                    script = f"#!/bin/sh\n{_start_line(tool_file, original)}\n"
                    _write_script(folder / tool_file.name, script)


def _start_line(tool: Path, original: Original) -> str:
    words = [original(tool) if is_environment(tool.parent.parent) else tool]
    if words[0] != tool:
        with tool.open("rb") as file:
            start = file.read(500)
        # A script names its environment's Python by a path that the copy covers too.
        if start.startswith(b"#!") and bytes(tool.parent / "python") in start:
            words.insert(0, original(tool.parent / "python"))
    return f'exec {shlex.join(map(str, words))} "$@"'


def _write_script(path: Path, script: str) -> None:
    write(path, os.fsencode(script))
    path.chmod(0o755)


def is_environment(folder: Path) -> bool:
    return any(os.path.lexists(folder / marker) for marker in ENVIRONMENT_MARKERS)


def write_kernels(folder: Path, python: Path) -> None:
    """Jupyter looks in JUPYTER_PATH before it looks at the kernels that the user installed."""
    arguments = [str(python), "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    kernel = {"argv": arguments, "display_name": "Python 3", "language": "python"}
    write(folder / "kernels/python3/kernel.json", json.dumps(kernel))


def write_handover(folder: Path) -> None:
    write(folder / "sitecustomize.py", Path(__file__).with_name("handover.py").read_bytes())


def write_start(folder: Path, code: Sequence[Path], variables: dict[str, str]) -> Path:
    """The file that each Python of the side's environment runs first. It starts the recorder."""
    lines = [
        "import os, sys",
        f"os.environ.update({variables!r})",
        f"sys.path += [entry for entry in {list(map(str, code))!r} if entry not in sys.path]",
        "from boostdrift_recorder.watch.startup import start",
        "start()",
    ]
    file = folder / "boostdrift_start.py"
    write(file, "\n".join(lines) if code else "")
    return file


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
