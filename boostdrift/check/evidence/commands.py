"""The evidence on a command as a whole: whether it runs, and what it prints and writes."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from boostdrift.check.evidence import recorded
from boostdrift.check.evidence.model_pairs import match_models
from boostdrift.check.evidence.observations import Observation
from boostdrift.check.evidence.outputs import observe_output
from boostdrift.check.evidence.values import CaseEvidence, CommandEvidence, Doubt, Runs, Status
from boostdrift.commands.command import PairedCommand
from boostdrift.commands.command_runs import CommandRuns
from boostdrift.commands.findings import OutputChange
from boostdrift.commands.obstacles import files_read_in_checkout
from boostdrift.commands.output.changes import not_compared
from boostdrift.commands.recorded_case import RecordedCase
from boostdrift.commands.recording.models import RecordedModel
from boostdrift.commands.recording.recorder import read_from_models
from boostdrift.commands.run import CommandRun
from boostdrift.running.runner import Runner
from boostdrift.sides.pair import Sides
from boostdrift.support.lists import some

# A report has room for this many doubts of one kind.
MOST_DOUBTS = 3


@dataclass(frozen=True)
class CommandObservation:
    evidence: CommandEvidence
    command: PairedCommand
    runs: tuple[CommandRun, CommandRun] | None = None
    cases: list[Observation] = field(default_factory=list)
    # The models that only the new side fits.
    added: list[str] = field(default_factory=list)
    output: list[OutputChange] = field(default_factory=list)
    # The old side's second run, where the output called for one.
    again: CommandRun | None = None
    # The written files that were not compared.
    skipped: list[str] = field(default_factory=list)

    @property
    def moved(self) -> list[Observation]:
        return [seen for seen in self.cases if seen.evidence.runs.closeness == "different"]

    @property
    def prepares_rows_differently(self) -> bool:
        """Whether the same rows, in the same order, reach a model in another form."""
        cases = [seen.case for seen in self.cases if isinstance(seen.case, RecordedCase)]
        changed = [(x, x.inputs) for x in cases if x.inputs and not x.new.loaded_from]
        return bool(changed) and all(
            case.new_positions is not None and "row order" not in inputs.others
            for case, inputs in changed
        )

    @property
    def is_large(self) -> bool:
        models = self.runs[0].recording.models if self.runs else []
        return any(model.is_large for model in models)


def observe_command(
    command: PairedCommand, sides: Sides, command_runs: CommandRuns, runner: Runner
) -> CommandObservation:
    if command.new is None:
        return CommandObservation(
            CommandEvidence(command.id, Runs("ran", "absent"), (), ()), command
        )
    old, new = command_runs.on_both(command, sides)
    new = _with_hidden_error(old, new)
    if old.error or new.error:
        evidence = CommandEvidence(command.id, Runs(_status(old), _status(new)), (), ())
        return CommandObservation(evidence, command, (old, new))

    matches = list(match_models(old.recording.models, new.recording.models))
    cases = [
        RecordedCase(command, (x, y), sides, command_runs, runner) for x, y in matches if x and y
    ]
    most_refitted = max(side.settings.compare.max_models for side in sides.both)

    def replay() -> list[RecordedModel]:
        if not read_from_models(old.folder):
            return []
        return command_runs.replay(command, old, sides.new).recording.models

    seen = recorded.first_look(cases, most_refitted, replay)
    moved = [
        x for x, y in zip(cases, seen, strict=True) if y.evidence.runs.closeness == "different"
    ]
    # Once scores have moved, a tuning loop may finish more trials or fewer.
    loops = {case.new.fitted_as for case in moved if case.is_trial}

    def counts(model: RecordedModel) -> bool:
        return model.saved or model.fitted_as not in loops

    removed = [command.id_of(x.id) for x, y in matches if x and not y and counts(x)]
    added = [command.id_of(y.id) for x, y in matches if y and not x and counts(y)]
    seen += [
        Observation(CaseEvidence(name, Runs("ran", "absent"), command=command.id, doubts=()))
        for name in removed
    ]
    agree = all(each.evidence.runs.agree for each in seen)
    output = observe_output(command, (old, new), agree, command_runs, runner)
    evidence = CommandEvidence(
        command.id,
        Runs("ran", "ran", "different" if output.changes else "same"),
        tuple(each.evidence.id for each in seen),
        (
            *_doubts(command, old, new, output.again, added),
            *_read_from_checkout(old, new, sides),
            *output.doubts,
        ),
    )
    skipped = not_compared(old.output, new.output, output.again.output if output.again else None)
    skipped = [path for path in skipped if path not in output.exports]
    return CommandObservation(
        evidence, command, (old, new), seen, added, output.changes, output.again, skipped
    )


def _read_from_checkout(old: CommandRun, new: CommandRun, sides: Sides) -> Iterator[Doubt]:
    if files := files_read_in_checkout([old, new], sides):
        yield Doubt("shared-file", f"Both sides read the new version of {some(files, 3)}.")


def _status(run: CommandRun) -> Status:
    return "timed out" if run.finished.timed_out else "failed" if run.error else "ran"


def _with_hidden_error(old: CommandRun, new: CommandRun) -> CommandRun:
    """A script can fail while its command succeeds, as in `python train.py | tee log`."""
    before, after = old.recording.errors, new.recording.errors
    if new.error or len(after) <= len(before):
        return new
    error, place = next((x for x in after if x not in before), after[-1])
    return replace(new, error=error, error_at=place)


def _doubts(
    command: PairedCommand,
    old: CommandRun,
    new: CommandRun,
    again: CommandRun | None,
    added: list[str],
) -> Iterator[Doubt]:
    if files := some(command.timed_out_without, 3):
        detail = f"Without {files} it ran out of time (compare.timeout), so that may be a cache."
        yield Doubt("not-compared", detail)
    for name, run in (("old", old), ("new", new)):
        if run.crash:
            yield Doubt("crashed-once", f"On a first try on the {name} side, {run.crash}.")
    if again and again.error:
        yield Doubt("crashed-once", "The old side failed when it was run a second time.")
    for _, place in new.recording.errors[:1]:
        detail = f"A script fails{f' at {place}' if place else ''}, and the command hides that."
        yield Doubt("not-compared", detail)
    if foreign := sorted({*old.foreign_packages, *new.foreign_packages}):
        yield Doubt("other-environment", f"It found {some(foreign)} elsewhere.")
    if added:
        yield Doubt("added")
    if programs := sorted({*old.finished.unrecorded, *new.finished.unrecorded}):
        detail = f"{some(programs, 3)} loaded a model library, and was not recorded."
        yield Doubt("other-environment", detail)
    problems = dict.fromkeys([*old.recording.problems, *new.recording.problems])
    yield from (Doubt("not-compared", problem) for problem in list(problems)[:MOST_DOUBTS])
