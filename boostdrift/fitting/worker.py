"""A worker process: jobs come in on standard input and results go out on standard output."""

import gc
import os
import signal
import sys
import warnings
from collections.abc import Callable
from functools import cache, lru_cache
from importlib import import_module, metadata
from pathlib import Path
from queue import SimpleQueue
from threading import Thread
from typing import IO, Any

from boostdrift.data.table import Table
from boostdrift.fitting import messages
from boostdrift.fitting.check import run_check
from boostdrift.fitting.failures import failure_of
from boostdrift.fitting.fit import Context, run_fit, run_load
from boostdrift.fitting.observe import run_data, run_probe

HANDLERS: dict[type, Callable[[Any, Table, Context], object]] = {
    messages.FitJob: run_fit,
    messages.ProbeJob: run_probe,
    messages.CheckJob: run_check,
    messages.LoadJob: run_load,
    messages.DataJob: run_data,
}
open_table = lru_cache(maxsize=16)(Table.load)


def serve() -> None:
    # Whatever a library prints or reads must stay clear of the messages.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    warnings.simplefilter("ignore")
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # A crash would dump into the project.
    inbox: SimpleQueue[dict[str, Any]] = SimpleQueue()
    Thread(target=_listen, args=(requests, inbox), daemon=True).start()
    versions = {name: _version(name) for name in inbox.get()["packages"]}
    messages.send(replies, versions | {"python": "{}.{}".format(*sys.version_info)})
    while True:
        messages.send(replies, _answer(**inbox.get()))


def _listen(requests: IO[bytes], inbox: SimpleQueue[dict[str, Any]]) -> None:
    """The pipe closes when the host ends, however it ends; so does this process, in mid-fit too."""
    try:
        while True:
            inbox.put(messages.receive(requests))
    finally:
        if hasattr(os, "killpg") and os.getpgrp() == os.getpid():
            os.killpg(0, signal.SIGKILL)  # With whatever an estimator started.
        os._exit(0)


def _answer(
    job: messages.Job, table: str, imports: list[str], run: str, cores: int, journal: str | None
) -> object:
    for module in imports:
        if failure := _import_failure(module):
            return failure
    try:
        context = Context(run, cores, Path(journal) if journal else None)
        return HANDLERS[type(job)](job, open_table(Path(table)), context)
    except (Exception, SystemExit) as error:
        return failure_of(error)


@cache
def _import_failure(module: str) -> messages.Failure | None:
    """Imported ahead, so that a fit's time and warnings are its own."""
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


if __name__ == "__main__":
    serve()
