"""A private folder for one check, which outlives it only until the next check starts."""

import atexit
import os
import shutil
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from boostdrift.support.files import cache_folder

LOCK = ".lock"


@contextmanager
def scratch_folder() -> Iterator[Path]:
    parent = cache_folder("scratch").resolve()
    # Without this lock, another check could find our folder before we hold it.
    with FileLock(parent / LOCK):
        folder = Path(tempfile.mkdtemp(prefix="check-", dir=parent))
        held = FileLock(folder / LOCK, thread_local=False)
        held.acquire()
        others = [other for other in parent.glob("check-*") if other != folder]
    try:
        for other in others:
            # The system releases the lock of a process that was killed.
            with suppress(Timeout, OSError), FileLock(other / LOCK, timeout=0):
                remove(other)
        yield folder
    finally:
        _discard(folder)
        # After an interrupt, threads may still be writing there. Python waits for them at its exit.
        atexit.register(_discard, folder)
        held.release()


def _discard(folder: Path) -> None:
    with suppress(OSError):  # The next check tries again.
        remove(folder)


def remove(path: Path) -> None:
    """Remove a file, a link or a whole folder, whatever its permissions, if it is there."""
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    path.chmod(stat.S_IRWXU)
    for parent, folders, _ in os.walk(path):
        for folder in (Path(parent, name) for name in folders):
            if not folder.is_symlink():
                folder.chmod(stat.S_IRWXU)
    shutil.rmtree(path)
