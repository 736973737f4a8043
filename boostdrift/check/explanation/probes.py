"""A probe's finding."""

from typing import Any

import numpy as np

from boostdrift.check.evidence.closeness import message_of
from boostdrift.check.evidence.probes import ProbeRun, probe_call
from boostdrift.check.explanation.causes import differing_settings, find_cause
from boostdrift.check.findings import Cause, ProbeFinding, Verdict
from boostdrift.running.fits import Fit
from boostdrift.running.runner import Runner
from boostdrift.sides.paired_case import ModelSummary, Outcome
from boostdrift.sides.side import Side
from boostdrift.study import fit_calls
from boostdrift.study.declared_case import uses


def probe_finding(
    run: ProbeRun, verdict: Verdict, models: list[ModelSummary], cause: Cause | None = None
) -> ProbeFinding:
    probe, old, new, largest = run.probe, run.old, run.new, None
    if (
        isinstance(old, Fit)
        and isinstance(new, Fit)
        and old.predictions.shape == new.predictions.shape
    ):
        gaps = abs(old.predictions.astype(float) - new.predictions)
        largest = float(gaps[np.isfinite(gaps)].max(initial=0))
    return ProbeFinding(
        probe.id,
        probe.library,
        verdict,
        probe.traits,
        largest,
        error=message_of(new) or message_of(old),
        old_error=message_of(old),
        only_old_fails=run.runs.old != "ran" and run.runs.new == "ran",
        cause=cause,
        params=probe.recipe.params,
        used=any(uses(model, probe) for model in models),
    )


def probe_cause(run: ProbeRun, new: Side, runner: Runner) -> Cause | None:
    if run.runs.closeness != "different":
        return None
    assert isinstance(run.old, Fit) and isinstance(run.new, Fit)

    def refit(sets: list[dict[str, Any]]) -> list[Outcome]:
        jobs = [fit_calls.with_settings(run.probe.job(), values) for values in sets]
        return runner.run("Trying old settings", [probe_call(new, job, run.table) for job in jobs])

    differing = differing_settings(run.old, run.new, fit_calls.outcome_settings(run.probe.recipe))
    return find_cause(run.old, differing, refit)
