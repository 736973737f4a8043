"""Requests come in on standard input, and outcomes go out on standard output."""

from __future__ import annotations

import gc
import os
import signal
import site
import sys
import warnings
from functools import lru_cache
from importlib import import_module, invalidate_caches, metadata
from pathlib import Path
from queue import SimpleQueue
from threading import Thread
from typing import IO, Any

from boostdrift.running.worker.confinement import confine
from boostdrift.running.worker.failures import Failure, failure_of
from boostdrift.running.worker.protocol import receive, send
from boostdrift.support import archive

# A child that exits in any other way has not sent its outcome.
ANSWERED = 77


def serve() -> None:
    # Whatever a library prints or reads must stay clear of the messages.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    warnings.simplefilter("ignore")
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # A crash would leave a large file.
    inbox: SimpleQueue[bytes] = SimpleQueue()
    Thread(target=_listen, args=(requests, inbox), daemon=True).start()

    versions = {name: _version(name) for name in archive.unpack(inbox.get())}
    send(replies, archive.pack({**versions, "python": "{}.{}".format(*sys.version_info)}))
    while True:
        request = archive.unpack(inbox.get())
        modules = [*request["imports"], request["handler"].split(":")[0]]
        if failure := next(filter(None, map(_import_failure, modules)), None):
            send(replies, archive.pack(failure))
        elif request["folder"] and hasattr(os, "fork"):
            _answer_in_a_child(request, replies)
        else:
            send(replies, _answer(request))


def _listen(requests: IO[bytes], inbox: SimpleQueue[bytes]) -> None:
    """The pipe closes when the host ends, however it ends; so does this process, in mid-fit too."""
    try:
        while True:
            inbox.put(receive(requests))
    finally:
        if hasattr(os, "killpg") and os.getpgrp() == os.getpid():
            os.killpg(0, signal.SIGKILL)  # With whatever an estimator started.
        os._exit(0)


def _answer_in_a_child(request: dict[str, Any], replies: IO[bytes]) -> None:
    """A team's code runs in a process of its own, so that no state passes to the next job."""
    child = os.fork()
    if not child:
        try:
            # A process that it forks would keep the pipe open, and so hide a crash.
            os.register_at_fork(after_in_child=replies.close)
            send(replies, _answer(request))
            os._exit(ANSWERED)
        finally:
            os._exit(1)
    status = os.waitpid(child, 0)[1]
    if os.WIFSIGNALED(status):
        # The host learns of a crash from the way in which its worker ends.
        if os.WTERMSIG(status) != signal.SIGKILL:
            signal.signal(os.WTERMSIG(status), signal.SIG_DFL)
        os.kill(os.getpid(), os.WTERMSIG(status))
    if os.WEXITSTATUS(status) != ANSWERED:
        os._exit(os.WEXITSTATUS(status))


def _answer(request: dict[str, Any]) -> bytes:
    try:
        if request["confinement"]:
            confine(request["confinement"])
        if request["folder"]:
            _enter(**request["folder"])
        module, name = request["handler"].split(":")
        files = {key: Path(path) for key, path in request["files"].items()}
        # A job can be decoded only once its handler has imported the job's classes.
        job = archive.unpack(request["job"])
        return archive.pack(getattr(import_module(module), name)(job, files, **request["context"]))
    except (Exception, SystemExit) as error:
        return archive.pack(failure_of(error))


def _enter(folder: str, path: list[str], sites: list[str]) -> None:
    os.chdir(folder)
    os.environ["PWD"] = folder
    sys.path[:0] = path
    # Bytecode would outlive an edit that keeps a file's size and time.
    sys.dont_write_bytecode = True
    for installed in sites:
        site.addsitedir(installed)
    # Processes that the team's code starts must find its modules too.
    os.environ["PYTHONPATH"] = os.pathsep.join([*path, os.environ["PYTHONPATH"]])
    invalidate_caches()


@lru_cache(maxsize=None)
def _import_failure(module: str) -> Failure | None:
    """Libraries are imported ahead, so that a fit's time and warnings are its own."""
    # Imports make many objects and no garbage, so collecting among them only costs time.
    gc.disable()
    try:
        import_module(module)
    except Exception as error:
        return failure_of(error)
    finally:
        gc.freeze()
        gc.enable()
    return None


def _version(package: str) -> str | None:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return None
