"""Which parts of a change are responsible for a result. Only a trial can name one."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

from boostdrift.check.decision.decide import Ruling
from boostdrift.check.evidence.closeness import compare_fits
from boostdrift.check.evidence.collecting import Observed
from boostdrift.check.evidence.upgrade import Upgrade
from boostdrift.check.explanation.trials import (
    CODE,
    NOT_INSTALLED,
    Suspects,
    faults_of,
    outcome_of,
)
from boostdrift.check.findings import CaseFinding, Comparison, Fault
from boostdrift.check.ids import lasting_id
from boostdrift.check.search import Found, Held, Outcome, Search
from boostdrift.commands.process.running import CannotRun
from boostdrift.running.machine import require_disk_space
from boostdrift.sides import paired_case
from boostdrift.sides.environments.locks import library_name
from boostdrift.sides.environments.mixing import PYTHON
from boostdrift.sides.environments.uv import IndexUnavailable
from boostdrift.sides.pair import Sides
from boostdrift.sides.paired_case import PairedCase
from boostdrift.support.errors import UserError
from boostdrift.support.progress import progress, say

# A check in CI must end. This is enough for three culprits among a hundred packages.
MOST_TRIALS = 30

Judge = Callable[[Sides], tuple[Observed, Ruling]]


class Blame:
    def __init__(self, sides: Sides, observed: Observed) -> None:
        self._sides, self._observed = sides, observed

    @cached_property
    def _suspects(self) -> Suspects:
        return Suspects(self._sides, self._observed)

    def for_move(self, case: PairedCase, may_refit: bool) -> list[str]:
        """For a case that blocks nothing: what must be held for its predictions to stay."""
        usable = {PYTHON, *map(library_name, case.moved_packages)}
        packages = [name for name in self._suspects.names if name in usable]
        if len(packages) + len(case.other_changes) <= 1:
            return [*map(self._package, packages), *case.other_changes]
        if not may_refit:
            return []

        def agrees(held: Held, first: paired_case.Outcome) -> bool:
            side = self._suspects.side(held, old_files=True)
            if isinstance(side, str):
                return False
            runs = compare_fits(first, case.first_fit_on(side))
            return runs.agree or runs.old == runs.new == "failed"

        def trial(held: Held) -> Outcome[str]:
            return Outcome() if agrees(held, old) else Outcome(("moved",), tuple(packages[:1]))

        old, new = case.first
        try:
            found = Search(packages, trial, self._suspects.with_companions).run()
            is_all = not case.other_changes or agrees(frozenset(), new)
        except IndexUnavailable:
            return []
        return [*map(self._package, found.culprits), *([] if is_all else case.other_changes)]

    def for_concerns(self, found: Comparison, ruling: Ruling, judge: Judge) -> Comparison:
        """The findings, with what is responsible for each concern and what to hold back."""
        faults = faults_of(self._observed, ruling)
        if not (faults and self._suspects.names):
            return found
        # What is there with no change at all, or comes and goes, cannot be searched for.
        lasting = faults_of(*judge(Sides(self._sides.old, self._sides.old)))
        no_baseline = {fault.id for fault in lasting if fault.reason == "neither-runs"}
        unsteady = {case.id for case in found.cases if not case.repeatable}

        def counts(fault: Fault) -> bool:
            is_chance = fault.id in unsteady and fault.reason != "worse"
            is_old = fault in lasting or fault.id in no_baseline
            return not (is_old or is_chance or fault.reason == "crashed-once")

        try:
            with progress("Looking for the cause", 1):
                culprits, passes = self._search(faults, counts, judge)
        except UserError as error:
            # The decision is made, and only a machine that is in trouble can take it away.
            require_disk_space()
            say(f"The search for the cause was given up: {error}")
            return replace(found, is_complete=False)
        if len(culprits.held) == len(self._suspects.names):
            passes = not lasting and all(map(counts, faults))
        return self._with_culprits(found, list(filter(counts, faults)), culprits, passes)

    def _search(
        self, faults: list[Fault], counts: Callable[[Fault], bool], judge: Judge
    ) -> tuple[Found[Fault], bool]:
        """Also whether the set that it found left no fault at all."""
        suspects, clean = self._suspects, []
        trials = iter(range(MOST_TRIALS))

        def trial(held: Held) -> Outcome[Fault]:
            if not held:
                return outcome_of(self._sides, self._observed, list(filter(counts, faults)))
            if next(trials, None) is None:
                raise UserError(f"{MOST_TRIALS} trials were not enough.")
            if isinstance(side := suspects.side(held), str):
                return Outcome((NOT_INSTALLED,))
            sides = replace(self._sides, new=side)
            try:
                observed, ruling = judge(sides)
            except CannotRun:
                return Outcome((NOT_INSTALLED,))
            if ruling.decision == "pass":
                clean.append(held)
            return outcome_of(sides, observed, list(filter(counts, faults_of(observed, ruling))))

        culprits = suspects.search(trial).run()
        return culprits, culprits.held in clean

    def _with_culprits(
        self, found: Comparison, faults: list[Fault], search: Found[Fault], passes: bool
    ) -> Comparison:
        culprits = {
            self._package(name): list(own)
            for name, own in search.culprits.items()
            if own != (NOT_INSTALLED,)
        }
        by_id: dict[str, list[str]] = {}
        for fault in faults:
            # A fault that no culprit shows by itself went away when they were all held.
            named = [name for name, own in culprits.items() if fault in own] or list(culprits)
            by_id[fault.id] = list(dict.fromkeys([*by_id.get(fault.id, ()), *named]))
        edits = {
            seen.evidence.id: seen.case.other_changes for seen in self._observed.cases if seen.case
        }

        def with_blame(case: CaseFinding) -> CaseFinding:
            if case.id not in by_id:
                return case
            named = [name for name in by_id[case.id] if name != CODE]
            if CODE in by_id[case.id]:
                named += edits.get(case.id) or [CODE]
            return replace(case, responsible=named)

        can_hold = passes and CODE not in search.held
        return replace(
            found,
            cases=list(map(with_blame, found.cases)),
            commands=[replace(each, responsible=by_id.get(each.id, [])) for each in found.commands],
            saved_models=[
                replace(saved, responsible=by_id.get(lasting_id(saved.id), []))
                for saved in found.saved_models
            ],
            culprits=culprits,
            hold_back=self._suspects.mixes.old_releases(search.held) if can_hold else None,
            upgrade=Upgrade(self._sides).to_accept(name for own in by_id.values() for name in own),
        )

    def _package(self, suspect: str) -> str:
        """The name under which the findings list its change."""
        if suspect in (PYTHON, CODE):
            return suspect
        pin = self._sides.new.lock.pin(suspect) or self._sides.old.lock.pin(suspect)
        return pin.name if pin else suspect
