"""The evidence on a command as a whole: whether it runs, and what it prints and writes."""

from dataclasses import dataclass, field

from boostdrift.comparison.cases.command_runs import CommandRuns, shared_paths
from boostdrift.comparison.cases.commands import CommandRun, PairedCommand
from boostdrift.comparison.cases.recorded_case import RecordedCase
from boostdrift.comparison.evidence import recorded
from boostdrift.comparison.evidence.observations import Observation
from boostdrift.comparison.evidence.output import output_changes
from boostdrift.comparison.evidence.values import CaseEvidence, CommandEvidence, Doubt, Runs, Status
from boostdrift.comparison.findings import OutputChange
from boostdrift.comparison.sides.pair import Sides
from boostdrift.running.runner import Runner
from boostdrift.support.lists import some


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

    @property
    def moved(self) -> list[Observation]:
        return [seen for seen in self.cases if seen.evidence.runs.closeness == "different"]


def observe_command(
    command: PairedCommand, sides: Sides, command_runs: CommandRuns, runner: Runner
) -> CommandObservation:
    if command.new is None:
        return CommandObservation(
            CommandEvidence(command.id, Runs("ran", "absent"), (), ()), command
        )
    old, new = command_runs.on_both(command, sides)
    if old.error or new.error:
        evidence = CommandEvidence(command.id, Runs(_status(old), _status(new)), (), ())
        return CommandObservation(evidence, command, (old, new))

    matches = list(recorded.match_models(old.recording.models, new.recording.models))
    cases = [
        RecordedCase(command, (x, y), sides, command_runs, runner) for x, y in matches if x and y
    ]
    seen = recorded.first_look(cases, max(side.settings.compare.max_models for side in sides.both))
    seen += [
        Observation(
            CaseEvidence(command.id_of(x.id), Runs("ran", "absent"), command=command.id, doubts=())
        )
        for x, y in matches
        if x and not y
    ]
    output, again = changed_output(old, new), None
    if output and all(each.evidence.runs.agree for each in seen):
        again = command_runs.once_more(command, sides.old)
        output = changed_output(old, new, None if again.error else again)
    evidence = CommandEvidence(
        command.id,
        Runs("ran", "ran", "different" if output else "same"),
        tuple(each.evidence.id for each in seen),
        _doubts(old, new, again),
    )
    added = [command.id_of(y.id) for x, y in matches if y and not x]
    return CommandObservation(evidence, command, (old, new), seen, added, output, again)


def changed_output(
    old: CommandRun, new: CommandRun, again: CommandRun | None = None
) -> list[OutputChange]:
    words = [*old.side_words, *(again.side_words if again else ())]
    return output_changes(
        old.output, new.output, again.output if again else None, words, new.side_words
    )


def _status(run: CommandRun) -> Status:
    return "timed out" if run.finished.timed_out else "failed" if run.error else "ran"


def _doubts(old: CommandRun, new: CommandRun, again: CommandRun | None) -> tuple[Doubt, ...]:
    doubts = [
        Doubt("crashed-once", f"On a first try on the {name} side, {run.crash}.")
        for name, run in (("old", old), ("new", new))
        if run.crash
    ]
    if again and again.error:
        doubts.append(Doubt("crashed-once", "The old side failed when it was run a second time."))
    if read := [x for x in shared_paths(old, new) if new.recording.outside[x].first == "read"]:
        doubts.append(Doubt("shared-file", f"Both sides use {some(read, 3)}."))
    problems = dict.fromkeys([*old.recording.problems, *new.recording.problems])
    return (*doubts, *(Doubt("not-compared", problem) for problem in list(problems)[:3]))
