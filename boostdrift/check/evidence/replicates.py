"""Fitting a case that moved on more splits, until the rule has seen enough."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate
from typing import Any

import numpy as np

from boostdrift.check.evidence.scores import PairedScores, ScoreSheet
from boostdrift.check.evidence.values import Doubt
from boostdrift.check.findings import POOLED_MODEL
from boostdrift.data.folds import Layout
from boostdrift.running.calls import Call
from boostdrift.running.fits import Fit, Measured
from boostdrift.running.runner import Runner
from boostdrift.running.worker.failures import Failure
from boostdrift.sides.paired_case import Outcome, PairedCase, SplitCalls
from boostdrift.support import archive
from boostdrift.support.archive import Array
from boostdrift.tasks.truth import Truth


@dataclass(frozen=True)
class Stopping:
    """The numbers of splits at which to stop and ask whether the scores so far are enough."""

    looks: Sequence[int]
    is_enough: Callable[[tuple[PairedScores, ...]], bool]
    # A result that was picked among many is tried again on splits that the picking never saw.
    first_split: int = 0


@dataclass(frozen=True)
class Replicates:
    scores: tuple[PairedScores, ...] = ()
    # The outcomes of the split that ended the work, if a fit failed.
    failed: tuple[Outcome, Outcome] | None = None
    doubts: tuple[Doubt, ...] = ()
    timings: list[tuple[Measured, Measured]] = field(default_factory=list)
    # By case, what the workers sent back for both sides on the splits of the first look.
    first_outcomes: dict[PairedCase, list[list[Any]]] = field(default_factory=dict)


def replicate(
    case: PairedCase, stopping: Stopping, runner: Runner, pooled_with: Sequence[PairedCase] = ()
) -> Replicates:
    """Pooled cases are scored as one, on all their test rows, and each of them is a segment."""
    cases = [case, *pooled_with]
    sheet, starts = _score_sheet(cases)
    found, drawn, scored = Replicates(), 0, 0
    failures: list[tuple[Outcome, Outcome]] = []
    for look in stopping.looks:
        while scored < look:
            start = stopping.first_split + drawn
            numbers = range(start, start + look - scored)
            splits = {(number, each): each.split(number) for number in numbers for each in cases}
            calls = [(split.old, split.new) for split in splits.values()]
            sent = runner.run_groups(f"Refitting on {look} splits", calls)
            outcomes = dict(zip(splits, sent, strict=True))
            crashes = crash_doubts(runner, [call for both in calls for call in both])
            found, drawn = replace(found, doubts=found.doubts or crashes), drawn + len(numbers)
            for number in numbers:
                parts = []
                for each in cases:
                    split = splits[number, each]
                    old, new = _checked(each, split, outcomes[number, each])
                    if not (isinstance(old, Fit) and isinstance(new, Fit)):
                        failures.append((old, new))
                        continue
                    parts.append((split.rows + starts[each], split, old, new))
                    if scored < stopping.looks[0]:
                        found.first_outcomes.setdefault(each, []).append(outcomes[number, each])
                    if old.measured and new.measured:
                        found.timings.append((old.measured, new.measured))
                if parts:
                    _add_split(sheet, parts)
                    scored += 1
            if failed := _decisive_failure(failures, drawn * len(cases)):
                return replace(found, scores=(), failed=failed)
        found = replace(found, scores=sheet.scores())
        if stopping.is_enough(found.scores):
            break
    return found


def _score_sheet(cases: list[PairedCase]) -> tuple[ScoreSheet, dict[PairedCase, int]]:
    """With the position of each case's first row on the sheet."""
    first = cases[0]
    layout, segments = first.folds, dict(first.segments if first.folds else {})
    sizes = [len(case.truth) for case in cases]
    if cases[1:]:
        targets = [archive.digest(case.truth.target) for case in cases]
        layouts = [case.folds for case in cases if case.folds]
        layout = Layout.joined(layouts, [targets.index(target) for target in targets])
        shared = [name for name in segments if all(name in case.segments for case in cases)]
        segments = {
            name: np.concatenate([case.segments[name] for case in cases]) for name in shared
        }
        segments[POOLED_MODEL] = np.repeat([case.id for case in cases], sizes)
    starts = dict(zip(cases, accumulate(sizes, initial=0), strict=False))
    return ScoreSheet(first.task, first.metrics, layout, segments, first.tested_on), starts


def _add_split(sheet: ScoreSheet, parts: list[tuple[Array, SplitCalls, Fit, Fit]]) -> None:
    rows, splits, old, new = zip(*parts, strict=True)
    sheet.add(
        np.concatenate(rows),
        Truth.joined([split.truth for split in splits]),
        np.concatenate([fit.predictions for fit in old]),
        np.concatenate([fit.predictions for fit in new]),
        splits[0].segments,
    )


def crash_doubts(runner: Runner, calls: Sequence[Call]) -> tuple[Doubt, ...]:
    crashes = [crash for call in calls if (crash := runner.crash_of(call))]
    # What follows the colon is the library's last line, which may quote the user's rows.
    return tuple(
        Doubt("crashed-once", f"On a first try, {x.partition(':')[0]}.") for x in crashes[:1]
    )


def _checked(
    case: PairedCase, split: SplitCalls, outcomes: list[object]
) -> tuple[Outcome, Outcome]:
    def checked(outcome: Outcome) -> Outcome:
        if isinstance(outcome, Failure):
            return outcome
        problem = case.task.problem(outcome.predictions, len(split.rows))
        return Failure(problem) if problem else outcome

    return checked(case.as_split_fit(0, outcomes[0])), checked(case.as_split_fit(1, outcomes[1]))


def _decisive_failure(
    failed: list[tuple[Outcome, Outcome]], drawn: int
) -> tuple[Outcome, Outcome] | None:
    """A split that neither side can fit is unlucky and is passed over, unless most are so."""
    one_sided = [both for both in failed if any(isinstance(x, Fit) for x in both)]
    one_sided.sort(key=lambda both: isinstance(both[0], Failure))
    return next(iter(one_sided or (failed if 2 * len(failed) > drawn else [])), None)
