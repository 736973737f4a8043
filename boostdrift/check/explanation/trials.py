"""A trial is a whole check of a change with some of its parts held back."""

import re
from collections.abc import Callable, Iterable, Sequence
from threading import Lock

from boostdrift.check.choosing import upgraded
from boostdrift.check.decision.decide import Ruling
from boostdrift.check.evidence.collecting import Observed
from boostdrift.check.evidence.upgrade import Upgrade
from boostdrift.check.findings import Concern, Fault
from boostdrift.check.ids import lasting_id
from boostdrift.check.search import Held, Outcome, Search
from boostdrift.commands.errors import error_class
from boostdrift.commands.recorded_case import RecordedCase, likeliest_first
from boostdrift.running.machine import require_disk_space
from boostdrift.sides.environments.locks import library_name
from boostdrift.sides.environments.mixing import PYTHON, Mixes, packages_by_module
from boostdrift.sides.environments.uv import IndexUnavailable
from boostdrift.sides.pair import Sides
from boostdrift.sides.side import Side
from boostdrift.support.errors import UserError

# The team's own files and settings, as one suspect.
CODE = "the code"
MOST_LEADS, MOST_GUESSES = 3, 2
NOT_INSTALLED = Fault("", "not-compared", "environment")


class Suspects:
    """The parts of a change, and the sides in which some of them are held back."""

    def __init__(self, sides: Sides, observed: Observed) -> None:
        self._sides, self._observed = sides, observed
        self._made: dict[tuple[Held, Side], Side | str] = {}
        self._guard = Lock()
        self.mixes = Mixes(sides.old.lock, sides.new.lock)
        # With Python held first, the old packages are sure to install in the trials that follow.
        order = [PYTHON, *_likeliest(sides, observed), *self.mixes.suspects]
        self.names = [name for name in dict.fromkeys(order) if name in self.mixes.suspects]
        self.names += [CODE] if Upgrade(sides).has_edits else []

    def search(self, trial: Callable[[Held], Outcome[Fault]]) -> Search[Fault]:
        return Search(self.names, trial, self.with_companions, self._idle())

    def with_companions(self, names: Iterable[str]) -> Held:
        names = set(names)
        return self.mixes.with_companions(names) | (names & {CODE})

    def side(self, held: Held, old_files: bool = False) -> Side | str:
        """The same set always gives the same side, whose runs are then made only once."""
        files = self._sides.old if old_files or CODE in held else self._sides.new
        packages = held - {CODE}
        with self._guard:
            if (packages, files) not in self._made:
                side = installable(lambda: files.under(self.mixes.lock(packages)))
                self._made[packages, files] = side
            return self._made[packages, files]

    def _idle(self) -> set[str]:
        """The packages that no command imported, and that no declared case can use."""
        used = {PYTHON, CODE}
        providers = packages_by_module(self._sides.old.lock)
        providers |= packages_by_module(self._sides.new.lock)
        for case in self._observed.declared:
            used.update(map(library_name, case.moved_packages))
        for run in (run for seen in self._observed.commands for run in seen.runs or ()):
            for module in run.recording.imported:
                used.update(providers.get(module, ()))
        return set(self.names) - used


def installable(make: Callable[[], Side]) -> Side | str:
    """The side with its environment built, or why its releases cannot be installed."""
    try:
        side = make()
        side.environment.interpreter()
    except IndexUnavailable:
        raise
    except UserError as error:
        require_disk_space()
        return str(error)
    return side


def with_release(base: Side, package: str, version: str, held: Sequence[str] = ()) -> Side | str:
    return installable(lambda: upgraded(base, [f"{package}=={version}"], held))


def outcome_of(sides: Sides, observed: Observed, faults: list[Fault]) -> Outcome[Fault]:
    """Its leads are the changed packages that the errors name, or else the usual causes."""
    if not faults:
        return Outcome()
    named: list[str] = []
    if text := _error_text(observed, faults):
        providers = packages_by_module(sides.old.lock) | packages_by_module(sides.new.lock)
        # The error itself comes last, and before it the frames from the innermost. A word after
        # a dot is an attribute or a file's suffix.
        for word in reversed(re.findall(r"(?<![.\w])\w+", text)):
            named += sorted(providers.get(word, ()))
    changed = set(map(library_name, sides.library_changes))
    leads = [name for name in dict.fromkeys(named) if name in changed][:MOST_LEADS]
    ids, guesses = {fault.id for fault in faults}, []
    for seen in observed.cases:
        if seen.case and seen.evidence.id in ids:
            guesses += seen.case.moved_packages
    guesses = list(dict.fromkeys([*map(library_name, guesses), *_likeliest(sides, observed)]))
    return Outcome(tuple(faults), tuple(leads or guesses[:MOST_GUESSES]))


def _likeliest(sides: Sides, observed: Observed) -> list[str]:
    used = [library_name(seen.case.summary.library) for seen in observed.cases if seen.case]
    for seen in observed.commands:
        used += [model.library for run in seen.runs or () for model in run.recording.models]
    return list(map(library_name, likeliest_first(sides, used)))


def faults_of(observed: Observed, ruling: Ruling) -> list[Fault]:
    standing = [concern for concern in ruling.concerns if concern.accepted is None]
    return list(dict.fromkeys(_fault(concern, observed, ruling) for concern in standing))


def _fault(concern: Concern, observed: Observed, ruling: Ruling) -> Fault:
    name, reason = concern.id, concern.reason
    for command in observed.commands:
        if command.evidence.id == name:
            run = command.runs[1] if command.runs else None
            error, place = (error_class(run.error), run.error_at) if run else (None, None)
            return Fault(name, reason, "command", error, place)
    for saved in observed.saved:
        if saved.evidence.id == name and saved.evidence.direction == "forward":
            error = error_class(saved.error)
            return Fault(lasting_id(name), reason, "saved model", error, saved.path or name)
    for seen in observed.cases:
        if seen.evidence.id == name:
            measure = ruling.judgements[name].deciding if name in ruling.judgements else None
            inputs = seen.case.inputs if isinstance(seen.case, RecordedCase) else None
            return Fault(
                name,
                reason,
                "model",
                error_class(seen.new_error),
                metric=measure.metric if measure else None,
                change=measure.change if measure else None,
                lost_columns=len(inputs.lost) if inputs else 0,
            )
    return Fault(lasting_id(name), reason, "item")


def _error_text(observed: Observed, faults: list[Fault]) -> str:
    ids = {fault.id for fault in faults}
    texts = [seen.error for seen in observed.saved if lasting_id(seen.evidence.id) in ids]
    texts += [seen.new_error for seen in observed.cases if seen.evidence.id in ids]
    for seen in observed.commands:
        if seen.runs and (run := seen.runs[1]).error:
            texts += [run.finished.stderr.partition("Traceback")[2], run.error]
    return "\n".join(filter(None, texts))
