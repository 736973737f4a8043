"""Locks that lie between two others: some packages as in the old one, and the rest as in the new.

Nothing is resolved, so a mix never holds a release that neither lock has. What must be held
together comes from the requirements of the installed packages.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import replace
from importlib.metadata import Distribution, distributions

from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import SpecifierSet

from boostdrift.sides.environments.building import dependencies, interpreter
from boostdrift.sides.environments.conda.layers import python_of
from boostdrift.sides.environments.names import library_name
from boostdrift.sides.environments.pins import Lock, Pin, in_order
from boostdrift.sides.environments.pythons import is_among

PYTHON = "Python"


class Mixes:
    """Packages go by their library's name, so that a swap of twins is one change."""

    def __init__(self, old: Lock, new: Lock) -> None:
        self._old, self._new = old, new
        self._before, self._after = _pins(old), _pins(new)
        self._changed = {
            name
            for name in {*self._before, *self._after}
            if _release(self._before.get(name)) != _release(self._after.get(name))
        }
        # For each package, those that must be held back if it is.
        self._drags: dict[str, set[str]] = defaultdict(set)
        # For each package that only one lock has, those that need it there.
        self._needed_by: dict[str, set[str]] = defaultdict(set)
        for name, need in self._conflicts(old, self._after):
            self._drags[name].add(need)
        for name, need in self._conflicts(new, self._before):
            self._drags[need].add(name)
        # A package that comes or goes with others is no suspect itself, and follows them.
        followers = {name for name, users in self._needed_by.items() if users <= self._changed}
        # So does the compiled half of a Conda library, such as liblightgbm.
        dragged = {name for names in self._drags.values() for name in names}
        followers |= {
            name for name in dragged if (pin := new.pin(name)) and pin.conda and pin.content
        }
        self.suspects = sorted(self._changed - followers)
        # Among Conda's packages, the Python is one like any other.
        if old.python != new.python and not new.conda:
            self.suspects.insert(0, PYTHON)
            for name, package in installed(new).items():
                pythons = "".join(package.metadata.get_all("Requires-Python") or ())
                if name in self._changed and pythons and not is_among(old.python, pythons):
                    self._drags[PYTHON].add(name)

    def with_companions(self, names: Iterable[str]) -> frozenset[str]:
        """These suspects, and the others that cannot move while these are held."""
        return frozenset(self._dragged(names).intersection(self.suspects))

    def lock(self, names: Iterable[str]) -> Lock:
        """The new lock, with these suspects and their companions as in the old one."""
        held = self._dragged(names)
        added = self._changed - self._before.keys() - set(self.suspects)
        while unused := {name for name in added - held if self._needed_by[name] <= held}:
            held |= unused
        pins = [pin for name, pin in self._after.items() if name not in held]
        pins += [pin for name, pin in self._before.items() if name in held]
        python = (self._old if PYTHON in held else self._new).interpreter
        if by_conda := [pin.conda for pin in pins if pin.conda]:
            python = python_of(by_conda)
        return replace(self._new, pins=in_order(pins), interpreter=python)

    def old_releases(self, names: Collection[str]) -> dict[str, str | None]:
        """None for a package that the old lock lacks."""
        releases: dict[str, str | None] = {}
        for name in sorted(names):
            if name == PYTHON:
                releases["python"] = self._old.python
            elif pin := self._before.get(name):
                releases[pin.name] = pin.shown
            else:
                releases[self._after[name].name] = None
        return releases

    def _dragged(self, names: Iterable[str]) -> set[str]:
        held, waiting = set(), list(names)
        while waiting:
            if (name := waiting.pop()) not in held:
                held.add(name)
                waiting += self._drags.get(name, ())
        return held

    def _conflicts(self, lock: Lock, others: dict[str, Pin]) -> list[tuple[str, str]]:
        """Each changed package of this lock, with a need of it that `others` do not meet."""
        packages, own, conflicts = installed(lock), _pins(lock), []
        for package, needs in dependencies(lock).items():
            name = library_name(package)
            for need in self._changed.intersection(map(library_name, needs)):
                if need not in others:
                    self._needed_by[need].add(name)
                if name not in self._changed:
                    continue
                if (build := own[name].conda) and (needed := own[need].conda):
                    from boostdrift.sides.environments.conda.moving import accepts

                    conflicts += [] if accepts(build, needed, others.get(need)) else [(name, need)]
                    continue
                allowed = _allowed(packages.get(name), need, lock)
                # A range that its own lock overrides does not bind a mix either.
                if _is_within(own[need], allowed) and not _is_within(others.get(need), allowed):
                    conflicts.append((name, need))
        return conflicts


def installed(lock: Lock) -> dict[str, Distribution]:
    sites = interpreter(lock).parents[1].glob("lib/python*/site-packages")
    return {library_name(each.name): each for each in distributions(path=list(map(str, sites)))}


def packages_by_module(lock: Lock) -> dict[str, set[str]]:
    """By the name that is imported, such as sklearn, the packages that provide it."""
    providers = defaultdict(set)
    for name, package in installed(lock).items():
        for line in (package.read_text("RECORD") or "").splitlines():
            module = line.partition(",")[0].partition("/")[0].partition(".")[0]
            if module.isidentifier() and module != "__pycache__":
                providers[module].add(name)
    return dict(providers)


def _allowed(package: Distribution | None, need: str, lock: Lock) -> SpecifierSet:
    allowed = SpecifierSet()
    for line in (package.requires if package else None) or ():
        with suppress(InvalidRequirement):
            asked = Requirement(line)
            if library_name(asked.name) == need and lock.interpreter.meets(asked.marker):
                allowed &= asked.specifier
    return allowed


def _is_within(pin: Pin | None, allowed: SpecifierSet) -> bool:
    return pin is not None and (not pin.version or allowed.contains(pin.version, prereleases=True))


def _pins(lock: Lock) -> dict[str, Pin]:
    return {library_name(pin.name): pin for pin in lock.pins}


def _release(pin: Pin | None) -> tuple[str, str] | None:
    return (pin.name, pin.conda.url if pin.conda else pin.shown) if pin else None
