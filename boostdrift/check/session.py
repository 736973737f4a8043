"""What the checks of one command line share. `history` makes many checks, and the others one."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from boostdrift.commands.command_runs import CommandRuns
from boostdrift.running.runner import Runner
from boostdrift.sides.request import Request
from boostdrift.sides.side import Side
from boostdrift.study.declared_tables import Tables
from boostdrift.study.probes.tables import ProbeTables


@dataclass(frozen=True)
class Session:
    request: Request
    runner: Runner
    command_runs: CommandRuns
    tables: Tables
    probe_tables: ProbeTables


@contextmanager
def open_session(workspace: Side, request: Request) -> Iterator[Session]:
    """Every process that it starts has ended once it closes."""
    timeout, scratch = workspace.settings.compare.timeout, workspace.scratch
    command_runs = CommandRuns(timeout)
    try:
        with Runner(workspace.settings.run, cache=True, timeout=timeout) as runner:
            yield Session(
                request, runner, command_runs, Tables(scratch, runner), ProbeTables(scratch)
            )
    finally:
        command_runs.cancel()
