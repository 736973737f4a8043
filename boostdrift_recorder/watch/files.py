"""Notes the files that the command reads and writes."""

from __future__ import annotations

import os
import sys
import threading
from functools import lru_cache
from typing import Any, Callable

from boostdrift_recorder.formats import model_format
from boostdrift_recorder.guard import WRITING_FLAGS, check_write, sqlite_file
from boostdrift_recorder.watch.session import (
    ENVIRONMENT,
    SETTINGS,
    context,
    from_top,
    log,
    project_frame,
    within,
)
from boostdrift_recorder.watch.wrapping import hidden_frame, wrapped

CODE_SUFFIXES = (".py", ".pyc")
RECENT_FILES = 8

_SYSTEM = ("/dev", "/proc", "/sys")
_logged: set[tuple[str, bool]] = set()


class _Recent(threading.local):
    def __init__(self) -> None:
        self.read: list[str] = []
        self.written: list[str] = []
        # Models that were pickled while no file was open, as by `pickle.dumps`.
        self.unwritten: list[str] = []


_recent = _Recent()


def access(given: Any, writes: bool, replaces: bool = True, follow: bool = True) -> str | None:
    """Notes one access and returns the whole path. `replaces` is False where old content stays."""
    if not isinstance(given, (str, bytes, os.PathLike)):
        return None
    path = os.path.abspath(os.fsdecode(given))
    ours = (SETTINGS["folder"], *ENVIRONMENT)
    if within(path, SETTINGS["folder"]) or (not writes and within(path, *ours)):
        return None
    folder, name = os.path.split(path)
    real = os.path.realpath(path) if follow else os.path.join(os.path.realpath(folder), name)
    in_copy = within(real, SETTINGS["top"])
    if writes:
        # A library's native writer, such as `save_model`, comes here and not to the guard.
        check_write(path, follow)
    if context.inside_ours:
        return None
    if not in_copy and within(real, SETTINGS["checkout"]) and not within(real, *ENVIRONMENT):
        # Without namespaces, an absolute path leads to the user's own version of a file.
        _log_once("outside", real, writes, replaces)
    if not writes and path.endswith(CODE_SUFFIXES):
        return None
    # The copy may link to large data, which is then a part of it.
    if in_copy or (not writes and within(path, SETTINGS["top"])):
        path = path if within(path, SETTINGS["top"]) else real
        _log_once("file", from_top(path), writes, replaces)
    elif not within(real, *_SYSTEM, *ENVIRONMENT) and _is_for_the_project():
        _log_once("outside", real, writes, replaces)
    recent = _recent.written if writes else _recent.read
    recent[:] = [path, *recent[: RECENT_FILES - 1]]
    return path


def watch_questions() -> None:
    """A native reader opens files unseen, but code asks whether a cache exists before reading."""
    for name in ("exists", "isfile"):
        watched = wrapped(getattr(os.path, name), _asked)
        # A pickle finds the function in the module that defines it.
        for module in (os.path, sys.modules[watched.__module__]):
            setattr(module, name, watched)


def watch_path_questions(pathlib: Any) -> None:
    for name in ("exists", "is_file"):
        setattr(pathlib.Path, name, wrapped(getattr(pathlib.Path, name), _asked))


@hidden_frame
def _asked(ask: Any, /, *args: Any, **kwargs: Any) -> Any:
    found = ask(*args, **kwargs)
    if found and args and not isinstance(args[0], int) and not context.inside_ours:
        path = os.path.abspath(os.fsdecode(args[0]))
        known = (SETTINGS["top"], SETTINGS["folder"], *_SYSTEM, *ENVIRONMENT)
        if not within(path, *known) and _is_for_the_project():
            _log_once("outside", os.path.realpath(path), writes=False, replaces=False)
    return found


def model_pickled(key: str) -> None:
    path = next(iter(_still_open(_recent.written[:1])), None)
    if path is None:
        _recent.unwritten[:] = [*_recent.unwritten[-RECENT_FILES:], key]
    else:
        model_written(key, path)


