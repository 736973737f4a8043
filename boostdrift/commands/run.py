"""One run of a team's command on a side, with the recorder on."""

import errno
import os
import posixpath
import shutil
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import mkdtemp
from threading import Event

from boostdrift.commands.command import PairedCommand
from boostdrift.commands.errors import FULL_ERRORS, last_error
from boostdrift.commands.output.reading import Ignored, Output, read_output
from boostdrift.commands.process.running import (
    Finished,
    Recorder,
    ran_out_of_disk,
    run_command,
)
from boostdrift.commands.recording.events import read_recording
from boostdrift.commands.recording.models import Recording
from boostdrift.commands.recording.recorder import (
    Replay,
    found_disk_full,
    is_model_file,
    recorder_variables,
    refused_addresses,
    unmatched_questions,
)
from boostdrift.running.code import recorder_code, unpack
from boostdrift.running.folders import Place
from boostdrift.running.machine import oom_kills, require_disk_space
from boostdrift.running.sandbox import GuardedSandbox, Sandbox
from boostdrift.running.worker.failures import one_line
from boostdrift.sides import dvc
from boostdrift.sides.side import NEVER_REMOVED, Side
from boostdrift.support.errors import UserError
from boostdrift.support.listing import parents
from boostdrift.support.progress import progress
from boostdrift_recorder.guard import listening_ports

OVERLAY_LIMITS = (errno.EXDEV, errno.EOVERFLOW)


@dataclass(frozen=True)
class CommandRun:
    side: Side
    finished: Finished
    recording: Recording
    output: Output
    # The model files that it wrote, by their paths from the top, and where they are kept now.
    models: dict[str, Path]
    # What may differ in its output because of the side alone: versions, folders and the commit.
    side_words: list[str]
    # The packages behind its models that did not come from the side's lock.
    foreign_packages: list[str]
    # The files that it was given and read, of those that neither Git nor a .dvc file holds.
    # Here and in `written`, a file in the home or a temporary folder has its absolute path.
    read: frozenset[str]
    written: frozenset[str]
    error: str | None = None
    error_at: str | None = None
    # How an earlier try crashed.
    crash: str | None = None
    # The addresses that its Python asked for while the network was off.
    refused: Sequence[str] = ()
    # Whether its copy borrowed data from the user's folders.
    borrowed: bool = False
    # The ONNX files that it wrote, like `models`.
    exports: Mapping[str, Path] = field(default_factory=dict)
    # The folder of its recording.
    folder: Path = Path()
    # For a replay, the questions to its models that had no old answer.
    unmatched: Sequence[str] = ()


def run_on(
    side: Side,
    command: PairedCommand,
    text: str,
    timeout: float,
    cancel: Event,
    replay: Replay | None = None,
) -> CommandRun:
    run = _run_once(side, command, text, timeout, cancel, replay)
    # An overlay cannot rename a borrowed folder, or change a file of another user's or group's.
    hindered = any(run.finished.printed(os.strerror(number)) for number in OVERLAY_LIMITS)
    if hindered and run.borrowed:
        side.copies.stop_borrowing()
        return _run_once(side, command, text, timeout, cancel, replay)
    return run


def _run_once(
    side: Side,
    command: PairedCommand,
    text: str,
    timeout: float,
    cancel: Event,
    replay: Replay | None,
) -> CommandRun:
    folder, kills = Path(mkdtemp(dir=side.folder)), oom_kills()
    python, recorded = side.environment.interpreter(), folder / "recording"
    ignored = Ignored(command.ignore, side.tree.project)
    with side.copies.lease() as place, progress(f"Running {text}", 1) as advance:
        sandbox = place.sandbox
        assert sandbox
        variables = recorder_variables(
            recorded,
            place.top,
            side.checkout,
            place.site,
            command.measures.segments,
            copy=sandbox.copy,
            services=None if command.network else listening_ports(),
            replay=replay,
        )
        finished = run_command(
            command.words or text,
            place=place,
            python=python,
            timeout=timeout,
            recorder=Recorder(unpack(recorder_code()), recorded, variables | FULL_ERRORS),
            network=command.network,
            without=command.without,
            cancel=cancel,
        )
        advance()
        _raise_machine_trouble(finished, found_disk_full(recorded), oom_kills() > kills)
        written, read = side.tree.written(sandbox.copy), side.tree.read(sandbox.copy)
        recording = _with_borrowed_models(read_recording(recorded), sandbox, written)
        recording = _readable(recording, side.tree.project)
        models = {x: folder / "models" / x for x in recording.written_models if x in written}
        others = [path for path in written if path not in models]
        output = read_output(finished, sandbox.copy, others, ignored)
        exports = {x: folder / "models" / x for x in output.digests if x.lower().endswith(".onnx")}
        for name, kept in (models | exports).items():
            kept.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(sandbox.copy / name, kept)
        error, error_at = (
            _error(finished, recording, place.top) if finished.status else (None, None)
        )
        written_outside = sandbox.written_outside()
    borrowed_read = sandbox.borrowed_files
    if finished.borrowed_read is not None:
        borrowed_read = borrowed_read.intersection(finished.borrowed_read)
    read += borrowed_read - {*written}
    read += _read_before_writing(recording, side, command.without)
    given = _removable(read, side)
    return CommandRun(
        side,
        finished,
        recording,
        output,
        models,
        side_words=_side_words(side, place),
        foreign_packages=_foreign_packages(recording, python, place),
        read=(given | _read_outside(recording, sandbox)) - command.without,
        written=frozenset([*written, *written_outside]),
        error=error,
        error_at=error_at,
        refused=refused_addresses(recorded),
        borrowed=bool(sandbox.loans),
        exports=exports,
        folder=recorded,
        unmatched=unmatched_questions(recorded),
    )


