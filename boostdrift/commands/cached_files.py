"""Telling a command's data from its caches, among the files that Git does not hold.

Both sides need the data. A cache would give both the features of some earlier run, and so hide what
the upgrade does to them. Only a trial can tell the two apart: without its data a command fails, and
without its cache it writes the file again.
"""

import posixpath
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

from boostdrift.commands.command import PairedCommand
from boostdrift.commands.command_runs import CommandRuns
from boostdrift.commands.obstacles import notes_on_isolation, require_unhindered
from boostdrift.commands.process.running import CannotRun
from boostdrift.commands.run import CommandRun
from boostdrift.running.mounts import home_and_temporary_folders
from boostdrift.sides.pair import Sides
from boostdrift.sides.side import Side
from boostdrift.support.listing import parents
from boostdrift.support.lists import some
from boostdrift.support.threads import map_at_once

# A command that needs each one of many files would otherwise be started for each of them.
MOST_GROUPS = 32
SYSTEM_FOLDERS = ("/usr/", "/etc/", "/System/", "/private/etc/")

Paths = frozenset[str]


def without_caches(command: PairedCommand, sides: Sides, runs: CommandRuns) -> list[PairedCommand]:
    """The command, set to run without the files that it makes itself.

    What it makes may differ from the file that was there. That file may be a stale cache, or real
    data for which the command has made a stand-in, so the command is then judged both ways.
    """
    if command.new is None:
        return [command]
    given, search = command, _Search(sides, runs)
    old, new = runs.on_both(command, sides)
    require_unhindered(command, old, new)
    if old.finished.timed_out:
        return [command]
    # One cache may be made from another, which is read only once the first is gone.
    while caches := search.caches_read_by(command):
        command = replace(command, without=command.without | caches)
    command = replace(command, timed_out_without=tuple(sorted(search.timed_out)))
    remade = {model.inputs for model in runs.on_both(command, sides)[0].recording.models}
    differs = not old.error and any(model.inputs not in remade for model in old.recording.models)
    return [command, replace(given, as_found=command.without)] if differs else [command]


def notes_on_files(
    command: PairedCommand, runs: Sequence[CommandRun], sides: Sides
) -> Iterator[str]:
    def listed(paths: Iterable[str]) -> str:
        project = sides.new.tree.project
        return some(sorted(x if x[0] == "/" else posixpath.relpath(x, project) for x in paths), 3)

    if command.as_found:
        yield (
            "The command trains on other values with these files than without them, so it was "
            f"judged both ways and its models count twice: {listed(command.as_found)}. If they "
            "are an old cache, delete them."
        )
        return
    yield from notes_on_isolation(command, runs)
    if made := listed(x for x in command.without if any(x in run.written for run in runs)):
        yield f"{command.id} can make these files, so each side made its own: {made}."
    read = filter(sides.keeps, {path for run in runs for path in run.read})
    if given := listed([*read, *_read_outside(runs)]):
        yield (
            f"Both sides of {command.id} were given these files from outside Git, so any step "
            f"that makes them was not judged: {given}."
        )


def _read_outside(runs: Sequence[CommandRun]) -> set[str]:
    read = {path for run in runs for path, x in run.recording.outside.items() if not x.written}
    return {x for x in read if not x.startswith(SYSTEM_FOLDERS) and posixpath.isfile(x)}


class _Search:
    def __init__(self, sides: Sides, runs: CommandRuns) -> None:
        self._sides, self._runs = sides, runs
        self._groups_left = MOST_GROUPS
        self._settled: set[str] = set()
        self.timed_out: set[str] = set()

    def caches_read_by(self, command: PairedCommand) -> Paths:
        old, new = self._runs.on_both(command, self._sides)
        caches: Paths = frozenset()
        # The old side is asked first, since the upgrade may break the code that makes a cache.
        for side, read in ((self._sides.old, old.read), (self._sides.new, new.read - old.read)):
            outside = frozenset(filter(posixpath.isabs, read))
            caches |= self._on(side, command, read - outside) | self._on(side, command, outside)
        return caches

    def _on(self, side: Side, command: PairedCommand, read: Paths) -> Paths:
        """Tries all the files together, and then smaller groups for as long as that tells more."""

        def trial(without: Paths) -> CommandRun | None:
            try:
                trying = replace(command, without=command.without | without)
                return self._runs.trial(trying, side, is_new=side is self._sides.new)
            except CannotRun:
                return None

        if not (unsettled := read - self._settled):
            return frozenset()

        def age(path: str) -> tuple[int, str]:
            return side.tree.files.get(path, Path(path)).stat().st_mtime_ns, path

        # An empty file is never read. It can only mark a step as done, so every trial lacks it.
        empty = [path for path, size in side.tree.sizes.items() if not size]
        stamps = frozenset(filter(side.is_removable, empty))
        # A cache is usually younger than its data, so the youngest files are tried first.
        pending = [sorted(unsettled, key=age)]
        caches: set[str] = set()
        while pending and self._groups_left:
            self._groups_left -= 1
            group = frozenset(ordered := pending.pop())
            ways = list(dict.fromkeys([group | stamps, group | stamps | _folder_of(group, side)]))
            results = map_at_once(trial, ways)
            made = [
                without - ((group | stamps) - run.written)
                for without, run in zip(ways, results, strict=True)
                if run and _succeeded(run) and not group.isdisjoint(run.written)
            ]
            if made:
                caches |= made[0]
            elif results[0] and results[0].finished.timed_out:
                self.timed_out |= group
                self._settled |= group
            elif len(group) == 1 or _went_on(results[0], read - group):
                self._settled |= group
            else:
                pending += _parts(ordered)
        return frozenset(caches)


def _succeeded(run: CommandRun) -> bool:
    return not (run.error or run.recording.errors)


def _went_on(run: CommandRun | None, others: Paths) -> bool:
    """Whether it trained on the other files, as it does if it reads whatever a folder holds.

    A command that falls back on a toy table succeeds too, but may never get as far as its cache.
    """
    return bool(run and _succeeded(run) and run.recording.models and others and others <= run.read)


def _folder_of(group: Collection[str], side: Side) -> Paths:
    """All that can be removed from the group's folder. A command may ask whether that exists."""
    folder = posixpath.commonpath([posixpath.dirname(path) for path in group])
    if posixpath.isabs(folder):
        # The home folder itself, and one that holds the checkout, are no caches.
        needed = [side.checkout, side.scratch, *home_and_temporary_folders()]
        return (
            frozenset()
            if any(path.is_relative_to(folder) for path in needed)
            else frozenset({folder})
        )
    if folder in ("", side.tree.project, *parents(side.tree.project)):
        return frozenset()
    inside = {x for x in side.tree.files if x.startswith(f"{folder}/")}
    removable = frozenset(filter(side.is_removable, inside))
    if removable != inside:
        return removable
    return frozenset({folder, *inside, *(x for x in side.tree.folders if folder in parents(x))})


def _parts(paths: list[str]) -> list[list[str]]:
    """Two halves, older first. A subfolder stays whole until it is all that is left."""
    depth = len(PurePosixPath(posixpath.commonpath(paths)).parts)
    by_folder = defaultdict(list)
    for path in paths:
        by_folder[tuple(parents(path)[depth : depth + 1])].append(path)
    parts = list(by_folder.values()) if len(by_folder) > 1 else [[path] for path in paths]
    middle = len(parts) // 2
    return [[path for part in half for path in part] for half in (parts[:middle], parts[middle:])]
