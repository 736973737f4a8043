"""A case's finding: its verdict, with how far it moved and why."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from boostdrift.check.decision.decide import Ruling
from boostdrift.check.evidence.closeness import compare_fits
from boostdrift.check.evidence.declared import score_on_declared_split
from boostdrift.check.evidence.observations import Observation
from boostdrift.check.explanation import differences
from boostdrift.check.explanation.blame import Blame
from boostdrift.check.explanation.causes import Names, differing_settings, find_cause
from boostdrift.check.findings import UNCHANGED, CaseFinding, Cause
from boostdrift.check.session import Session
from boostdrift.commands.recorded_case import RecordedCase
from boostdrift.running.fits import Fit
from boostdrift.sides.pair import Sides
from boostdrift.sides.paired_case import Outcome, PairedCase
from boostdrift.study.declared_case import DeclaredCase


def case_finding(seen: Observation, ruling: Ruling) -> CaseFinding:
    """All that needs no further fit."""
    name, case = seen.evidence.id, seen.case
    found = CaseFinding(
        name,
        ruling.verdicts[name],
        ruling.decision_on(name),
        command=seen.evidence.command,
        skipped=bool(seen.evidence.same_inputs),
        error=seen.new_error or seen.old_error,
        old_error=seen.old_error,
        only_old_fails=bool(seen.old_error and not seen.new_error),
    )
    if found.verdict == "identical":
        found = replace(found, change=0.0)
    if isinstance(case, RecordedCase):
        found = replace(
            found, location=case.new.location, model=case.new.class_name, inputs=case.inputs
        )
    elif case:
        metric, (old, new) = case.metrics[0], seen.first_scores
        found = replace(
            found,
            metric=metric.name,
            higher_is_better=metric.higher_is_better,
            old=old,
            new=new,
            change=_relative_change(old, new),
        )
    if judgement := ruling.judgements.get(name):
        measure = judgement.deciding
        found = replace(
            found,
            metric=measure.metric,
            higher_is_better=measure.higher_is_better,
            change=measure.change,
            interval=measure.interval,
            replicates=judgement.splits,
            measures=judgement.measures,
            split_spread=judgement.spread,
        )
        if isinstance(case, RecordedCase):
            found = replace(found, old=measure.old, new=measure.new)
    if case and isinstance(case.first[0], Fit) and isinstance(case.first[1], Fit):
        found = _described(found, seen, case, case.first[0], case.first[1])
    return found


@dataclass(frozen=True)
class CaseExplainer:
    sides: Sides
    blame: Blame
    session: Session
    # Sets of settings that restored probes.
    hints: Collection[Names]

    def with_cause(self, found: CaseFinding, seen: Observation) -> CaseFinding:
        if seen.case is None or found.verdict in (*UNCHANGED, "not-comparable"):
            return found
        return self._explained(found, seen, seen.case)

    def _explained(self, found: CaseFinding, seen: Observation, case: PairedCase) -> CaseFinding:
        old, new = case.first
        is_wanted = found.decision != "pass" or self.session.request.describe
        # Running a command again costs far more than fitting a declared case again.
        may_refit = is_wanted or isinstance(case, DeclaredCase)
        is_costly = isinstance(case, RecordedCase) and case.is_costly_to_repeat
        if isinstance(old, Fit) and isinstance(new, Fit):
            if (
                case.runs_team_code
                and (is_wanted or not is_costly)
                and not compare_fits(old, case.first_fit_on(self.sides.old)).agree
            ):
                return replace(found, repeatable=False)
            refits = may_refit and seen.is_due and bool(seen.evidence.scores)
            found = replace(found, cause=self._cause(case, old, new, refits))
            if is_wanted and isinstance(case, DeclaredCase) and found.verdict != "worse":
                found = self._with_another_seed(found, case, old)
        if found.decision != "pass":
            return found  # Whole checks will look for what is behind its concerns.
        return replace(found, responsible=self.blame.for_move(case, may_refit))

    def _cause(self, case: PairedCase, old: Fit, new: Fit, refits: bool) -> Cause:
        def refit(sets: list[dict[str, Any]]) -> list[Outcome]:
            calls = [case.with_settings(values) for values in sets]
            return list(map(case.as_fit, self.session.runner.run("Trying old settings", calls)))

        differing = differing_settings(old, new, case.outcome_settings)
        if refits and differing and isinstance(case, RecordedCase):
            alone = case.as_fit(self.session.runner.run("Refitting", [case.old_refit()])[0])
            old = alone if isinstance(alone, Fit) else old
        return find_cause(old, differing, refit, self.hints) if refits else Cause(None, differing)

    def _with_another_seed(self, found: CaseFinding, case: DeclaredCase, old: Fit) -> CaseFinding:
        """For scale: the old side on the same rows, with only the model's seed changed."""
        (fit,) = self.session.runner.run("Trying another seed", [case.with_another_seed()])
        if not isinstance(fit, Fit):
            return found
        score = score_on_declared_split(case, fit)
        return replace(
            found,
            seed_movement=differences.movement(case, old.predictions, fit.predictions),
            seed_change=_relative_change(found.old, score),
        )


def _relative_change(old: float | None, new: float | None) -> float | None:
    return None if old is None or new is None else (new - old) / (abs(old) or abs(new) or 1)


def _described(
    found: CaseFinding, seen: Observation, case: PairedCase, old: Fit, new: Fit
) -> CaseFinding:
    ratios, timed_together = differences.cost_ratios(seen.timings)
    found = replace(
        found,
        differences=differences.changed_facts(case, old, new),
        new_warnings=differences.new_warnings(old, new),
        ratios=ratios,
        timed_together=timed_together,
    )
    shown = found.verdict != "identical" and differences.predictions_to_show(case, old, new)
    if not shown:
        return found
    pairs = np.column_stack([case.task.plotted(x) for x in shown]).tolist()
    return replace(found, movement=differences.movement(case, *shown), pairs=pairs)
