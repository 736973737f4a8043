"""The file operations behind a tree's scratch copies."""

import fcntl
import os
import shutil
import stat
import sys
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path, PurePosixPath

from boostdrift.support.errors import UserError

# Linux's request to share a file's blocks until either file is written.
FICLONE = 0x40049409
CODE_SUFFIXES = (
    ".py", ".ipynb", ".sh", ".sql", ".r", ".mk", ".smk", ".yaml", ".yml", ".toml", ".cfg", ".ini",
)  # fmt: skip
MODEL_SUFFIXES = (".pkl", ".pickle", ".joblib", ".ubj", ".bst", ".cbm", ".onnx", ".sav", ".skops")
STARTED = int(time.time())
# In the year 2001.
LONG_AGO = 10**9
Signature = tuple[int, ...]


def signature(status: os.stat_result) -> Signature:
    """It changes with any write, even one that puts the modification time back."""
    return status.st_mode, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def modification_time(path: str, ignored: bool) -> int:
    """Models are oldest, then ignored files, then others, then code, so that `make` rebuilds.

    Borrowed data keeps its own time, so models and ignored files are made older than any data.
    """
    name = PurePosixPath(path.lower())
    if not ignored and (name.suffix in CODE_SUFFIXES or name.name == "makefile"):
        return STARTED - 60
    if "model" in name.name or "model" in name.parent.name:
        return LONG_AGO
    if name.suffix in MODEL_SUFFIXES:
        return LONG_AGO + 60
    return LONG_AGO + 120 if ignored else STARTED - 120


def copy_file(source: Path, target: Path) -> None:
    if not _reflink(source, target):
        shutil.copyfile(source, target)
    # Files in DVC's cache are read-only, and a command may need to replace its copy.
    target.chmod(stat.S_IMODE(source.stat().st_mode) | stat.S_IRUSR | stat.S_IWUSR)


def take_out(top: Path, paths: Iterable[str]) -> None:
    """Removes files from a copy, and those of the named folders that this leaves empty."""
    for path in sorted(paths, reverse=True):
        assert not os.path.isabs(path)  # noqa: PTH117
        if not (top / path).is_dir():
            (top / path).unlink(missing_ok=True)
        elif not any((top / path).iterdir()):
            (top / path).rmdir()


def entries(top: Path, prefix: str = "") -> Iterator[tuple[str, os.stat_result]]:
    """Everything below `top`. The caller may remove or unlock a folder before it is entered."""
    for entry in list(os.scandir(top / prefix)):
        path, status = prefix + entry.name, entry.stat(follow_symlinks=False)
        yield path, status
        if stat.S_ISDIR(status.st_mode) and os.access(entry, os.R_OK | os.X_OK):
            yield from entries(top, f"{path}/")


def require_room(folder: Path, sizes: Mapping[str, int]) -> None:
    needed, free = sum(sizes.values()), shutil.disk_usage(folder).free
    if needed <= free:
        return
    by_folder: Counter[str] = Counter()
    for path, size in sizes.items():
        by_folder["/".join(path.split("/")[:-1][:2]) or path] += size
    largest = ", ".join(f"{name} ({_megabytes(size)})" for name, size in by_folder.most_common(3))
    raise UserError(
        f"a copy of the repository needs {_megabytes(needed)}, and {folder} has "
        f"{_megabytes(free)} free. The largest parts are {largest}. List what training does not "
        "need under `compare.exclude`, or set BOOSTDRIFT_CACHE to a folder on a larger disk."
    )


def _megabytes(size: int) -> str:
    return f"{size / 1e6:,.0f} MB"


def _reflink(source: Path, target: Path) -> bool:
    if sys.platform != "linux":
        return False
    with source.open("rb") as reader, target.open("wb") as writer:
        try:
            fcntl.ioctl(writer, FICLONE, reader.fileno())
        except OSError:
            return False
    return True
