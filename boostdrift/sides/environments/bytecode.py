"""Sharing compiled bytecode between environments.

Compiling a whole environment takes a minute, and compiling at each import takes seconds. So each
`__pycache__` is a link into the cache, where Python compiles only what is imported, once for all
environments that hold the same files. Python itself checks bytecode against its source.
"""

import os
import subprocess
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from boostdrift.sides.environments.integrity import BYTECODE, FileStates
from boostdrift.support.cache import touch
from boostdrift.support.files import cache_folder, text_digest

# Container images often set PYTHONDONTWRITEBYTECODE, which would make every worker compile again.
ALWAYS_WRITE = "import sys; sys.dont_write_bytecode = False\n"
# Python fails on bytecode that is cut short, and only the Python that wrote it can read it.
REMOVE_UNREADABLE = """
import marshal, os, sys
for path in sys.stdin.read().splitlines():
    try:
        with open(path, "rb") as file:
            marshal.loads(file.read()[16:])
    except OSError:
        pass
    except Exception:
        os.remove(path)
"""


def share_bytecode(site: Path, installed: FileStates, version: str) -> list[str]:
    """Links the folders of `site`, and returns the names of the cache's entries that they use."""
    packages: dict[str, FileStates] = defaultdict(dict)
    for path, status in installed.items():
        if path.endswith(".py") and "/" in path:
            packages[path.partition("/")[0]][path] = status
    store = cache_folder("bytecode")
    entries = {x: store / f"{x}-{text_digest([version, packages[x]])[:16]}" for x in packages}
    touch(*entries.values())
    for package, entry in entries.items():
        for folder in {path.rpartition("/")[0] for path in packages[package]}:
            (shared := entry / folder.replace("/", ".")).mkdir(parents=True, exist_ok=True)
            # Where links are not allowed, or a wheel brings bytecode, Python uses a plain folder.
            with suppress(OSError):
                (site / folder / BYTECODE).symlink_to(shared, target_is_directory=True)
    return [entry.name for entry in entries.values()]


def check_bytecode(entries: list[str], python: Path) -> bool:
    """Removes damaged files. False if an entry is gone, so that the links lead nowhere."""
    folders = [cache_folder("bytecode") / name for name in entries]
    unchecked, stamps, started = [], [], time.time_ns()
    touch(*folders)
    for folder in folders:
        if not folder.is_dir():
            return False
        stamp = folder / ".checked"
        since = stamp.stat().st_mtime_ns if stamp.exists() else 0
        if new := _written_since(folder, since):
            unchecked += new
            stamps.append(stamp)
    if unchecked:
        command = [str(python), "-ISc", REMOVE_UNREADABLE]
        subprocess.run(command, input="\n".join(unchecked), text=True, check=False)
    for stamp in stamps:
        stamp.touch()
        os.utime(stamp, ns=(started, started))
    return True


def _written_since(entry: Path, since: int) -> list[str]:
    found = []
    for parent, _, names in os.walk(entry):
        for path in (f"{parent}{os.sep}{name}" for name in names if name.endswith(".pyc")):
            # File times are coarser than the clock, hence the second of allowance.
            with suppress(FileNotFoundError):
                found += [path] if os.lstat(path).st_mtime_ns > since - 10**9 else []
    return found
