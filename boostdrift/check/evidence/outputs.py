"""Whether a command's output changed, and whether its models explain that.

Where a model moved, the new side is *replayed*: it runs once more, and its models answer as the old
side's did. What still differs is set against *controls*, which are runs of the old side with models
that are a little different.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from boostdrift.check.evidence.exports import compare_exports
from boostdrift.check.evidence.saved_values import whole_outputs
from boostdrift.check.evidence.values import Doubt
from boostdrift.commands.command import PairedCommand
from boostdrift.commands.command_runs import CommandRuns
from boostdrift.commands.findings import MISSING_FILE, PRINTED, OutputChange
from boostdrift.commands.output.changes import output_changes
from boostdrift.commands.output.lines import Words
from boostdrift.commands.run import CommandRun
from boostdrift.running.runner import Runner
from boostdrift.support.lists import some
from boostdrift.support.threads import at_once

# A single number may stay put in one control by chance.
MOST_CONTROLS = 3


@dataclass(frozen=True)
class OutputEvidence:
    # The lines that no model explains or, if there are none, all that changed.
    changes: list[OutputChange]
    doubts: list[Doubt] = field(default_factory=list)
    # The old side's second run, where the output called for one.
    again: CommandRun | None = None
    # The exports that were run, and so count as compared.
    exports: Sequence[str] = ()


def observe_output(
    command: PairedCommand,
    runs: tuple[CommandRun, CommandRun],
    models_agree: bool,
    command_runs: CommandRuns,
    runner: Runner,
) -> OutputEvidence:
    old, new = runs
    judged, doubts = compare_exports(old, new, runner)
    set_aside = set(judged)

    def changes_in(
        other: CommandRun, again: CommandRun | None = None, controls: Sequence[CommandRun] = ()
    ) -> list[OutputChange]:
        found = changed_output(old, other, again, runner, controls, models_agree)
        return [change for change in found if change.source not in set_aside]

    def run_again() -> CommandRun:
        return command_runs.once_more(command, old.side)

    changes = changes_in(new)
    if not changes:
        return OutputEvidence([], doubts, exports=judged)
    if models_agree:
        again = run_again()
        return OutputEvidence(changes_in(new, again), doubts, again, judged)

    if any(change.old == MISSING_FILE for change in changes):
        # A file may have another name in every run.
        changes = changes_in(new, run_again())
    if lost := [change for change in changes if change.old == MISSING_FILE]:
        # No answer of a model excuses that, so the replay below looks only at the other files.
        names = [change.source for change in lost]
        doubts.append(Doubt("unexplained-output", f"The new side does not write {some(names, 3)}."))
        set_aside.update(names)
    replayed = command_runs.replay(command, old, new.side)
    if replayed.error or len(replayed.recording.errors) > len(new.recording.errors):
        place = f" at {replayed.error_at}" if replayed.error_at else ""
        detail = f"Given the old side's predictions, the new side fails{place}."
        return OutputEvidence(
            changes, [*doubts, Doubt("unexplained-output", detail)], exports=judged
        )
    if not changes_in(replayed):
        return OutputEvidence(lost or changes, doubts, exports=judged)

    again, control = at_once(run_again, lambda: command_runs.control(command, old, 1))
    left = changes_in(replayed, again)
    controls: list[CommandRun] = []
    while left and not (replayed.unmatched or control.error):
        controls.append(control)
        left = changes_in(replayed, again, controls)
        touched = {change.source for change in changes_in(control, again)}
        if len(controls) == MOST_CONTROLS or touched.isdisjoint(change.source for change in left):
            break
        control = command_runs.control(command, old, len(controls) + 1)
    doubts += [Doubt("unexplained-output", x) for x in _sentences(left, replayed, control)]
    return OutputEvidence([*lost, *left] or changes, doubts, again, judged)


def changed_output(
    old: CommandRun,
    new: CommandRun,
    again: CommandRun | None,
    runner: Runner | None,
    controls: Sequence[CommandRun] = (),
    models_agree: bool = True,
) -> list[OutputChange]:
    """With a runner, what the model files hold counts too."""
    runs = [old, new, old if again is None or again.error else again, *controls]
    outputs = whole_outputs(runs, runner, models_agree) if runner else [x.output for x in runs]
    own_words = [word for run in (old, *runs[2:]) for word in run.side_words]
    classes = {
        x for model in old.recording.models for x in (model.class_name, model.estimator_name)
    }
    words = Words(own_words, new.side_words)
    return output_changes(outputs[0], outputs[1], outputs[2], words, classes, outputs[3:])


def _sentences(
    left: list[OutputChange], replayed: CommandRun, control: CommandRun
) -> Iterator[str]:
    """They may be published, so they quote no line."""
    if not left:
        return
    sources = dict.fromkeys(change.source for change in left)
    places = some(["the printed output" if x == PRINTED else x for x in sources], 5)
    if replayed.unmatched:
        yield (
            f"The old side has no like answer to {some(replayed.unmatched, 2)}, so it is not known "
            f"whether the models explain the change in {places}."
        )
    else:
        yield f"Even with the old side's predictions, the new side differs in {places}."
        if control.error:
            yield (
                "Whether that comes from inside a model is not known, since the old side fails "
                "when it is run offline on a part of its rows."
            )


def newly_ignored(old: CommandRun, new: CommandRun) -> list[str]:
    """The places of the assignments that pandas ignores on the new side alone."""
    before, after = old.recording.ignored_assignments, new.recording.ignored_assignments
    # An edit may move the lines that were ignored before too.
    return [place for place in after if place not in before] if len(after) > len(before) else []
