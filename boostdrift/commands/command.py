"""A team's command as both sides declare it."""

import posixpath
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path

from boostdrift.commands.recording.recorder import (
    is_model_file,
)
from boostdrift.settings.cases import Measures
from boostdrift.settings.commands import Command
from boostdrift.sides.pair import Sides
from boostdrift.sides.request import Request
from boostdrift.sides.scoring import stricter_measures
from boostdrift.support.errors import UserError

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
    network: bool = False

    @property
    def id(self) -> str:
        return (self.name or self.old.run) + AS_FOUND * bool(self.as_found)

    @property
    def ignore(self) -> tuple[str, ...]:
        """A change cannot set aside its own output, so only what both sides list is ignored."""
        return tuple(glob for glob in self.old.ignore if self.new and glob in self.new.ignore)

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


def pair_commands(sides: Sides, request: Request) -> Iterator[PairedCommand]:
    before, after = (side.settings.commands for side in sides.both)
    if request.command:
        yield _with_network(_given(request.command, sides), request)
        return
    for name in after | before:
        old, new = before.get(name) or after[name], after.get(name)
        measures = stricter_measures(old, new or old, sides)
        yield _with_network(PairedCommand(name, old, new, measures), request)


def _with_network(command: PairedCommand, request: Request) -> PairedCommand:
    """The workspace's setting holds for both sides, so a change can turn it on or off."""
    return replace(command, network=request.network or (command.new or command.old).network)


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
