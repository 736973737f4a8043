"""Which of the things that a pull request changes is responsible for a result."""

from collections.abc import Callable
from functools import cache
from threading import Lock

from boostdrift.check.evidence.values import Runs
from boostdrift.sides.environments.locks import with_package_of
from boostdrift.sides.pair import Sides, version_changes
from boostdrift.sides.side import Side
from boostdrift.support.errors import UserError

# Each package that is tried costs an environment and a run.
MOST_TRIED = 5

# For the old files under other packages: how the result compares with the old side's, and with the
# new side's.
Trial = Callable[[Side], tuple[Runs, Runs]]


class Blame:
    def __init__(self, sides: Sides) -> None:
        self._sides, self._guard = sides, Lock()
        self._upgraded_alone = cache(self._upgrade_alone)

    def responsible(self, packages: list[str], others: list[str], trial: Trial | None) -> list[str]:
        """Packages come likeliest first. Without `trial`, every change is named."""
        old, new = self._sides.both
        others = ["Python"] * (old.lock.python != new.lock.python) + others
        if trial is None or len(packages) + len(others) <= 1:
            return [*packages, *others]
        movers, cleared = [], []
        for package in packages[:MOST_TRIED]:
            try:
                with self._guard:
                    side = self._upgraded_alone(package)
                against_old, against_new = trial(side)
            except UserError:
                continue
            if _is_same(against_old):
                cleared.append(package)
            elif not _is_same(against_new):
                movers.append(package)
            else:
                # Where it drags other packages along, one of those may be enough by itself.
                dragged = [x for x in packages if x in version_changes(old.lock, side.lock)]
                dragged = [x for x in dragged if x not in cleared]
                if dragged == [package] or package == packages[:MOST_TRIED][-1]:
                    return [package]
                movers.append(package)
        return [*movers, *others] or [x for x in packages if x not in cleared] or packages

    def _upgrade_alone(self, package: str) -> Side:
        old, new = self._sides.both
        return old.under(with_package_of(old.lock, new.lock, package))


def _is_same(runs: Runs) -> bool:
    """Two failures count as the same result."""
    return runs.agree or runs.old == runs.new == "failed"
