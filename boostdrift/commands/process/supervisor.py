"""A script that runs one command, and ends every process that the command started.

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

PR_SET_CHILD_SUBREAPER = 36
MARK = "BOOSTDRIFT_RUN"


def main() -> None:
    request = json.loads(sys.stdin.buffer.readline())
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if sys.platform == "linux":
        # A daemon whose parent has gone becomes our child, so that we can find it.
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    over, mark = Event(), uuid4().hex
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda *_: over.set())
    try:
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
    over.wait()
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(command.pid, signal.SIGKILL)
    status = command.wait()
    # A process may start another while it is being killed.
    while sum(map(_kill, _survivors(mark))):
        pass
    _answer({"status": status})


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
    with suppress(BrokenPipeError):
        os.write(int(sys.argv[1]), json.dumps(answer).encode())


if __name__ == "__main__":
    main()
