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
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Event
from typing import IO, Any

from boostdrift.commands.process import launchers
from boostdrift.commands.process.activation import Activation
from boostdrift.commands.recording.recorder import RECORDED_PROCESS
from boostdrift.running.folders import Place
from boostdrift.support.errors import UserError

SUPERVISOR = Path(__file__).with_name("supervisor.py")
# How much is kept of the start of a long text, and of its end.
KEPT_BYTES = 2**20
POLL_SECONDS = 0.05
NOT_FOUND, SHELL_SIGNAL_BASE = 127, 128
SIGNALS = {int(number): number.name for number in signal.Signals}
COLOURS = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
LONGEST_MESSAGE = 500


class CannotRun(UserError):
    def __init__(self, reason: str) -> None:
        super().__init__(f"the command cannot be run: {reason}")


@dataclass(frozen=True)
class Recorder:
    """The folder of the recorder's code, the folder that it writes to, and its variables."""

    code: Path
    folder: Path
    variables: dict[str, str]


@dataclass(frozen=True)
class Finished:
    # Negative where a signal ended the command itself.
    status: int
    signal: str | None
    timed_out: bool
    stdout: str
    stderr: str
    seconds: float
    # The borrowed files that it read. None where that is not known.
    borrowed_read: list[str] | None = None
    # The programs that loaded a model library without the recorder.
    unrecorded: Sequence[str] = ()
    disk_was_full: bool = False
    # Whether the kernel saw any of its programs try the network while that was off.
    tried_network: bool = False

    def printed(self, words: str) -> bool:
        return words in self.stderr or words in self.stdout


def run_command(
    command: str | Sequence[str],
    *,
    place: Place,
    python: Path,
    timeout: float,
    recorder: Recorder | None = None,
    network: bool = False,
    without: Collection[str] = (),
    cancel: Event | None = None,
) -> Finished:
    """A string runs in the shell. No process of the command outlives this call."""
    sandbox = place.sandbox
    assert sandbox and sandbox.tree.checkout
    checkout, project = sandbox.tree.checkout, sandbox.tree.project
    side = Activation(place.top, project, checkout, python, place.site, sandbox.private / "run")
    launchers.write_launchers(
        side.launchers, python, side.programs, side.search_path, sandbox.original
    )
    launchers.write_kernels(side.private, python)
    launchers.write_handover(side.startup)
    code, writable = ([recorder.code], [recorder.folder]) if recorder else ([], [])
    with (
        launchers.stand_in_environments(sandbox.copy, project, checkout, side.launchers),
        sandbox.confine(network, [side.private, *writable], without) as confinement,
    ):
        ours = confinement["variables"] | (recorder.variables if recorder else {})
        # The command may set a folder or a seed of its own, but it cannot turn the recorder off.
        always = {name: value for name, value in ours.items() if name.startswith("BOOSTDRIFT_")}
        request = {
            "arguments": side.arguments(command),
            "top": str(place.top),
            "folder": str(place.project),
            "variables": side.variables(code) | ours,
            "namespaces": confinement.get("namespaces"),
            "borrowed": sorted(sandbox.borrowed_folders),
            "marker": RECORDED_PROCESS,
        }
        start = launchers.write_start(side.private, code, always)
        finished = _supervise(request, start, timeout, cancel or Event())
    if finished.status == NOT_FOUND and (lines := _lines(finished.stderr)):
        raise CannotRun(lines[-1].replace(f"{place.top}/", ""))
    return finished


def ran_out_of_disk(finished: Finished) -> bool:
    """Also for a command that went on, since it may have dropped something that it should save."""
    words = (os.strerror(errno.ENOSPC), os.strerror(errno.EDQUOT), "database or disk is full")
    return finished.disk_was_full or any(map(finished.printed, words))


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


def _supervise(request: dict[str, Any], start: Path, timeout: float, cancel: Event) -> Finished:
    started = time.monotonic()
    reading, writing = os.pipe()
    with os.fdopen(reading, "rb") as answers, ThreadPoolExecutor(3) as readers:
        with os.fdopen(writing, "wb"):
            process = subprocess.Popen(
                [sys.executable, "-P", SUPERVISOR, str(writing), f"--start-with={start}"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                pass_fds=[writing],
                start_new_session=True,
            )
        assert process.stdin and process.stdout and process.stderr
        texts = [readers.submit(bounded_text, x) for x in (process.stdout, process.stderr)]
        answered = readers.submit(answers.read)
        timed_out = False
        with suppress(BrokenPipeError), process.stdin:
            process.stdin.write(json.dumps(request).encode() + b"\n")
            process.stdin.flush()
            while process.poll() is None and not timed_out and not cancel.wait(POLL_SECONDS):
                timed_out = time.monotonic() - started > timeout and process.poll() is None
        with process:
            answer = json.loads(answered.result() or "{}")
            stdout, stderr = (text.result() for text in texts)
    if "refused" in answer:
        raise CannotRun(f"{request['arguments'][0]}: {answer['refused']}")
    if "status" not in answer:
        raise UserError(f"the process that watches the command died. {stderr[-LONGEST_MESSAGE:]}")
    status = answer["status"]
    # A shell reports the signal that ended its child as 128 plus the signal's number.
    name = SIGNALS.get(-status if status < 0 else status - SHELL_SIGNAL_BASE)
    return Finished(
        status,
        name,
        timed_out,
        stdout,
        stderr,
        seconds=time.monotonic() - started,
        borrowed_read=answer["read"],
        unrecorded=answer["unrecorded"],
        disk_was_full=answer["disk_was_full"],
        tried_network=answer["tried_network"],
    )


def _lines(text: str) -> list[str]:
    return [line for line in text.splitlines() if line.strip()]
