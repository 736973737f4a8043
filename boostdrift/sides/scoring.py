"""What a case is judged by. A change can add to this, and cannot take from it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from boostdrift.running.calls import Call
from boostdrift.running.runner import Runner
from boostdrift.running.worker.failures import Failure
from boostdrift.settings.cases import Measures
from boostdrift.sides.pair import Sides
from boostdrift.support.errors import UserError
from boostdrift.tasks.kinds import Task
from boostdrift.tasks.metrics import Metric
from boostdrift.tasks.truth import Truth

OWN_METRIC_HANDLER = "boostdrift.tasks.team_metric:score"
NOT_DEFINED = ("ModuleNotFoundError", "AttributeError: module")


@dataclass(frozen=True)
class Scoring:
    measures: Measures
    sides: Sides
    runner: Runner

    def metrics(self, task: Task, truth: Truth) -> list[Metric]:
        threshold = self.measures.threshold
        return [task.any_metric(x, truth, threshold, self._evaluate) for x in self.measures.metrics]

    def _evaluate(self, *arguments: Any) -> Sequence[float]:
        """The old side's function scores both sides, unless the change is what adds it."""
        for side in self.sides.both:
            call = Call(
                environment=side.environment,
                handler=OWN_METRIC_HANDLER,
                job=arguments,
                files={},
                fingerprint=side.fingerprint,
                cacheable=False,
                folder=side.copies,
                imports=["sklearn.metrics"] * ("scikit-learn" in side.lock.versions),
            )
            (outcome,) = self.runner.run("Scoring", [call])
            if not isinstance(outcome, Failure):
                return list(outcome)
            if not outcome.message.startswith(NOT_DEFINED):
                break
        raise UserError(f"the metric {arguments[0]} failed: {outcome.message}")


def stricter_measures(old: Measures, new: Measures, sides: Sides) -> Measures:
    return Measures(
        metric=list(dict.fromkeys([*new.metrics, *old.metrics])) or None,
        margin=min(_margins(old, new, sides)),
        threshold=old.threshold if _has_threshold(old) else new.threshold,
        segments=list(dict.fromkeys([*new.segments, *old.segments])),
    )


def loosened_measures(name: str, old: Measures, new: Measures, sides: Sides) -> Iterator[str]:
    before, after = _margins(old, new, sides)
    if after > before and (old.margin or new.margin):
        yield f"The margin of {name} rises from {before:g} to {after:g}."
    if dropped := [x for x in old.metrics if x not in new.metrics]:
        yield f"{name} drops the metric {', '.join(dropped)}."
    if dropped := [x for x in old.segments if x not in new.segments]:
        yield f"{name} drops the segments of {', '.join(dropped)}."
    if _has_threshold(old) and (old.threshold or 0.5) != (new.threshold or 0.5):
        yield f"{name} changes its threshold from {old.threshold or 0.5:g}."


def _has_threshold(measures: Measures) -> bool:
    """Whether it names one, or has a metric that depends on the default one."""
    return bool(
        measures.threshold or {"accuracy", "precision", "recall", "f1"} & {*measures.metrics}
    )


def _margins(old: Measures, new: Measures, sides: Sides) -> tuple[float, float]:
    return (
        old.margin or sides.old.settings.compare.margin,
        new.margin or sides.new.settings.compare.margin,
    )
