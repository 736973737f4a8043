"""Running a package's releases in turn, to see at which of them results moved."""

from dataclasses import dataclass
from pathlib import Path

from packaging.utils import canonicalize_name

from boostdrift.comparison.closeness import Outcome, first_look
from boostdrift.comparison.findings import History, Release
from boostdrift.comparison.pairs import run_groups
from boostdrift.comparison.probing import probe_finding, probe_task
from boostdrift.comparison.releases import releases_between
from boostdrift.comparison.resolving import parse_pin, resolve
from boostdrift.comparison.sides import Side, wish_of
from boostdrift.comparison.tables import SharedTables
from boostdrift.comparison.upgrades import version_changes
from boostdrift.fitting.messages import Failure, Fit
from boostdrift.models import LIBRARIES
from boostdrift.pipeline.results import score
from boostdrift.probes.bank import probes_of
from boostdrift.probes.tables import ProbeTables
from boostdrift.running.libraries import library_name
from boostdrift.running.runner import Runner
from boostdrift.settings.cases import Recipe
from boostdrift.settings.project import Project
from boostdrift.settings.selection import is_selected
from boostdrift.support.errors import UserError


@dataclass(frozen=True)
class Visit:
    packages: dict[str, str]
    scores: dict[str, float]
    cases: dict[str, Outcome]
    probes: list[Outcome]


class Survey:
    def __init__(
        self, package: str, from_pins: list[str], python: str | None, only: list[str], scratch: Path
    ) -> None:
        project = Project()
        self.package, self.pins = canonicalize_name(package), list(map(parse_pin, from_pins))
        self.tables = ProbeTables(scratch)
        wish = wish_of(project, python).plus(self.pins)
        self.base = Side(SharedTables(scratch).factory(project), resolve(wish))
        self.ids = [
            k
            for k, case in project.checked_cases.items()
            if is_selected(k, only) and self._uses(case)
        ]
        libraries = filter(self.base.has, LIBRARIES if project.params.run.probes else [])
        every = (probe for library in libraries for probe in probes_of(library))
        self.probes = [x for x in every if is_selected(x.id, only) and self._uses(x.recipe)]
        if not (self.ids or self.probes):
            raise UserError(f"no selected case or probe uses {package}.")
        self.runner = Runner(
            project.params.run, remember=True, timeout=project.params.compare.timeout
        )
        self.visited: dict[str, Visit | str] = {}

    def run(self, first: str, last: str, bisect: bool) -> History:
        wish, factory = self.base.resolution.wish, self.base.factory
        versions = releases_between(self.package, first, last, wish.index_options)
        with self.runner:
            if bisect:
                self._bisect(versions)
            else:
                for version in versions:
                    self._is_usable(version)
        metrics = {case_id: str(factory.case(case_id).metric) for case_id in self.ids}
        history, previous = History(self.package, wish.python[1], bisect, metrics), None
        for version in filter(self.visited.__contains__, versions):
            history.releases.append(self._release(version, previous))
            previous = previous if history.releases[-1].error else version
        if sum(release.error is None for release in history.releases) < 2:
            reason = next(release.error for release in history.releases if release.error)
            raise UserError(f"fewer than two of these releases can be run: {reason}")
        return history

    def _uses(self, recipe: Recipe) -> bool:
        return library_name(self.package) in map(library_name, self.base.packages(recipe))

    def _is_usable(self, version: str) -> bool:
        if version not in self.visited:
            try:
                self.visited[version] = self._visit(version)
            except UserError as error:
                self.visited[version] = str(error)
        return isinstance(self.visited[version], Visit)

    def _visit(self, version: str) -> Visit:
        factory, pin = self.base.factory, parse_pin(f"{self.package}=={version}")
        side = Side(factory, self.base.resolution.then([*self.pins, pin]))
        cases = [factory.case(case_id) for case_id in self.ids]
        jobs = [factory.job(case) for case in cases]
        groups = [
            [
                side.task(job, factory.table_path(x.data))
                for job, x in zip(jobs, cases, strict=True)
            ],
            [probe_task(side, probe, self.tables) for probe in self.probes],
        ]
        fits, probes = run_groups(self.runner, str(pin), groups)
        if all(isinstance(outcome, Failure) for outcome in fits + probes):
            raise UserError(f"nothing runs under it. {(fits + probes)[0].message}")
        scores = {
            case_id: score(job, fit, factory.table(case.data)).scores["test"]
            for case_id, case, job, fit in zip(self.ids, cases, jobs, fits, strict=True)
            if isinstance(fit, Fit)
        }
        return Visit(
            side.resolution.installed, scores, dict(zip(self.ids, fits, strict=True)), probes
        )

    def _release(self, version: str, previous: str | None) -> Release:
        visit, before = self.visited[version], self.visited.get(previous or "")
        if isinstance(visit, str):
            return Release(version, error=visit)
        release = Release(version, previous, scores=visit.scores)
        if isinstance(before, Visit):
            looks = {k: first_look(before.cases[k], fit) for k, fit in visit.cases.items()}
            probes = map(probe_finding, self.probes, before.probes, visit.probes)
            release.cases = {
                k: verdict for k, verdict in looks.items() if verdict != "not-comparable"
            }
            release.probes = [probe for probe in probes if probe.verdict != "not-comparable"]
            release.companions = version_changes(before.packages, visit.packages)
            del release.companions[self.package]
        return release

    def _bisect(self, versions: list[str]) -> None:
        versions = list(versions)
        for end in (0, -1):
            while versions and not self._is_usable(versions[end]):
                del versions[end]
        while len(versions) > 2 and self._release(versions[-1], versions[0]).moved:
            middle = len(versions) // 2
            if not self._is_usable(versions[middle]):
                del versions[middle]
            elif self._release(versions[middle], versions[0]).moved:
                versions = versions[: middle + 1]
            else:
                versions = versions[middle:]
