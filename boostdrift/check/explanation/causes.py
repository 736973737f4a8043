"""Finding the old settings that bring the old predictions back."""

from collections.abc import Callable, Collection
from itertools import combinations
from typing import Any

from boostdrift.check.evidence.closeness import compare_fits
from boostdrift.check.findings import Cause
from boostdrift.running.fits import Fit
from boostdrift.sides.paired_case import Outcome

Names = tuple[str, ...]
# Fits the new side once with each of these sets of settings.
Refit = Callable[[list[dict[str, Any]]], list[Outcome]]

MOST_TO_PAIR = 8
MOST_TO_EXHAUST = 4


def differing_settings(old: Fit, new: Fit, passed_over: Collection[str]) -> dict[str, list[Any]]:
    shared = sorted(old.settings.keys() & new.settings.keys() - {*passed_over})
    both = ((name, [old.settings[name], new.settings[name]]) for name in shared)
    # 1 and 1.0 are different settings, though Python calls them equal.
    return {name: values for name, values in both if repr(values[0]) != repr(values[1])}


def find_cause(
    old: Fit, differing: dict[str, list[Any]], refit: Refit, hints: Collection[Names] = ()
) -> Cause:
    """`hints` are sets of settings that restored cheaper fits, and are tried first."""

    def restoring(sets: list[Names]) -> list[Names]:
        outcomes = refit([{name: differing[name][0] for name in names} for names in sets])
        both = zip(sets, outcomes, strict=True)
        return [names for names, fit in both if compare_fits(old, fit).closeness == "same"]

    names = tuple(differing)
    # All together can fail where a few succeed: an old value may be one that is now refused.
    rounds: list[list[Names]] = [
        [hint for hint in hints if set(hint) <= set(names)],
        [names] if names else [],
        list(combinations(names, 1)) if len(names) > 1 else [],
        list(combinations(names, 2)) if 2 < len(names) <= MOST_TO_PAIR else [],
    ]
    for sets in filter(None, rounds):
        if found := restoring(sets):
            fewest = _fewest(min(found, key=len), restoring)
            return Cause({name: differing[name][0] for name in fewest}, differing)
    return Cause(None, differing)


def _fewest(names: Names, restoring: Callable[[list[Names]], list[Names]]) -> Names:
    for name in names:
        fewer = tuple(kept for kept in names if kept != name)
        if len(names) > MOST_TO_EXHAUST and restoring([fewer]):
            names = fewer
    for size in range(1, len(names) if len(names) <= MOST_TO_EXHAUST else 1):
        if found := restoring(list(combinations(names, size))):
            return found[0]
    return names
