"""A command's finding: how it ended, and what it printed."""

from boostdrift.check.decision.decide import Ruling
from boostdrift.check.evidence.commands import CommandObservation
from boostdrift.check.findings import CaseFinding, CommandFinding
from boostdrift.commands.errors import last_lines
from boostdrift.commands.output.changes import metric_changes


def command_finding(
    seen: CommandObservation, cases: list[CaseFinding], ruling: Ruling
) -> CommandFinding:
    command, name = seen.command, seen.command.id
    verdict, decision = ruling.verdicts[name], ruling.decision_on(name)
    if not (seen.runs and command.new):
        return CommandFinding(name, command.old.run, verdict, decision)
    old, new = seen.runs
    return CommandFinding(
        name,
        command.new.run,
        verdict,
        decision,
        error=new.error,
        error_at=new.error_at,
        old_error=old.error,
        old_error_at=old.error_at,
        old_output=last_lines(old.finished) if old.error else [],
        models=sum(each.case is not None for each in seen.cases),
        moved=len(seen.moved),
        refitted=sum(case.replicates > 0 for case in cases if case.command == name),
        output=seen.output,
        metrics=[] if old.error or new.error else metric_changes(old.output, new.output),
    )
