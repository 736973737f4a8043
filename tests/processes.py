"""Stopping commands while `estimators.Moody` holds a fit open."""

import os
import signal
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import mkdtemp

import psutil

from boostdrift.support.files import cache_folder
from tests.projects import variables

PATIENCE = 120


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


def new_marks():
    """A folder in which isolated code can leave a sign, since it lies in a cache that is open."""
    return Path(mkdtemp(dir=cache_folder("searches")))


def is_running(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    return False


@contextmanager
def held_in_a_fit(folder, marks, *command):
    """Gives the command's process, and the id of the worker that is fitting."""
    marks.mkdir(exist_ok=True)
    for old in marks.iterdir():
        old.unlink()
    (marks / "hold").touch()
    # Tests that were started in the background would pass on an ignored SIGINT.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    process = subprocess.Popen(command, cwd=folder, env=variables(), start_new_session=True)

    def fitting():
        assert process.poll() is None, "it ended before any fit"
        return next(marks.glob("[0-9]*"), None)

    try:
        yield process, int(wait_until(fitting).name)
        (marks / "hold").unlink()
        process.wait(PATIENCE)
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)


def interrupt_when_fitting(folder, marks, *command, sent=signal.SIGINT, send=os.killpg):
    with held_in_a_fit(folder, marks, *command) as (process, _):
        started = [child.pid for child in psutil.Process(process.pid).children(recursive=True)]
        send(process.pid, sent)
        process.wait(PATIENCE)
        wait_until(lambda: not any(map(is_running, started)))
    return process.returncode
