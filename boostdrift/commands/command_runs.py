"""When a command is run: on both sides at once, and again where once is not enough."""

from dataclasses import replace
from threading import Event, Lock
from typing import Literal

from boostdrift.commands.command import PairedCommand
from boostdrift.commands.recording.recorder import Replay
from boostdrift.commands.run import CommandRun, run_on
from boostdrift.sides.pair import Sides
from boostdrift.sides.side import Side
from boostdrift.support.threads import map_at_once

Purpose = Literal["paired", "again", "trial"]


class CommandRuns:
    """Keeps each run for as long as the check lasts. Runs are never cached beyond that."""

    def __init__(self, timeout: float) -> None:
        self._timeout, self._cancel = timeout, Event()
        self._runs: dict[tuple[object, ...], CommandRun] = {}
        self._one_at_a_time = Lock()

    def cancel(self) -> None:
        self._cancel.set()

    def on_both(self, command: PairedCommand, sides: Sides) -> tuple[CommandRun, CommandRun]:
        assert command.new
        texts = {sides.old: command.old.run, sides.new: command.new.run}
        keys = {side: _key(command, side, "paired") for side in sides.both}

        def run(side: Side) -> CommandRun:
            return self._run(command, side, texts[side])

        due = [side for side in sides.both if keys[side] not in self._runs]
        together = len(due) == 2 and sides.new.settings.run.workers != 1
        runs = map_at_once(run, due) if together else list(map(run, due))
        for side, first in zip(due, runs, strict=True):
            crashed = first.finished.signal and not first.finished.timed_out
            self._runs[keys[side]] = replace(run(side), crash=first.error) if crashed else first
        return self._runs[keys[sides.old]], self._runs[keys[sides.new]]

    def once_more(self, command: PairedCommand, side: Side) -> CommandRun:
        """The old command on this side, apart from any run that `on_both` made."""
        with self._one_at_a_time:
            return self._kept(command, side, command.old.run, "again")

    def replay(self, command: PairedCommand, old: CommandRun, side: Side) -> CommandRun:
        """The new command on this side, with the answers that the models gave in `old`."""
        assert command.new
        return self._replayed(command, side, command.new.run, Replay(old.folder))

    def control(self, command: PairedCommand, old: CommandRun, seed: int) -> CommandRun:
        """The old side with its own answers, and with models that are a little different.

        Like a refit it stays offline, so that none of those models can be uploaded.
        """
        offline = replace(command, network=False)
        return self._replayed(offline, old.side, command.old.run, Replay(old.folder, seed))

    def _replayed(
        self, command: PairedCommand, side: Side, text: str, replay: Replay
    ) -> CommandRun:
        if (key := (side, replay)) not in self._runs:
            self._runs[key] = run_on(side, command, text, self._timeout, self._cancel, replay)
        return self._runs[key]

    def has_run_again(self, command: PairedCommand, side: Side) -> bool:
        return _key(command, side, "again") in self._runs

    def trial(self, command: PairedCommand, side: Side, is_new: bool) -> CommandRun:
        """A run that shows what the command does without some files, and is not compared."""
        assert command.new
        return self._kept(command, side, (command.new if is_new else command.old).run, "trial")

    def _kept(self, command: PairedCommand, side: Side, text: str, purpose: Purpose) -> CommandRun:
        if (key := _key(command, side, purpose)) not in self._runs:
            self._runs[key] = self._run(command, side, text)
        return self._runs[key]

    def _run(self, command: PairedCommand, side: Side, text: str) -> CommandRun:
        return run_on(side, command, text, self._timeout, self._cancel)


def _key(command: PairedCommand, side: Side, purpose: Purpose) -> tuple[object, ...]:
    return side, command.name, command.without, purpose
