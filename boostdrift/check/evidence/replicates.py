"""Fitting a case that moved on more splits, until the rule has seen enough."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from boostdrift.check.evidence.closeness import compare_fits, relative_error, relative_move
from boostdrift.check.evidence.scores import PairedScores, ScoreSheet
from boostdrift.check.evidence.values import Doubt
from boostdrift.running.calls import Call
from boostdrift.running.fits import Fit, Measured
from boostdrift.running.runner import Runner
from boostdrift.running.worker.failures import Failure
from boostdrift.sides.paired_case import Outcome, PairedCase, SplitCalls


@dataclass(frozen=True)
class Stopping:
    """The numbers of splits at which to stop and ask whether the scores so far are enough."""

    looks: Sequence[int]
    is_enough: Callable[[tuple[PairedScores, ...]], bool]


@dataclass(frozen=True)
class Replicates:
    scores: tuple[PairedScores, ...] = ()
    # The outcomes of the split that ended the work, if a fit failed.
    failed: tuple[Outcome, Outcome] | None = None
    doubts: tuple[Doubt, ...] = ()
    timings: list[tuple[Measured, Measured]] = field(default_factory=list)
    # The farthest that the predictions of a split moved, as a share of their spread.
    largest_move: float = 0.0
    # The old side's error on the last split, as a share of that spread too.
    error: float = 1.0


def replicate(case: PairedCase, stopping: Stopping, runner: Runner) -> Replicates:
    sheet = ScoreSheet(case.task, case.metrics, case.folds, case.segments if case.folds else None)
    found, drawn, scored = Replicates(), 0, 0
    failures: list[tuple[Outcome, Outcome]] = []
    for look in stopping.looks:
        while scored < look:
            splits = [case.split(number) for number in range(drawn, drawn + look - scored)]
            calls = [(split.old, split.new) for split in splits]
            outcomes = runner.run_groups(f"Refitting on {look} splits", calls)
            fits = [_checked(case, *each) for each in zip(splits, outcomes, strict=True)]
            crashes = crash_doubts(runner, [call for both in calls for call in both])
            found, drawn = replace(found, doubts=found.doubts or crashes), drawn + len(splits)
            failures += [both for both in fits if compare_fits(*both).closeness is None]
            if failed := _decisive_failure(failures, drawn):
                return replace(found, scores=(), failed=failed)
            for split, (old, new) in zip(splits, fits, strict=True):
                if isinstance(old, Fit) and isinstance(new, Fit):
                    sheet.add(
                        split.rows, split.truth, old.predictions, new.predictions, split.segments
                    )
                    scored += 1
                    move = relative_move(old.predictions, new.predictions)
                    error = relative_error(old.predictions, split.truth.target)
                    found = replace(found, largest_move=max(found.largest_move, move), error=error)
                    if old.measured and new.measured:
                        found.timings.append((old.measured, new.measured))
        found = replace(found, scores=sheet.scores())
        if stopping.is_enough(found.scores):
            break
    return found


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

    return checked(case.as_fit(outcomes[0])), checked(case.as_fit(outcomes[1]))


def _decisive_failure(
    failed: list[tuple[Outcome, Outcome]], drawn: int
) -> tuple[Outcome, Outcome] | None:
    """A split that neither side can fit is unlucky and is passed over, unless most are so."""
    one_sided = [both for both in failed if any(isinstance(x, Fit) for x in both)]
    one_sided.sort(key=lambda both: isinstance(both[0], Failure))
    return next(iter(one_sided or (failed if 2 * len(failed) > drawn else [])), None)
