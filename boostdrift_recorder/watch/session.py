"""Where this process records, and what each of its threads is in the middle of."""

from __future__ import annotations

import ctypes
import errno
import json
import mmap
import os
import sys
import threading
import time
import weakref
from contextlib import contextmanager, suppress
from functools import lru_cache
from typing import Any, Iterator

SETTINGS: dict[str, Any] = json.loads(os.environ["BOOSTDRIFT_RECORD"])
NOTEBOOK_VARIABLE = "BOOSTDRIFT_NOTEBOOK"
STARTED_IN = os.getcwd()


def within(path: str, *folders: str) -> bool:
    return any(path == folder or path.startswith(folder + os.sep) for folder in folders)


def _environment() -> tuple[str, ...]:
    """The folders of Python, of its packages and of the recorder."""
    recorder = os.path.join(os.path.dirname(__file__), "..", "..")
    folders = (sys.prefix, sys.base_prefix, os.path.dirname(os.__file__), recorder)
    # The project's own package is installed in a scratch folder of ours.
    installed = [SETTINGS["site"]] if SETTINGS["site"] else []
    # A system's Python has the prefix /usr, and a project may lie below that too.
    projects = (SETTINGS["top"], SETTINGS["checkout"])
    real = map(os.path.realpath, [*folders, *installed])
    return tuple(folder for folder in real if not any(within(path, folder) for path in projects))


ENVIRONMENT = _environment()


class Scope:
    """A fit or a prediction under way. Whatever happens inside it is a part of it."""

    def __init__(self, is_ours: bool = False) -> None:
        # The recorder's own work is not the command's doing.
        self.is_ours = is_ours
        self.is_open = True
        self.warnings: list[str] = []


class Context(threading.local):
    def __init__(self) -> None:
        self.scope: Scope | None
        # The project's frames that led to this thread or task, from the innermost.
        self.callers: list[list[Any]]
        self.scope, self.callers = inherited.get(threading.current_thread(), (None, []))
        # Inside a task of joblib's: when the loop began, and the task's place in it.
        self.task: list[int] = []
        # When the process began that this thread or task works for.
        self.process_started = process_started
        # Whether chance decides the order of this thread's fits among those of others.
        self.pooled = threading.current_thread() is not threading.main_thread() or (
            "--multiprocessing-fork" in sys.argv
        )

    @property
    def inside(self) -> bool:
        return self.scope is not None and self.scope.is_open

    @property
    def inside_ours(self) -> bool:
        return self.scope is not None and self.scope.is_open and self.scope.is_ours


class Registry:
    """Notes on the command's objects, which must not be changed, hashed or kept alive."""

    def __init__(self) -> None:
        self._entries: dict[int, tuple[Any, Any]] = {}

    def get(self, item: Any, default: Any = None) -> Any:
        entry = self._entries.get(id(item))
        return entry[1] if entry is not None and entry[0]() is item else default

    def set(self, item: Any, note: Any) -> None:
        key, entries = id(item), self._entries
        entries[key] = weakref.ref(item, lambda _: entries.pop(key, None)), note


inherited = Registry()
process_started = time.monotonic_ns()
context = Context()


@contextmanager
def scope(is_ours: bool = False) -> Iterator[Scope]:
    outer, inner = context.scope, Scope(is_ours)
    context.scope = inner
    try:
        yield inner
    finally:
        context.scope, inner.is_open = outer, False


@contextmanager
def own_work(doing: str) -> Iterator[None]:
    """A fault in here is written down, and the command goes on."""
    with scope(is_ours=True):
        try:
            yield
        except Exception as error:
            log_problem(doing, error)


def log_problem(doing: str, error: Exception) -> None:
    """The text is published, so it leaves out the error's message, which may quote a row."""
    note_if_disk_is_full(error)
    log("problem", text=f"The recorder failed while {doing} ({type(error).__name__}).")


def note_if_disk_is_full(error: BaseException) -> None:
    """The host made this file beforehand, since a full disk has no room for a new one."""
    if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        with suppress(OSError):
            os.remove(os.path.join(SETTINGS["folder"], "has-room"))


def mark_as_recorded() -> None:
    """Maps a file into memory, by which the host tells this process and its forks from others."""
    with open(os.path.join(SETTINGS["folder"], "recorded-process"), "rb") as file:
        mapping = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    # Python would let go of the mapping while it shuts down, when the host may still look.
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(mapping))


def describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".strip().rstrip(":")


def log(event: str, **fields: Any) -> None:
    """Appends a line in one write, so that processes can share the file and a crash loses none."""
    line = (json.dumps({"event": event, **fields}) + "\n").encode()
    try:
        with open(os.path.join(SETTINGS["folder"], "events.jsonl"), "ab", buffering=0) as file:
            file.write(line)
    except OSError as error:
        note_if_disk_is_full(error)
        # A full disk may still have room for an empty file.
        with suppress(OSError):
            open(os.path.join(SETTINGS["folder"], "incomplete"), "wb").close()


def from_top(path: str) -> str:
    """The path from the top of the scratch copy, or the whole path if it lies elsewhere."""
    return os.path.relpath(path, SETTINGS["top"]) if within(path, SETTINGS["top"]) else path


def project_frame(frame: Any, line: int) -> list[Any] | None:
    """The frame's file, line and function, if its code is the project's own."""
    code = frame.f_code
    file = _project_file(code.co_filename)
    if file is None and frame.f_globals.get("__name__") == "__main__":
        if "ipykernel_" in code.co_filename or code.co_filename.startswith("<ipython-input"):
            file = os.environ.get(NOTEBOOK_VARIABLE, "notebook")
        elif code.co_filename in ("<string>", "<stdin>") and frame.f_back is None:
            file = "command"
    return None if file is None else [file, line, code.co_name]


def callers() -> list[list[Any]]:
    """The project's frames that led here, from the innermost."""
    found = []
    frame: Any = sys._getframe(1)
    while frame is not None:
        # Frames beyond the start of a task depend on which thread or process runs it.
        if frame.f_code.co_name == "_run_task" and context.task:
            break
        found.append(project_frame(frame, frame.f_lineno))
        frame = frame.f_back
    return [entry for entry in found if entry is not None] + context.callers


@lru_cache(maxsize=None)
def _project_file(filename: str) -> str | None:
    path = os.path.realpath(os.path.join(STARTED_IN, filename))
    if filename.startswith("<") or not within(path, SETTINGS["top"]):
        return None
    # Cython names a library's source by a relative path, which is no file of the project's.
    if not (os.path.isabs(filename) or os.path.isfile(path)):
        return None
    return None if within(path, *ENVIRONMENT) or "site-packages" in path else from_top(path)