def model_written(key: str, path: str) -> None:
    log("saved", key=key, path=from_top(path))


def file_being_loaded() -> str | None:
    """The model file that is open now, or else the file last read, if it is a model file."""
    candidates = [*_still_open(_recent.read), *_recent.read[:1]]
    return next((path for path in candidates if _holds_model(path, _identity(path))), None)


def _opened(path: Any, _mode: Any, flags: int) -> None:
    writes = bool(flags & WRITING_FLAGS)
    only_writes = flags & (os.O_TRUNC | os.O_EXCL | os.O_WRONLY)
    whole = access(path, writes, replaces=bool(only_writes))
    if writes and whole is not None:
        while _recent.unwritten:
            model_written(_recent.unwritten.pop(), whole)


def _changed(path: Any, folder_descriptor: Any = None) -> None:
    # A path from a descriptor belongs to a larger step, such as `rmtree`, with an event of its own.
    if folder_descriptor in (None, -1):
        access(path, writes=True, follow=False)


def _made_folder(path: Any, _mode: Any, folder_descriptor: Any) -> None:
    if not os.path.isdir(path):
        _changed(path, folder_descriptor)


def _copied(source: Any, destination: Any) -> None:
    if not isinstance(source, int) and not context.inside_ours:
        paths = (os.path.abspath(os.fsdecode(path)) for path in (source, destination))
        log("copied", paths=[from_top(path) for path in paths])


def _renamed(source: Any, destination: Any, *descriptors: Any) -> None:
    for path, descriptor in zip((source, destination), descriptors):
        _changed(path, descriptor)
    if not within(os.path.abspath(os.fsdecode(source)), SETTINGS["folder"], *ENVIRONMENT):
        _copied(source, destination)


def _connected(database: Any) -> None:
    path = sqlite_file(database)
    if path is not None:
        # Whether it will write is not known. A database outside the copy is taken to be read.
        exists = os.access(path, os.F_OK)
        may_write = not exists or within(os.path.realpath(path), SETTINGS["top"])
        access(path, may_write and "mode=ro" not in os.fsdecode(database), replaces=not exists)


AUDITED: dict[str, Callable[..., Any]] = {
    "open": _opened,
    "os.mkdir": _made_folder,
    "os.remove": _changed,
    "os.rmdir": _changed,
    "shutil.rmtree": _changed,
    "os.rename": _renamed,
    "shutil.copyfile": _copied,
    "os.truncate": lambda path, _length: access(path, writes=True),
    "os.symlink": lambda _source, path, descriptor: _changed(path, descriptor),
    "os.link": lambda _source, path, _from, descriptor: _changed(path, descriptor),
    "sqlite3.connect": _connected,
}


def _log_once(event: str, path: str, writes: bool, replaces: bool) -> None:
    if (path, writes) not in _logged:
        _logged.add((path, writes))
        log(event, path=path, writes=writes, reads=not (writes and replaces))


def _is_for_the_project() -> bool:
    """What a library reads while it is being imported, such as a list of fonts, is its own."""
    frame: Any = sys._getframe(1)
    while frame is not None and not frame.f_code.co_filename.startswith("<frozen importlib"):
        if project_frame(frame, frame.f_lineno):
            return True
        frame = frame.f_back
    return frame is None and bool(context.callers)


def _still_open(paths: list[str]) -> list[str]:
    if not paths:
        return []
    open_files = {_identity(int(descriptor)) for descriptor in os.listdir("/dev/fd")} - {None}
    return [path for path in paths if _identity(path) in open_files]


def _identity(file: int | str) -> tuple[int, int, int] | None:
    try:
        status = os.stat(file)
    except OSError:
        return None
    return status.st_dev, status.st_ino, status.st_mtime_ns


@lru_cache(maxsize=RECENT_FILES)
def _holds_model(path: str, _version: Any) -> bool:
    """Loading a forest asks this once for each tree."""
    return model_format(path) is not None