def _removable(paths: Iterable[str], side: Side) -> frozenset[str]:
    return frozenset(filter(side.is_removable, paths))


def _side_words(side: Side, place: Place) -> list[str]:
    words = [*side.lock.versions.values(), *side.lock.versions, side.lock.python]
    words.append(str(side.environment.interpreter().parent.parent))
    if side.tree.commit:
        words.append(side.tree.commit)
    if isinstance(place.sandbox, GuardedSandbox):
        words += place.sandbox.own_folders
    return words


def _foreign_packages(recording: Recording, python: Path, place: Place) -> list[str]:
    own = [folder.resolve() for folder in (python.parent.parent, place.top, place.site) if folder]
    foreign = set()
    for model in recording.models:
        for name, location in model.packages.items():
            if not any(map(Path(location).is_relative_to, own)):
                foreign.add(name)
    return sorted(foreign)


def _with_borrowed_models(recording: Recording, sandbox: Sandbox, written: list[str]) -> Recording:
    """A borrowed file is not in the copy, where the recording's reader looks for model files."""
    borrowed = sandbox.borrowed_files.intersection(recording.inside).difference(written)
    models = [path for path in borrowed if is_model_file(sandbox.tree.files[path])]
    return replace(recording, read_models=sorted({*recording.read_models, *models}))


def _read_outside(recording: Recording, sandbox: Sandbox) -> frozenset[str]:
    """The user's files in the home and temporary folders that it read. They may be caches."""
    read = [path for path, access in recording.outside.items() if access.first == "read"]
    return frozenset(
        path
        for path in read
        if sandbox.can_take_out(path) and posixpath.isfile(path) and not NEVER_REMOVED.search(path)
    )


def _read_before_writing(recording: Recording, side: Side, absent: frozenset[str]) -> list[str]:
    """A cache may grow with each run. DVC reads its outputs too, but only to hash them."""
    touched = {path for path, x in recording.inside.items() if x.first == "read" and x.written}
    updated = _removable(touched, side) - absent
    outputs = dvc.pointers(side.tree.files) if updated else {}
    return [x for x in updated if outputs.keys().isdisjoint((*parents(x), x))]


def _readable(recording: Recording, project: str) -> Recording:
    """Scripts are named from the project's folder, and each message takes one line."""

    def short(name: str) -> str:
        return name.removeprefix(f"{project}/")

    return replace(
        recording,
        models=[
            replace(
                x,
                id=short(x.id),
                location=short(x.location),
                warnings=list(dict.fromkeys(map(one_line, x.warnings))),
            )
            for x in recording.models
        ],
        errors=[(one_line(text), place and short(place)) for text, place in recording.errors],
        ignored_assignments=list(map(short, recording.ignored_assignments)),
    )


def _error(finished: Finished, recording: Recording, top: Path) -> tuple[str, str | None]:
    if recording.errors and not (finished.signal or finished.timed_out):
        return recording.errors[0]
    message, place = last_error(finished, top)
    return message + " (compare.timeout)" * finished.timed_out, place


def _raise_machine_trouble(finished: Finished, disk_was_full: bool, system_killed: bool) -> None:
    if disk_was_full or ran_out_of_disk(finished):
        raise UserError("the command ran out of disk space. Make room, and run this again.")
    if finished.status and system_killed and finished.signal == "SIGKILL":
        raise UserError(
            "the command ran out of memory. Both sides run at once; `run.workers: 1` in "
            "boostdrift.yaml runs them in turn."
        )
    require_disk_space()
