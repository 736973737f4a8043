"""Keeping the cache within a bound, safely beside running checks.

An entry's time of change is the time of its last use. Each running check holds a lock on a file
whose name holds its start, and no entry that was used since the earliest such start is removed.
"""

import json
import math
import os
import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from boostdrift.support.errors import UserError
from boostdrift.support.files import cache_folder, write_json

# Each kind, with the pattern of its entries. Nothing else in the folder is ever removed.
KINDS = {
    "environments": "*", "bytecode": "*", "resolutions": "*", "wheels": "*", "code": "*",
    "tables": "*", "searches": "*", "fits": "*/*",
}  # fmt: skip
LIMIT_VARIABLE = "BOOSTDRIFT_CACHE_GB"
DEFAULT_GB = 2.0
SECONDS_PER_DAY = 86_400


@dataclass(frozen=True)
class Entry:
    kind: str
    path: Path
    size: int
    used: int


def cache_root() -> Path:
    return cache_folder("locks").parent


def limit() -> int:
    """The bound in bytes."""
    text = os.environ.get(LIMIT_VARIABLE) or str(DEFAULT_GB)
    with suppress(ValueError):
        if 0 <= float(text) < math.inf:
            return int(float(text) * 1e9)
    raise UserError(f"{LIMIT_VARIABLE} is {text!r}. Give a number of gigabytes, such as 5.")


def exclusive(name: str) -> AbstractContextManager[object]:
    """Waits until no other thread or process holds this name."""
    from filelock import FileLock

    return FileLock(cache_folder("locks") / name).acquire(poll_interval=0.005)


def touch(*paths: Path) -> None:
    """Marks entries as used. Call it before reading an entry, which may not exist yet."""
    with exclusive("entries"):
        for path in paths:
            with suppress(FileNotFoundError):
                os.utime(path)


@contextmanager
def in_use() -> Iterator[None]:
    """Wraps a check. Afterwards the cache is pruned, except for what this check used."""
    bound, clock = limit(), cache_folder("locks") / "clock"
    with ExitStack() as held:
        with exclusive("entries"):
            # The start is read from a file, since file times lag behind the system's clock.
            clock.touch()
            name = f"check-{clock.stat().st_mtime_ns}-{uuid.uuid4().hex}"
            held.callback(clock.with_name(name).unlink, missing_ok=True)
            held.enter_context(exclusive(name))
        try:
            yield
        finally:
            # A cache that cannot be pruned takes nothing from the check's result.
            with suppress(OSError):
                _prune_if_changed(bound)


def prune(bound: int) -> list[Entry]:
    """Removes the least recently used entries until the rest fit, and returns those removed."""
    found, removed = sorted(entries(), key=lambda entry: entry.used), []
    excess = sum(entry.size for entry in found) - bound
    with exclusive("entries"):
        # Checks that start later touch what they use, which `_remove` notices.
        protected_since = _earliest_start()
    for entry in found:
        if (excess <= 0 and bound > 0) or entry.used >= protected_since:
            break
        if _remove(entry):
            removed.append(entry)
            excess -= entry.size
    shutil.rmtree(cache_root() / "locks/removed", ignore_errors=True)
    return removed


def entries() -> list[Entry]:
    # An environment has tens of thousands of files and does not change, so it is measured daily.
    sizes_file, known = cache_folder("locks") / "sizes.json", {}
    with suppress(OSError, ValueError, TypeError):
        known = {key: int(size) for key, size in dict(json.loads(sizes_file.read_bytes())).items()}
    found, sizes = [], {}
    for kind, pattern in KINDS.items():
        for path in (cache_root() / kind).glob(pattern):
            with suppress(FileNotFoundError):
                used, key = (
                    path.lstat().st_mtime_ns,
                    f"{path.name} {time.time() // SECONDS_PER_DAY}",
                )
                size = known.get(key) or _size(path)
                if kind == "environments" and (path / "built.json").exists():
                    sizes[key] = size
                found.append(Entry(kind, path, size, used))
    write_json(sizes_file, sizes)
    return found


def _prune_if_changed(bound: int) -> None:
    """A check that added nothing, as a repeated one, does not pay for measuring the cache."""
    root, stamp = cache_root(), cache_folder("locks") / "pruned"
    folders = [*(root / kind for kind in KINDS), *root.glob("fits/*")]
    state = repr([bound, *(x.stat().st_mtime_ns for x in folders if x.exists())])
    if not (stamp.exists() and stamp.read_bytes() == state.encode()):
        prune(bound)
        stamp.write_bytes(state.encode())


def _earliest_start() -> float:
    from filelock import FileLock, Timeout

    starts = [math.inf]
    for marker in cache_folder("locks").glob("check-*"):
        try:
            started = int(marker.name.split("-")[1])
            with FileLock(marker, timeout=0):
                pass
            # Its check was killed.
            marker.unlink(missing_ok=True)
        except Timeout:
            starts.append(started)
    return min(starts)


def _remove(entry: Entry) -> bool:
    """The entry is moved away first, so that nobody finds half of it."""
    trash = cache_folder("locks/removed") / uuid.uuid4().hex
    with exclusive("entries"), suppress(FileNotFoundError):
        if entry.path.lstat().st_mtime_ns == entry.used:
            entry.path.rename(trash)
            return True
    return False


def _size(path: Path) -> int:
    """A file with several hard links, as uv makes them, counts with its share."""
    files = [f"{parent}{os.sep}{name}" for parent, _, names in os.walk(path) for name in names]
    total = 0
    for file in files if path.is_dir() else [str(path)]:
        with suppress(FileNotFoundError):
            status = os.lstat(file)
            total += status.st_size // max(status.st_nlink, 1)
    return total
