"""Judging each of a package's releases against the first."""

from dataclasses import replace

from boostdrift.check.check import collect_and_decide
from boostdrift.check.decision.decide import Ruling, verdict_of
from boostdrift.check.evidence.collecting import (
    Observed,
    first_looks,
    probes_of_check,
    refuse_idle_globs,
)
from boostdrift.check.explanation.probes import probe_finding
from boostdrift.check.explanation.trials import with_release
from boostdrift.check.findings import Verdict
from boostdrift.check.history_findings import History, Release
from boostdrift.check.search import first_past
from boostdrift.check.session import Session
from boostdrift.commands.recorded_case import RecordedCase
from boostdrift.sides.environments.locks import library_name
from boostdrift.sides.environments.releases import releases_between
from boostdrift.sides.pair import Sides
from boostdrift.sides.side import Side
from boostdrift.support.errors import UserError


class ReleaseHistory:
    def __init__(self, package: str, base: Side, session: Session) -> None:
        if library_name(package) not in map(library_name, base.lock.versions):
            raise UserError(f"{base.lock.source} does not install {package}.")
        self._package, self._base, self._session = package, base, session
        # Each release that was tried: its side, or why it cannot be installed.
        self._sides: dict[str, Side | str] = {}
        self._judged: dict[str, Release] = {}
        # The first release that can be installed.
        self._first = ""
        self._first_scores: dict[str, float] = {}
        self._metrics: dict[str, str] = {}

    def run(self, first: str, last: str, bisect: bool) -> History:
        versions = releases_between(self._base.lock, self._package, first, last)
        self._first = next(filter(self._installs, versions), "")
        later = versions[versions.index(self._first) + 1 :] if self._first else []
        if bisect:
            self._bisect(later)
        else:
            for version in filter(self._installs, later):
                self._judge(version)
        if not self._judged:
            reason = next((x for x in self._sides.values() if isinstance(x, str)), "")
            raise UserError(f"fewer than two of these releases can be run: {reason}")

        releases, previous = [], None
        for version in filter(self._sides.__contains__, versions):
            releases.append(self._release(version, previous))
            previous = previous if releases[-1].error else version
        passing = [x.version for x in releases if x.decision == "pass"]
        return History(
            self._package,
            self._base.lock.python,
            bisect,
            newest_passing=passing[-1] if passing else None,
            constraint=self._constraint(later, passing),
            only=self._session.request.only,
            metrics=self._metrics,
            releases=releases,
        )

    def _installs(self, version: str) -> bool:
        if version not in self._sides:
            held = self._session.request.from_pins
            self._sides[version] = with_release(self._base, self._package, version, held)
        return isinstance(self._sides[version], Side)

    def _between(self, old: str, new: str) -> Sides:
        before, after = self._sides[old], self._sides[new]
        assert isinstance(before, Side) and isinstance(after, Side)
        return Sides(before, after)

    def _judge(self, version: str) -> Release:
        if version not in self._judged:
            observed, _, ruling = collect_and_decide(
                self._between(self._first, version), self._session
            )
            refuse_idle_globs(observed, self._session.request)
            self._judged[version] = Release(
                version,
                decision=ruling.decision,
                concerns=list(ruling.concerns),
                scores=self._scores(observed, ruling),
                cases=_moves(observed),
                probes=[probe_finding(x, verdict_of(x.runs), []) for x in observed.probes],
            )
        return self._judged[version]

    def _scores(self, observed: Observed, ruling: Ruling) -> dict[str, float]:
        scores = {}
        for seen in observed.cases:
            name, (old, new) = seen.evidence.id, seen.first_scores
            if isinstance(seen.case, RecordedCase) and name in ruling.judgements:
                measure = ruling.judgements[name].measures[0]
                old, new = measure.old, measure.new
            if seen.case and old is not None:
                self._metrics[name], self._first_scores[name] = seen.case.metrics[0].name, old
            if new is not None:
                scores[name] = new
        return scores

    def _release(self, version: str, previous: str | None) -> Release:
        if isinstance(side := self._sides[version], str):
            return Release(version, error=side)
        if previous is None:
            return Release(version, scores=self._first_scores)
        # What moved is measured against the release before, from fits that are made already.
        step = self._between(previous, version)
        observed = first_looks(step, self._session)
        models = [seen.case.summary for seen in observed.cases if seen.case]
        probes = probes_of_check(observed, step, self._session)
        changes = step.library_changes.items()
        return replace(
            self._judged[version],
            previous=previous,
            cases=_moves(observed),
            probes=[probe_finding(run, verdict_of(run.runs), models) for run in probes],
            companions={k: v for k, v in changes if library_name(k) != library_name(self._package)},
        )

    def _bisect(self, versions: list[str]) -> None:
        """Finds where the gate first blocks or, if the last release passes, where results move."""
        while versions and not self._installs(versions[-1]):
            versions = versions[:-1]
        if not versions:
            return
        blocks = self._judge(versions[-1]).decision != "pass"

        def is_past(version: str) -> bool | None:
            if not self._installs(version):
                return None
            release = self._judge(version)
            return release.decision != "pass" if blocks else release.moved

        if is_past(versions[-1]):
            first_past(versions, is_past)

    def _constraint(self, later: list[str], passing: list[str]) -> str | None:
        """It allows only the first release and those that were seen to pass."""
        if not passing:
            reasons = {x.reason for release in self._judged.values() for x in release.concerns}
            first_runs = reasons.isdisjoint(["fixed", "neither-runs"])
            return f"{self._package}=={self._first}" if first_runs else None
        between = later[: later.index(passing[-1])]
        if any(version not in self._sides for version in between):
            return f"{self._package}=={passing[-1]}"
        left_out = "".join(f",!={version}" for version in between if version not in passing)
        return f"{self._package}>={self._first},<={passing[-1]}{left_out}"


def _moves(observed: Observed) -> dict[str, Verdict]:
    runs = {x.evidence.id: x.evidence.runs for x in observed.cases if not x.evidence.same_inputs}
    runs |= {
        x.evidence.id: x.evidence.runs for x in observed.commands if not x.evidence.runs.closeness
    }
    verdicts = {name: verdict_of(each) for name, each in runs.items()}
    return {name: verdict for name, verdict in verdicts.items() if verdict != "not-comparable"}
