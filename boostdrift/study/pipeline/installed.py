"""Running the pipeline's jobs under the Python and the libraries that are installed here."""

from functools import cached_property
from os.path import isfile
from pathlib import Path

from boostdrift.running.calls import Call, Environment
from boostdrift.running.code import IN_WORKERS, package_code
from boostdrift.running.folders import InPlace
from boostdrift.study.fitting.messages import CheckJob, FitJob
from boostdrift.study.pipeline import libraries
from boostdrift.study.pipeline.costs import estimated_cost
from boostdrift.study.pipeline.own_code import project_tree


class InstalledLibraries:
    def __init__(self, python: str, versions: dict[str, str], code_digest: str = "") -> None:
        """`code_digest` stands for the team's code too, so that no cached fit outlives it."""
        self._environment = Environment(
            package_code(IN_WORKERS), None, versions | {"python": python}
        )
        self._fingerprint = self._environment.key + code_digest

    def call(self, job: FitJob | CheckJob, table: Path) -> Call:
        metric, cost = (job.metric, estimated_cost(job)) if isinstance(job, FitJob) else (None, 0)
        return Call(
            environment=self._environment,
            job=job,
            files={"table": table},
            fingerprint=self._fingerprint,
            folder=self._folder
            if libraries.uses_project_files(job.recipe, metric, isfile)
            else None,
            imports=libraries.modules_of(job.recipe, self._environment.versions),
            cost=cost,
        )

    @cached_property
    def _folder(self) -> InPlace:
        return InPlace(project_tree())
