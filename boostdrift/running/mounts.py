"""Planning the mounts that give a run its own view of this machine's files."""

import os
import re
import shutil
import stat
import subprocess
import sys
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from boostdrift.running.worker.namespaces import Mount
from boostdrift.support.files import PACKAGE, cache_folder
from boostdrift.support.loans import hide, mounts_below

TRIAL = """
import ast, sys
sys.path.insert(0, sys.argv[1])
from namespaces import enter
enter(ast.literal_eval(sys.argv[2]), network=False)
"""


@cache
def namespaces_work() -> bool:
    """Kernels, containers and disks forbid this in many ways, so it is simply tried."""
    if sys.platform != "linux":
        return False
    with TemporaryDirectory(dir=cache_folder("scratch")) as folder:
        lower = Path(mkdtemp(dir=folder))
        mounts = [tuple(mount) for mount in disposable(lower, Path(folder))]
        arguments = ["-ISBc", TRIAL, str(PACKAGE / "running/worker"), repr(mounts)]
        trial = subprocess.run([sys.executable, *arguments], capture_output=True, check=False)
    return trial.returncode == 0


def home_and_temporary_folders() -> list[Path]:
    """The outermost of them, since the view of a folder covers all that it holds."""
    named = [os.path.expanduser("~"), "/tmp", "/var/tmp"]  # noqa: PTH111
    named += [os.environ.get(name, "") for name in ("TMPDIR", "XDG_CACHE_HOME")]
    existing = [Path(name).resolve() for name in named if name.startswith("/")]
    chosen: list[Path] = []
    for folder in sorted(set(filter(os.path.isdir, existing)) - {Path("/")}):
        if not any(folder.is_relative_to(outer) for outer in chosen) or folder.is_mount():
            chosen.append(folder)
    return chosen


def overlay(target: Path, source: Path, upper: Path, private: Path) -> Mount:
    return Mount("overlay", str(target), str(source), str(upper), mkdtemp(dir=private))


def disposable(folder: Path, private: Path) -> list[Mount]:
    """A view of the folder in which every write lands below `private`."""
    upper = Path(mkdtemp(dir=private))
    if not mounts_below(folder):
        return [overlay(folder, folder, upper, private)]
    # The kernel lays no overlay on a folder that has mounts in it, so each entry gets its own.
    mounts = [Mount("writable", str(folder), str(upper))]
    for entry in folder.iterdir():
        with suppress(OSError):  # What this user cannot reach, the command could not use either.
            mounts += _entry_of_disposable(entry, upper / entry.name, private)
    return mounts


def _entry_of_disposable(entry: Path, stand_in: Path, private: Path) -> list[Mount]:
    if entry.is_symlink():
        stand_in.symlink_to(entry.readlink())
        return []
    if not os.access(entry, os.R_OK):
        return []
    if entry.is_dir() and not entry.is_mount():
        return disposable(entry, private)
    if entry.is_file() and entry.stat().st_size < 2**20:
        shutil.copy2(entry, stand_in)
        return []
    if entry.is_file():
        stand_in.touch()
    return [Mount("read-only", str(entry), str(entry))] if entry.is_dir() or entry.is_file() else []


def take_out(mounts: list[Mount], path: Path) -> None:
    """Removes a file or folder from the disposable view that holds it."""
    holders = [mount for mount in mounts if path.is_relative_to(mount.target)]
    holder = max(holders, key=lambda mount: len(mount.target), default=None)
    if holder is None or holder.kind == "read-only" or path == Path(holder.target):
        return
    relative = path.relative_to(holder.target)
    if holder.kind == "overlay":
        hide(Path(holder.upper), relative.as_posix())
    elif not Path(holder.source, relative).is_dir():
        Path(holder.source, relative).unlink(missing_ok=True)


def sockets(network: bool) -> list[Mount]:
    """Services also listen on socket files, which neither namespace keeps a process away from.

    Without the network they are covered. With it they are shown, as an overlay would cut them off.
    """
    listed = Path("/proc/net/unix").read_text(errors="replace")
    # A socket that was passed into a container is not in that list, and usually lies in /run.
    candidates = {*re.findall(r"(?m) (/.*)$", listed), *_files_below("/run"), *mounts_below("/")}
    found = []
    for path in sorted(candidates):
        with suppress(OSError):
            if stat.S_ISSOCK(os.lstat(path).st_mode):
                found.append(Mount("socket", path, path if network else os.devnull))
    return found


def _files_below(folder: str) -> Iterable[str]:
    for parent, folders, names in os.walk(folder):
        # Whole disks are mounted there too, such as removable ones in /run/media.
        if parent.count("/") >= 3:
            folders.clear()
        yield from (f"{parent}/{name}" for name in names)
