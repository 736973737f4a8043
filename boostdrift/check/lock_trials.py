"""The checks that `upgrade` makes. Their results are kept until it ends, so that it can resume."""

from dataclasses import asdict, dataclass, replace
from typing import Any

from boostdrift.check.check import collect_and_decide
from boostdrift.check.decision.decide import Ruling
from boostdrift.check.decision.gate import Gate
from boostdrift.check.evidence.collecting import Observed
from boostdrift.check.explanation.trials import NOT_INSTALLED, faults_of, outcome_of
from boostdrift.check.findings import Fault
from boostdrift.check.search import Outcome
from boostdrift.check.session import Session
from boostdrift.commands.process.running import CannotRun
from boostdrift.sides.environments.documents import recall, remember
from boostdrift.sides.pair import Sides
from boostdrift.sides.side import Side
from boostdrift.support.files import text_digest
from boostdrift.support.progress import say

# Splits are numbered, and no check comes near this many. It is a whole number of rounds of folds.
SPLITS_IN_A_SET = 6000


@dataclass(frozen=True)
class Checked:
    sides: Sides
    observed: Observed
    gate: Gate
    ruling: Ruling


class LockTrials:
    """Each is a check against the present lock, so that small losses cannot add up unseen."""

    def __init__(self, present: Side, session: Session) -> None:
        self._present = present
        self._session = replace(session, request=replace(session.request, describe=False))
        self._key = ["upgrade", present.fingerprint, asdict(self._session.request)]
        # By lock, and then by set of splits.
        self._results: dict[str, dict[str, dict[str, Any]]] = recall(self._key) or {}
        # On how many sets of splits a lock must pass.
        self.split_sets = 1
        if self._results:
            say(f"Resuming an earlier search, which had made {len(self._results)} trials.")

    def __len__(self) -> int:
        return len(self._results)

    def outcome(self, side: Side | str) -> Outcome[Fault]:
        """A string says why the side could not be installed."""
        if isinstance(side, str):
            return Outcome((NOT_INSTALLED,))
        for split_set in range(self.split_sets):
            if str(split_set) not in self._results.get(_name(side), {}):
                try:
                    self.check(side, split_set)
                except CannotRun:
                    return Outcome((NOT_INSTALLED,))
            result = self._results[_name(side)][str(split_set)]
            if result["faults"]:
                faults = tuple(Fault(**fields) for fields in result["faults"])
                return Outcome(faults, tuple(result["leads"]))
            if not result["refitted"]:
                break
        return Outcome()

    def check(self, side: Side, split_set: int = 0) -> Checked:
        """Never from an earlier search. Within this one, a side's command runs only once."""
        sides = Sides(self._present, side)
        observed, gate, ruling = collect_and_decide(
            sides, self._session, split_set * SPLITS_IN_A_SET
        )
        outcome = outcome_of(sides, observed, faults_of(observed, ruling))
        results = self._results.setdefault(_name(side), {})
        is_news = not results
        results[str(split_set)] = {**asdict(outcome), "refitted": bool(ruling.judgements)}
        remember(self._key, self._results)
        if is_news:
            moved = len(sides.library_changes)
            say(f"Trial {len(self)}, with {moved} packages changed: {ruling.decision}")
        return Checked(sides, observed, gate, ruling)

    def forget(self) -> None:
        """A team's code may read anything, so an old result must not outlive its search."""
        remember(self._key, {})


def _name(side: Side) -> str:
    """Without the hashes, which a tool's own lock has and a mix may lack."""
    return text_digest(side.lock.versions)
