"""The change under review, as the `upgrade` of an `accept` entry names it.

An entry speaks for its own pins. Whatever else the change holds is judged by itself, unless the
entry names the whole change by its digest.
"""

from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import PurePosixPath

from packaging.version import Version

from boostdrift.running.machine import require_disk_space
from boostdrift.settings.options import Acceptance
from boostdrift.sides.environments.locks import Lock, library_name, with_package_of
from boostdrift.sides.environments.uv import IndexUnavailable
from boostdrift.sides.pair import Sides
from boostdrift.sides.side import Side
from boostdrift.support import archive
from boostdrift.support.errors import UserError
from boostdrift.support.files import file_digest, text_digest
from boostdrift.support.git import ask_git

PYTHON, WHOLE_CHANGE = "python", "change"
MOST_PINS, DIGEST_LENGTH = 3, 12


class Upgrade:
    """Pins are the words of an entry's `upgrade`, such as "xgboost==3.4.1"."""

    def __init__(self, sides: Sides) -> None:
        self._sides = sides
        self._old, self._new = (_releases(side.lock) for side in sides.both)
        self._moved = {x: v for x, v in self._new.items() if v != self._old.get(x)}

    def entries(self) -> tuple[Acceptance, ...]:
        """The entries that name this change. The new side's count, since the report shows them."""
        return tuple(entry for entry in self._named() if not self._is_used_up(entry))

    def used_up(self) -> list[Acceptance]:
        """The entries that name this change, but were written for an earlier one."""
        return list(filter(self._is_used_up, self._named()))

    @property
    def has_edits(self) -> bool:
        """Whether the team's own code or settings change too."""
        return bool(self._edited) or _declared(self._sides.old) != _declared(self._sides.new)

    def is_all(self, pins: Collection[str]) -> bool:
        """Whether the change holds nothing but these pins and what has to move with them."""
        new = self._sides.new
        if self._whole_change in pins:
            return True
        if self.has_edits:
            return False
        lock = self._lock_with(pins)
        return bool(lock and lock.python == new.lock.python and lock.versions == new.lock.versions)

    def rest_after(self, pins: Collection[str]) -> Sides | None:
        """The rest of the change. None if these pins cannot be installed without it."""
        if (lock := self._lock_with(pins)) is None:
            return None
        start = self._sides.old.under(lock)
        try:
            start.environment.interpreter()
        except IndexUnavailable:
            raise
        except UserError:
            require_disk_space()
            return None
        return replace(self._sides, old=start)

    def to_accept(self, responsible: Iterable[str]) -> str:
        """An `upgrade` that lets this very change through, and names the pins to blame."""
        blamed = [x for x in dict.fromkeys(map(library_name, responsible)) if x in self._moved]
        # Of many packages, a few that were picked by their names would read as the cause.
        named = blamed or (list(self._moved) if len(self._moved) <= MOST_PINS else [])
        pins = [f"{name}=={self._moved[name]}" for name in named[:MOST_PINS]]
        with suppress(IndexUnavailable):
            if pins and self.is_all(pins):
                return " ".join(pins)
        return " ".join([*pins, self._whole_change])

    def _named(self) -> Iterable[Acceptance]:
        return filter(self._is_named, self._sides.new.settings.compare.accept)

    def _is_named(self, entry: Acceptance) -> bool:
        pins = entry.upgrade.split()
        if releases := _named_releases(pins):
            return all(self._moved.get(name) == version for name, version in releases)
        return self._whole_change in pins

    def _is_used_up(self, entry: Acceptance) -> bool:
        """An entry that stays in the settings must not cover a later return to its release.

        One that was merged ahead of its change counts, if Git shows that the lock has not moved
        since.
        """
        old, new = self._sides.both
        before, after = (side.settings.compare.accept.count(entry) for side in (old, new))
        goes_back = any(
            name in self._old and Version(version) < Version(self._old[name])
            for name, version in _named_releases(entry.upgrade.split())
        )
        if not (self._sides.revision and old.tree.commit and before >= after and goes_back):
            return False
        git, base = ("-C", new.checkout), old.tree.commit
        file = _settings_file(old)
        added = ask_git(*git, "log", "-1", "--format=%H", f"-S{entry.upgrade}", base, "--", file)
        if not added or ask_git(*git, "rev-parse", "--is-shallow-repository") == "true":
            return True
        return ask_git(*git, "diff", "--quiet", added, base, "--", *old.lock.files) is None

    def _lock_with(self, pins: Collection[str]) -> Lock | None:
        old, new = (side.lock for side in self._sides.both)
        names = {name for name, _ in _named_releases(pins)}
        lock = replace(old, interpreter=new.interpreter) if PYTHON in names else old
        if {library_name(x) for x in self._sides.library_changes} <= names:
            return replace(new, interpreter=lock.interpreter)
        try:
            for name in sorted(names - {PYTHON}):
                lock = with_package_of(lock, new, name)
        except IndexUnavailable:
            raise
        except UserError:
            return None
        return lock

    @cached_property
    def _edited(self) -> list[str]:
        """Without the settings, since the entry itself is written there."""
        return [x for x in self._sides.changed_code if x != _settings_file(self._sides.new)]

    @cached_property
    def _whole_change(self) -> str:
        """It survives a rebase and the pasting of the entry, and is the same on any machine."""
        sides, (old, new) = self._sides, self._sides.both
        # A report that lies in the working folder is no part of a pull request.
        files = [
            path
            for path in self._edited
            if path in old.tree.tracked or path in new.tree.tracked or path.endswith(".py")
        ]
        parts = {
            "packages": sides.library_changes,
            "python": self._moved.get(PYTHON),
            "files": {path: [_content(side, path) for side in sides.both] for path in files},
            "settings": _declared(old) != _declared(new) and [_declared(old), _declared(new)],
        }
        digest = text_digest(parts if any(parts.values()) else old.tree.commit)
        return f"{WHOLE_CHANGE}=={digest[:DIGEST_LENGTH]}"


def _releases(lock: Lock) -> dict[str, str]:
    """By library, so that a swap of xgboost for xgboost-cpu is not a move to its release."""
    released = {library_name(pin.name): pin.version for pin in lock.pins if pin.version}
    return released | {PYTHON: lock.python.rpartition(".")[0]}


def _named_releases(pins: Iterable[str]) -> list[tuple[str, str]]:
    parts = (pin.split("==") for pin in pins)
    return [(library_name(name), version) for name, version in parts if name != WHOLE_CHANGE]


def _settings_file(side: Side) -> str:
    return str(PurePosixPath(side.tree.project, side.settings.file))


def _declared(side: Side) -> str:
    """A digest of the settings that can change a model."""
    project, commands = side.settings.project, side.settings.commands
    cases = project and [project.checked_cases, project.datasets]
    return archive.digest([cases, commands, side.settings.run.threads])


def _content(side: Side, path: str) -> str | None:
    if path in side.tree.links:
        return side.tree.links[path]
    return file_digest(side.tree.files[path]) if path in side.tree.files else None
