"""Running a team's command in one side's copy and environment, and reading how it ended."""

import errno
import hashlib
import io
import json
import os
import re
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event
from typing import IO, Any

from boostdrift.commands.process import launchers
from boostdrift.commands.process.activation import Activation
from boostdrift.support.errors import UserError

SUPERVISOR = Path(__file__).with_name("supervisor.py")
# How much is kept of the start of a long text, and of its end.
KEPT_BYTES = 2**20
POLL_SECONDS = 0.05
NOT_FOUND, SHELL_SIGNAL_BASE = 127, 128
SIGNALS = {int(number): number.name for number in signal.Signals}
COLOURS = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
FRAME = re.compile(r'^\s*File "(.+)", line (\d+)', re.MULTILINE)
EXCEPTION = re.compile(r"[A-Za-z_][\w.]*(Error|Exception)(: .*)?$")
# `make` and DVC end with a line of their own, which says only that a step failed.
WRAPPER = re.compile(r"make(\[\d+\])?: |ERROR: failed to reproduce")
LONGEST_MESSAGE = 500


class CannotRun(UserError):
    def __init__(self, reason: str) -> None:
        super().__init__(f"the command cannot be run: {reason}")


@dataclass(frozen=True)
class Finished:
    # Negative where a signal ended the command itself.
    status: int
    signal: str | None
    timed_out: bool
    stdout: str
    stderr: str
    seconds: float


def run_command(
    command: str | Sequence[str],
    *,
    top: Path,
    project: str,
    checkout: Path,
    python: Path,
    site: Path | None,
    path: Sequence[Path],
    variables: dict[str, str],
    temp: Path,
    timeout: float,
    cancel: Event | None = None,
) -> Finished:
    """A string runs in the shell. No process of the command outlives this call."""
    temp.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix="boostdrift-", dir=temp, ignore_cleanup_errors=True) as private:
        side = Activation(top, project, checkout, python, site, Path(private))
        launchers.write_launchers(side.launchers, python, side.programs, side.search_path)
        launchers.write_kernels(side.private, python)
        launchers.write_handover(side.startup)
        request = {
            "arguments": side.arguments(command),
            "folder": str(top / project),
            "variables": side.variables(path, variables, temp),
        }
        with launchers.stand_in_environments(top, project, checkout, side.launchers):
            finished = _supervise(request, timeout, cancel or Event())
    if finished.status == NOT_FOUND and (lines := _lines(finished.stderr)):
        raise CannotRun(lines[-1].replace(f"{top}/", ""))
    return finished


def last_error(finished: Finished, top: Path) -> tuple[str, str | None]:
    """What went wrong, and the last place in the project's own code, such as "train.py:21"."""
    if finished.timed_out:
        return f"no result after {finished.seconds:.0f} s", None
    if finished.signal:
        return f"the process died ({finished.signal})", None
    before, found, trace = COLOURS.sub("", finished.stderr).rpartition("Traceback (most recent")
    lines = _lines(trace.partition("\n")[2] if found else trace)
    messages = list(filter(EXCEPTION.match, lines))[:1] if found else []
    messages += [line for line in lines if found and not line[0].isspace()][:1]
    messages += [line for line in reversed(lines) if not WRAPPER.match(line)][:1]
    message = messages[0].strip() if messages else f"exit status {finished.status}"
    # An error from a child process has its own traceback before the parent's.
    places = [_place(file, line, top) for file, line in FRAME.findall(before + trace)]
    place = next(filter(None, reversed(places)), None)
    return message.replace(f"{top}/", "")[:LONGEST_MESSAGE], place


def ran_out_of_disk(finished: Finished) -> bool:
    """Also for a command that went on, since it may have dropped something that it should save."""
    words = (os.strerror(errno.ENOSPC), os.strerror(errno.EDQUOT), "database or disk is full")
    return any(x in text for x in words for text in (finished.stderr, finished.stdout))


def bounded_text(stream: IO[bytes] | io.BufferedIOBase) -> str:
    """All of a stream. The middle of a long one is replaced by its digest, so a change shows."""
    head, tail, middle = stream.read(KEPT_BYTES), b"", None
    while chunk := stream.read(KEPT_BYTES):
        tail += chunk
        if len(tail) > KEPT_BYTES:
            middle = middle or hashlib.sha256()
            middle.update(tail[:-KEPT_BYTES])
            tail = tail[-KEPT_BYTES:]
    gap = (
        f"\n[a long part is left out; its digest is x{middle.hexdigest()[:16]}]\n" if middle else ""
    )
    return (head + gap.encode() + tail).decode(errors="replace")


def _supervise(request: dict[str, Any], timeout: float, cancel: Event) -> Finished:
    started = time.monotonic()
    reading, writing = os.pipe()
    with os.fdopen(reading, "rb") as answers, ThreadPoolExecutor(2) as readers:
        with os.fdopen(writing, "wb"):
            process = subprocess.Popen(
                [sys.executable, "-P", SUPERVISOR, str(writing)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                pass_fds=[writing],
                start_new_session=True,
            )
        assert process.stdin and process.stdout and process.stderr
        texts = [readers.submit(bounded_text, x) for x in (process.stdout, process.stderr)]
        timed_out = False
        with suppress(BrokenPipeError), process.stdin:
            process.stdin.write(json.dumps(request).encode() + b"\n")
            process.stdin.flush()
            while process.poll() is None and not timed_out and not cancel.wait(POLL_SECONDS):
                timed_out = time.monotonic() - started > timeout and process.poll() is None
        with process:
            answer = json.loads(answers.read() or "{}")
            stdout, stderr = (text.result() for text in texts)
    if "refused" in answer:
        raise CannotRun(f"{request['arguments'][0]}: {answer['refused']}")
    if "status" not in answer:
        raise UserError(f"the process that watches the command died. {stderr[-LONGEST_MESSAGE:]}")
    status = answer["status"]
    # A shell reports the signal that ended its child as 128 plus the signal's number.
    name = SIGNALS.get(-status if status < 0 else status - SHELL_SIGNAL_BASE)
    return Finished(status, name, timed_out, stdout, stderr, time.monotonic() - started)


def _lines(text: str) -> list[str]:
    return [line for line in text.splitlines() if line.strip()]


def _place(file: str, line: str, top: Path) -> str | None:
    # Python 3.8 names the script as it was typed, and Cython names files that do not exist.
    path = (top / file).resolve()
    if path.is_relative_to(top.resolve()) and (Path(file).is_absolute() or path.is_file()):
        return f"{path.relative_to(top.resolve()).as_posix()}:{line}"
    return None
