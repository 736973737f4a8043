"""When a command is run: on both sides at once, and again where once is not enough."""

from dataclasses import replace
from threading import Event, Lock

from boostdrift.comparison.cases.commands import CommandRun, PairedCommand, run_on
from boostdrift.comparison.sides.pair import Sides
from boostdrift.comparison.sides.side import Side
from boostdrift.support.threads import map_at_once


class CommandRuns:
    """Keeps each run for as long as the check lasts. Runs are never cached beyond that."""

    def __init__(self, timeout: float) -> None:
        self._timeout, self._cancel = timeout, Event()
        self._runs: dict[tuple[Side, str, bool], CommandRun] = {}
        self._one_at_a_time = Lock()

    def cancel(self) -> None:
        self._cancel.set()

    def on_both(self, command: PairedCommand, sides: Sides) -> tuple[CommandRun, CommandRun]:
        assert command.new
        wanted = [(sides.old, command.old.run), (sides.new, command.new.run)]
        due = [(side, text) for side, text in wanted if (side, command.id, False) not in self._runs]
        together = len(due) == 2 and sides.new.settings.run.workers != 1
        runs = map_at_once(lambda x: self._run(command, *x), due) if together else []
        if not together or shared_paths(*runs):
            runs = [self._run(command, *entry) for entry in due]
        for (side, text), run in zip(due, runs, strict=True):
            if run.finished.signal and not run.finished.timed_out:
                run = replace(self._run(command, side, text), crash=run.error)
            self._runs[side, command.id, False] = run
        return self._runs[sides.old, command.id, False], self._runs[sides.new, command.id, False]

    def once_more(self, command: PairedCommand, side: Side) -> CommandRun:
        """The old command on this side, apart from any run that `on_both` made."""
        with self._one_at_a_time:
            if (side, command.id, True) not in self._runs:
                self._runs[side, command.id, True] = self._run(command, side, command.old.run)
            return self._runs[side, command.id, True]

    def _run(self, command: PairedCommand, side: Side, text: str) -> CommandRun:
        return run_on(side, command, text, self._timeout, self._cancel)


def shared_paths(old: CommandRun, new: CommandRun) -> list[str]:
    """Files outside the copies that both sides use, and that one of them writes."""
    before, after = old.recording.outside, new.recording.outside
    return sorted(x for x in before.keys() & after.keys() if before[x].written or after[x].written)
