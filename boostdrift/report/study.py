"""What the training stages left behind, gathered for the metrics, the plots and the page."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from boostdrift.running.fits import Measured
from boostdrift.settings.project import Project
from boostdrift.study.pipeline.results import Result, load_results
from boostdrift.study.pipeline.stages import Stages
from boostdrift.support import archive, layout


@dataclass(frozen=True)
class Sweep:
    """The cases of one sweep, at the numbers that it runs over."""

    series: str
    setting: str
    points: list[tuple[float, str]]


class Study:
    def __init__(self, project: Project) -> None:
        self.project = project
        self._stages = [load_results(layout.results(stage)) for stage in Stages.read().training]
        found = {k: v for stage in self._stages for k, v in stage.cases.items()}
        # Each case's results by replicate, in the order of params.yaml.
        self.cases: dict[str, list[Result]] = {name: found[name] for name in project.cases}
        self.probes: dict[str, dict[str, str]] = {}
        for probe_id, digest in (x for stage in self._stages for x in stage.probes.items()):
            self.probes.setdefault(probe_id.split("/")[1], {})[probe_id] = digest

    @cached_property
    def measured(self) -> dict[str, Measured]:
        """Times and sizes, for the cases that were fitted on this machine."""
        paths = [layout.timings(stage.plan) for stage in self._stages]
        return {k: v for path in paths if path.exists() for k, v in archive.load(path).items()}

    def spread(self, case_id: str) -> tuple[float, float] | None:
        """The mean and standard deviation of the test score over a case's replicates."""
        scores = [result.scores["test"] for result in self.cases[case_id]]
        return (float(np.mean(scores)), float(np.std(scores, ddof=1))) if scores[1:] else None

    def figure(self, case_id: str, name: str) -> float | None:
        """A number by the name that `published` uses for it."""
        first = self.cases[case_id][0]
        if name == "best_iter":
            return first.fit.stop.best_iteration if first.fit.stop else None
        return first.scores.get(name)

    def sweeps(self) -> Iterator[Sweep]:
        found: dict[str, Sweep] = {}
        for case_id, (first, *_) in self.cases.items():
            if point := self.project.declared[case_id].point:
                value = first.train_rows if point.setting == "train_rows" else point.value
                sweep = found.setdefault(point.series, Sweep(point.series, point.setting, []))
                sweep.points.append((value, case_id))
        return (x for x in found.values() if all(type(v) in (int, float) for v, _ in x.points))
