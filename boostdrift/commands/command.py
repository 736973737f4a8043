"""Running a team's command on a side, with the recorder on."""

import posixpath
import shlex
import shutil
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from threading import Event

from boostdrift.commands.output.changes import Output, read_output
from boostdrift.commands.process.running import (
    Finished,
    last_error,
    ran_out_of_disk,
    run_command,
)
from boostdrift.commands.recording.events import read_recording
from boostdrift.commands.recording.models import Recording
from boostdrift.commands.recording.recorder import is_model_file, recorder_variables
from boostdrift.running.code import recorder_code, unpack
from boostdrift.running.machine import oom_kills, require_disk_space
from boostdrift.running.worker.failures import one_line
from boostdrift.settings.cases import Measures
from boostdrift.settings.commands import Command
from boostdrift.sides import dvc
from boostdrift.sides.pair import Sides
from boostdrift.sides.request import Request
from boostdrift.sides.scoring import stricter_measures
from boostdrift.sides.side import Side
from boostdrift.support.copying import take_out
from boostdrift.support.errors import UserError
from boostdrift.support.listing import parents
from boostdrift.support.progress import progress

AS_FOUND = " (files as found)"


@dataclass(frozen=True)
class PairedCommand:
    # None for a command that was given after `--` and that the settings do not name.
    name: str | None
    old: Command
    # None where the change removes the command.
    new: Command | None
    measures: Measures
    # The words after `--`, which run without a shell.
    words: tuple[str, ...] = ()
    # The files and folders that are taken out of each copy before it runs.
    without: frozenset[str] = frozenset()
    # Where it is judged a second time, the files that it could make itself but is given.
    as_found: frozenset[str] = frozenset()
    # Files that may be caches, since it did not finish in time without them.
    timed_out_without: tuple[str, ...] = ()

    @property
    def id(self) -> str:
        return (self.name or self.old.run) + AS_FOUND * bool(self.as_found)

    def code_differs(self, sides: Sides) -> bool:
        return sides.code_differs or not (self.new and self.new.run == self.old.run)

    def deployed_files(self, sides: Sides, written: Mapping[str, Path]) -> set[str]:
        """The paths that `deployed` names on either side. A wildcard takes only model files."""
        files, found = {**written, **sides.old.tree.files, **sides.new.tree.files}, set()
        for glob in {*self.old.deployed, *(self.new.deployed if self.new else ())}:
            whole = posixpath.normpath(posixpath.join(sides.new.tree.project, glob))
            matching = (x for x in files if fnmatchcase(x, whole) and is_model_file(files[x]))
            if not (matches := {whole} if whole in files else set(matching)):
                raise UserError(
                    f"no model file matches {glob}, which is listed under `deployed`. Fetch the "
                    "file into the repository's folder before the check, or correct its name."
                )
            found |= matches
        return found

    def id_of(self, part: str) -> str:
        return (f"{self.name}/{part}" if self.name else part) + AS_FOUND * bool(self.as_found)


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
    read: frozenset[str]
    written: frozenset[str]
    error: str | None = None
    error_at: str | None = None
    # How an earlier try crashed.
    crash: str | None = None


def pair_commands(sides: Sides, request: Request) -> Iterator[PairedCommand]:
    before, after = (side.settings.commands for side in sides.both)
    if request.command:
        yield _given(request.command, sides)
        return
    for name in after | before:
        old, new = before.get(name) or after[name], after.get(name)
        yield PairedCommand(name, old, new, stricter_measures(old, new or old, sides))


def _given(words: list[str], sides: Sides) -> PairedCommand:
    """It takes the options of a named command that runs the same."""
    before, after = (side.settings.commands for side in sides.both)
    # One word with spaces in it was quoted as a whole, and is meant for the shell.
    for_shell = len(words) == 1 and " " in words[0]
    plain = Command(run=words[0] if for_shell else shlex.join(words))
    named = [*after.items(), *before.items()]
    name = next((name for name, command in named if command.run.split() == plain.run.split()), None)
    old, new = (replace(x.get(name or "", plain), run=plain.run) for x in (before, after))
    measures = stricter_measures(old, new, sides)
    return PairedCommand(name, old, new, measures, () if for_shell else tuple(words))


def run_on(
    side: Side, command: PairedCommand, text: str, timeout: float, cancel: Event
) -> CommandRun:
    folder, kills = Path(mkdtemp(dir=side.folder)), oom_kills()
    python, checkout = side.environment.interpreter(), side.checkout
    with (
        side.copies.lease() as place,
        # A socket's path has a short limit, so this lies as high in the scratch folder as it can.
        TemporaryDirectory(prefix="", dir=side.scratch, ignore_cleanup_errors=True) as temp,
        progress(f"Running {text}", 1) as advance,
    ):
        take_out(place.top, command.without)
        finished = run_command(
            command.words or text,
            top=place.top,
            project=side.tree.project,
            checkout=checkout,
            python=python,
            site=place.site,
            path=[unpack(recorder_code())],
            variables=recorder_variables(
                folder / "recording", place.top, checkout, place.site, command.measures.segments
            ),
            temp=Path(temp),
            timeout=timeout,
            cancel=cancel,
        )
        advance()
        _raise_machine_trouble(finished, oom_kills() > kills)
        read, written = side.tree.read(place.top), side.tree.written(place.top)
        recording = _readable(read_recording(folder / "recording"), side.tree.project)
        read += _read_before_writing(recording, side, command.without)
        models = {x: folder / "models" / x for x in recording.written_models if x in written}
        output = read_output(finished, place.top, [x for x in written if x not in models])
        for name, kept in models.items():
            kept.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(place.top / name, kept)
        error = _error(finished, recording, place.top) if finished.status else (None, None)
    words = [
        *side.lock.versions.values(),
        *side.lock.versions,
        side.lock.python,
        side.tree.commit or "",
    ]
    words += map(str, (place.top, temp, python.parent.parent))
    own = [x.resolve() for x in (python.parent.parent, place.top, place.site) if x]
    found = {entry for model in recording.models for entry in model.packages.items()}
    foreign = sorted({name for name, at in found if not any(map(Path(at).is_relative_to, own))})
    words = [x for x in words if x]
    given = frozenset(read) & side.removable_files
    return CommandRun(
        side, finished, recording, output, models, words, foreign, given, frozenset(written), *error
    )


def _read_before_writing(recording: Recording, side: Side, absent: frozenset[str]) -> list[str]:
    """A cache may grow with each run. DVC reads its outputs too, but only to hash them."""
    updated = {path for path, x in recording.inside.items() if x.first == "read" and x.written}
    updated = (updated & side.removable_files) - absent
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
        ignored_assignments={short(x): late for x, late in recording.ignored_assignments.items()},
    )


def _error(finished: Finished, recording: Recording, top: Path) -> tuple[str, str | None]:
    if recording.errors and not (finished.signal or finished.timed_out):
        return recording.errors[0]
    message, place = last_error(finished, top)
    return message + " (compare.timeout)" * finished.timed_out, place


def _raise_machine_trouble(finished: Finished, system_killed: bool) -> None:
    if ran_out_of_disk(finished):
        raise UserError("the command ran out of disk space. Make room, and run this again.")
    if finished.status and system_killed and finished.signal == "SIGKILL":
        raise UserError(
            "the command ran out of memory. Both sides run at once; `run.workers: 1` in "
            "boostdrift.yaml runs them in turn."
        )
    require_disk_space()
