"""The search by halves that `history`, blame and `upgrade` share. It knows nothing of packages."""

from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

Step = TypeVar("Step")
Fault = TypeVar("Fault", bound=Hashable)
# The parts of a change that are left as they were.
Held = frozenset[str]

# Two leads are tried at once, since telling them apart takes only one trial more than one lead.
LEADS_AT_ONCE = 2


def first_past(steps: Sequence[Step], is_past: Callable[[Step], bool | None]) -> Step:
    """A step that is past some point while the one before it is not. The last is known to be.

    `is_past` gives None for a step that cannot be tried, which is then left out.
    """
    left = list(steps)
    while len(left) > 1:
        middle = (len(left) - 1) // 2
        answer = is_past(left[middle])
        if answer is None:
            del left[middle]
        elif answer:
            left = left[: middle + 1]
        else:
            left = left[middle + 1 :]
    return left[0]


@dataclass(frozen=True)
class Outcome(Generic[Fault]):
    """What one trial showed. It passed if there is no fault."""

    faults: tuple[Fault, ...] = ()
    # The few suspects that these faults point to, likeliest first.
    leads: tuple[str, ...] = ()


@dataclass(frozen=True)
class Found(Generic[Fault]):
    # Holding these was seen to pass. They are the culprits, and what cannot move without them.
    held: Held
    # For each culprit, what was seen to go wrong when it alone was let go.
    culprits: dict[str, tuple[Fault, ...]]


class Search(Generic[Fault]):
    """Finds the suspects that must be held back. Holding all of them must be known to pass.

    Each step keeps a set that passes, and asks only whether a smaller one does. So it does not
    matter how many faults there are, whether one hides another, or whether one takes two suspects.
    """

    def __init__(
        self,
        suspects: Sequence[str],
        trial: Callable[[Held], Outcome[Fault]],
        with_companions: Callable[[Iterable[str]], Held] = frozenset,
        idle: Collection[str] = (),
    ) -> None:
        """Suspects come likeliest first. `idle` ones are tried only once the rest are cleared."""
        self._suspects = sorted(suspects, key=lambda name: name in idle)
        self._trial, self._with_companions, self._idle = trial, with_companions, idle
        self._outcomes: dict[Held, Outcome[Fault]] = {with_companions(suspects): Outcome()}
        # Each fault keeps the leads that it first had, or they would go on through every suspect.
        self._leads: dict[frozenset[Fault], tuple[str, ...]] = {}

    def run(self) -> Found[Fault]:
        suspects = self._suspects
        while True:
            culprits = self._enough_to_hold(suspects)
            held = self._with_companions(culprits)
            let_go = {name: self._without(name, held) for name in culprits}
            # A package that drags others along may be innocent itself.
            fewer = next((rest for rest in let_go.values() if self._passes(rest)), None)
            if fewer is None:
                faults = {name: self._outcome(rest).faults for name, rest in let_go.items()}
                needed = self._in_order_of_faults(faults)
                fewer = self._with_companions(needed)
                if fewer == held:
                    return Found(held, {name: faults[name] for name in needed})
            suspects = [name for name in suspects if name in fewer]

    def _enough_to_hold(self, suspects: list[str]) -> list[str]:
        culprits: list[str] = []
        while not self._passes(culprits):
            suspects = self._with_leads_first(culprits, suspects)
            count = self._fewest_that_pass(culprits, suspects)
            # With one fewer it does not pass, so the last is needed and all after it are cleared.
            culprits.append(suspects[count - 1])
            suspects = suspects[: count - 1]
        return culprits

    def _with_leads_first(self, culprits: list[str], suspects: list[str]) -> list[str]:
        """Holding one fault's leads may show the next fault, which has leads of its own."""
        followed: list[str] = []
        while True:
            held = self._with_companions([*culprits, *followed])
            outcome = self._outcome(held)
            known = self._leads.setdefault(frozenset(outcome.faults), outcome.leads)
            leads = [name for name in known if name in suspects and name not in held]
            if not leads:
                return [*followed, *(name for name in suspects if name not in followed)]
            followed += leads[:LEADS_AT_ONCE]

    def _fewest_that_pass(self, culprits: list[str], suspects: list[str]) -> int:
        """How many of the first suspects must be held, beside the culprits."""
        sets = [self._with_companions([*culprits, *suspects[:n]]) for n in range(len(suspects) + 1)]

        def passes(count: int) -> bool:
            return self._passes(sets[count])

        for passed_over in (self._idle, ()):
            tried = [count for count, held in enumerate(sets) if held in self._outcomes]
            high = min(filter(passes, tried))
            low = max(count for count in tried if count < high)
            counts = []
            for count in range(low + 1, high):
                if sets[count] != sets[count - 1] and suspects[count - 1] not in passed_over:
                    counts.append(count)
            fewest = first_past([*counts, high], passes)
        return fewest

    def _in_order_of_faults(self, faults: dict[str, tuple[Fault, ...]]) -> list[str]:
        """The culprits that the faults lead to, one after the other, until none is left.

        Two packages may work only at like releases without saying so. A search that splits them
        makes a fault of its own, which the change as a whole never had, and this leaves them out.
        """
        needed: list[str] = []
        while seen := set(self._outcome(needed).faults):
            waiting = [name for name in faults if name not in needed]
            needed += [name for name in waiting if not seen.isdisjoint(faults[name])] or waiting
        return needed

    def _without(self, name: str, held: Held) -> Held:
        return frozenset(other for other in held if name not in self._with_companions([other]))

    def _passes(self, names: Iterable[str]) -> bool:
        return not self._outcome(names).faults

    def _outcome(self, names: Iterable[str]) -> Outcome[Fault]:
        held = self._with_companions(names)
        if held not in self._outcomes:
            self._outcomes[held] = self._trial(held)
        return self._outcomes[held]
