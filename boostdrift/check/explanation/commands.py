"""A command's finding: how it ended, what it printed, and which package is responsible."""

from boostdrift.check.decision.decide import Ruling
from boostdrift.check.evidence.commands import CommandObservation
from boostdrift.check.evidence.outputs import changed_output
from boostdrift.check.evidence.values import Runs
from boostdrift.check.explanation.blame import Blame
from boostdrift.check.findings import CaseFinding, CommandFinding
from boostdrift.check.session import Session
from boostdrift.commands.command import CommandRun
from boostdrift.commands.output.changes import metric_changes
from boostdrift.commands.recorded_case import likeliest_first
from boostdrift.sides.pair import Sides
from boostdrift.sides.side import Side
from boostdrift.study.models import LIBRARIES


def command_finding(
    seen: CommandObservation,
    cases: list[CaseFinding],
    sides: Sides,
    ruling: Ruling,
    blame: Blame,
    session: Session,
) -> CommandFinding:
    command, name = seen.command, seen.command.id
    verdict, decision = ruling.verdicts[name], ruling.decision_on(name)
    if not (seen.runs and command.new):
        return CommandFinding(name, command.old.run, verdict, decision)
    old, new = seen.runs

    def compared(first: CommandRun, second: CommandRun) -> Runs:
        if first.error or second.error:
            return Runs(*("failed" if run.error else "ran" for run in (first, second)))  # type: ignore[arg-type]
        changes = changed_output(first, second, seen.again, session.runner if seen.again else None)
        return Runs("ran", "ran", "different" if changes else "same")

    def trial(side: Side) -> tuple[Runs, Runs]:
        run = session.command_runs.once_more(command, side)
        return compared(old, run), compared(run, new)

    responsible = []
    if any(x.id == name and x.reason in ("broken", "fixed", "output") for x in ruling.concerns):
        used = [model.library for model in old.recording.models]
        packages = likeliest_first(sides, [*used, *LIBRARIES])
        responsible = blame.responsible(packages, ["the code"] * command.code_differs(sides), trial)
    own = [case for case in cases if case.command == name]
    ran_again = session.command_runs.has_run_again(command, sides.old)
    return CommandFinding(
        name,
        command.new.run,
        verdict,
        decision,
        error=new.error,
        error_at=new.error_at,
        old_error=old.error,
        old_error_at=old.error_at,
        models=sum(each.case is not None for each in seen.cases),
        moved=len(seen.moved),
        refitted=sum(case.replicates > 0 for case in own),
        repeatable=all(case.repeatable for case in own) if ran_again else None,
        output=seen.output,
        metrics=[] if old.error or new.error else metric_changes(old.output, new.output),
        responsible=responsible,
    )
