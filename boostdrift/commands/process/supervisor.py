"""A script that confines one command, runs it, and ends every process that the command started.

It reads the request from its input, and stops the command when that input closes. The system
closes it when boostdrift dies, even by SIGKILL.
"""

import ctypes
import json
import os
import resource
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from threading import Event, Thread
from uuid import uuid4

import psutil

from boostdrift.commands.process import observing

PR_SET_CHILD_SUBREAPER = 36
MARK = "BOOSTDRIFT_RUN"
# Importing a model library takes several times as long.
LOOK_EVERY_SECONDS = 0.1


def main() -> None:
    request = json.loads(sys.stdin.buffer.readline())
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if sys.platform == "linux":
        # A daemon whose parent has gone becomes our child, so that we can find it.
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    over, mark = Event(), uuid4().hex
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda *_: over.set())
    namespaces = request["namespaces"]
    try:
        if namespaces:
            from boostdrift.running.worker.namespaces import enter

            enter(**namespaces)
        reads = observing.Reads(request["top"], request["borrowed"])
        command = subprocess.Popen(
            request["arguments"],
            cwd=request["folder"],
            env=request["variables"] | {MARK: mark},
            stdin=subprocess.DEVNULL,
            start_new_session=True,
        )
    except OSError as error:
        _answer({"refused": error.strerror})
        return

    def end_after(wait: Callable[[], object]) -> None:
        wait()
        over.set()

    Thread(target=end_after, args=(lambda: os.read(0, 1),), daemon=True).start()
    Thread(target=end_after, args=(command.wait,), daemon=True).start()
    unrecorded, disk_was_full = observing.Unrecorded(request["marker"]), False
    while not over.wait(LOOK_EVERY_SECONDS):
        reads.collect()
        unrecorded.collect()
        disk_was_full |= observing.disk_is_full(request["top"])
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(command.pid, signal.SIGKILL)
    status = command.wait()
    # A process may start another while it is being killed.
    while sum(map(_kill, _survivors(mark))):
        pass
    reads.collect()
    is_offline = namespaces and not namespaces["network"]
    _answer(
        {
            "status": status,
            "read": None if reads.paths is None else sorted(reads.paths),
            "unrecorded": sorted(unrecorded.programs),
            "disk_was_full": disk_was_full,
            "tried_network": bool(is_offline) and observing.tried_the_network(),
        }
    )


def _survivors(mark: str) -> list[psutil.Process]:
    if sys.platform == "linux":
        return list(psutil.Process().children(recursive=True))
    everyone = psutil.process_iter(["environ"])
    return [x for x in everyone if (x.info["environ"] or {}).get(MARK) == mark]


def _kill(process: psutil.Process) -> bool:
    """Whether it was still running."""
    with suppress(psutil.Error):
        if process.status() != psutil.STATUS_ZOMBIE:
            process.kill()
            return True
    return False


def _answer(answer: dict[str, object]) -> None:
    with suppress(BrokenPipeError), os.fdopen(int(sys.argv[1]), "w") as pipe:
        json.dump(answer, pipe)


if __name__ == "__main__":
    main()
