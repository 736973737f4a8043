"""The evidence on declared cases."""

from dataclasses import replace
from math import isfinite

from boostdrift.check.evidence.closeness import compare_fits, message_of
from boostdrift.check.evidence.observations import Observation
from boostdrift.check.evidence.replicates import Stopping, crash_doubts, replicate
from boostdrift.check.evidence.values import CaseEvidence, Doubt, Runs
from boostdrift.running.fits import Fit
from boostdrift.running.runner import Runner
from boostdrift.study.declared_case import DeclaredCase
from boostdrift.study.declared_tables import project_of
from boostdrift.tasks.metrics import Unscorable

# Rounding cannot move a score further; beyond this it is judged like any other change.
ROUNDING_IN_SCORE = 1e-4


def first_look(cases: list[DeclaredCase], runner: Runner) -> list[Observation]:
    """Each side fits the declared split once, unless that is certain to show nothing."""
    due = [case for case in cases if not (case.has_same_inputs or case.other_data)]
    for case, (old, new) in zip(
        due, runner.run_groups("Fitting", [case.first_calls for case in due]), strict=True
    ):
        case.first = old, new
    return [_fitted(case, runner) if case in due else _not_fitted(case) for case in cases]


def with_replicates(seen: Observation, stopping: Stopping, runner: Runner) -> Observation:
    assert seen.case
    found, evidence = replicate(seen.case, stopping, runner), seen.evidence
    doubts, scores = tuple(dict.fromkeys((*(evidence.doubts or ()), *found.doubts))), found.scores
    if scores and scores[0].same_predictions and _first_scores_differ(seen):
        detail = "Its refits show none of the difference that its first fits show."
        doubts, scores = (*doubts, Doubt("not-reproduced", detail)), ()
    evidence = replace(evidence.with_scores(scores), doubts=doubts)
    seen = replace(seen, evidence=evidence, timings=[*seen.timings, *found.timings])
    if not found.failed:
        return seen
    old, new = (text and f"on another split: {text}" for text in map(message_of, found.failed))
    if old:
        evidence = replace(evidence, doubts=(*doubts, Doubt("not-refitted")))
    else:
        evidence = replace(evidence, runs=compare_fits(*found.failed), doubts=())
    return replace(seen, evidence=evidence, old_error=old, new_error=new)


def _first_scores_differ(seen: Observation) -> bool:
    """A search's new winner does not count, since it is luck and both sides refit the old one."""
    assert seen.case
    old, new = (
        x.search.winner.params if isinstance(x, Fit) and x.search else None for x in seen.case.first
    )
    return old == new and len(set(seen.first_scores)) > 1


def _not_fitted(case: DeclaredCase) -> Observation:
    other_data = None if case.has_same_inputs else case.other_data
    return Observation(
        CaseEvidence(case.id, same_inputs=case.has_same_inputs, other_data=other_data, doubts=())
    )


def _fitted(case: DeclaredCase, runner: Runner) -> Observation:
    old, new = case.first
    runs, doubts, timings = compare_fits(old, new), tuple[Doubt, ...](), []
    before, after = (
        score_on_declared_split(case, x) if isinstance(x, Fit) else None for x in (old, new)
    )
    if isinstance(old, Fit) and isinstance(new, Fit):
        _refuse_misspelling(case, old, new)
        doubts = (*crash_doubts(runner, case.first_calls), *_failed_trials(old, new))
        timings = [(old.measured, new.measured)] if old.measured and new.measured else []
    if _differ_beyond_rounding(before, after):
        runs = Runs("ran", "ran", "different")
    return Observation(
        CaseEvidence(case.id, runs, margin=case.scoring.measures.margin, doubts=doubts),
        case,
        is_due=runs.closeness == "different",
        old_error=message_of(old),
        new_error=message_of(new),
        first_scores=(before, after),
        timings=timings,
    )


def _differ_beyond_rounding(before: float | None, after: float | None) -> bool:
    if before is None or after is None:
        return False
    return abs(after - before) > ROUNDING_IN_SCORE * abs(before)


def score_on_declared_split(case: DeclaredCase, fit: Fit) -> float | None:
    try:
        return case.metrics[0].score(case.truth.take(case.jobs[1].sample.test), fit.predictions)
    except Unscorable:
        return None


def _failed_trials(old: Fit, new: Fit) -> list[Doubt]:
    before, after = (
        sum(not isfinite(x.score) for x in fit.search.trials) if fit.search else 0
        for fit in (old, new)
    )
    detail = f"{after} trials have no score on the new side, and {before} on the old."
    return [Doubt("trials-failed", detail)] if after > before else []


def _refuse_misspelling(case: DeclaredCase, old: Fit, new: Fit) -> None:
    """A setting that only the new release ignores is a finding; any other is a mistake."""
    for name in new.unknown_settings:
        if name in old.unknown_settings or name not in case.declared[0].params:
            message = "the library ignores this setting. `dvc repro` names the nearest one."
            raise project_of(case.sides.new).error(case.id, ("params", name), message)
