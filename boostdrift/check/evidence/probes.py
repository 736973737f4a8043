"""Probes on both sides."""

from dataclasses import dataclass, replace
from pathlib import Path

from boostdrift.check.evidence.closeness import compare_fits
from boostdrift.check.evidence.commands import CommandObservation
from boostdrift.check.evidence.values import ProbeEvidence, Runs
from boostdrift.running.calls import Call
from boostdrift.running.code import can_fit_on
from boostdrift.running.fits import Fit
from boostdrift.running.runner import Runner
from boostdrift.running.worker.failures import Failure
from boostdrift.sides.environments.locks import library_name
from boostdrift.sides.pair import Sides
from boostdrift.sides.paired_case import Outcome
from boostdrift.sides.side import Side
from boostdrift.study import fit_calls
from boostdrift.study.fitting.messages import FitJob
from boostdrift.study.models import LIBRARIES
from boostdrift.study.pipeline import libraries
from boostdrift.study.probes.bank import Probe, probes_of
from boostdrift.study.probes.tables import ProbeTables


@dataclass(frozen=True)
class ProbeRun:
    probe: Probe
    table: Path
    old: Outcome
    new: Outcome
    runs: Runs

    @property
    def evidence(self) -> ProbeEvidence:
        return ProbeEvidence(self.probe.id, self.runs)


def probes_at_stake(sides: Sides) -> list[Probe]:
    """The probes that both sides can run, and whose libraries or code differ."""
    if not (any(x.settings.run.probes for x in sides.both) and all(map(_can_probe, sides.both))):
        return []
    shared = [x for x in LIBRARIES if all(x in _libraries(side) for side in sides.both)]
    return [
        probe
        for library in shared
        for probe in probes_of(library)
        if len({fit_calls.fingerprint(side, probe.recipe) for side in sides.both}) > 1
    ]


def probes_for_commands(commands: list[CommandObservation], sides: Sides) -> list[Probe]:
    """Those of the libraries that the commands' models come from, if those libraries moved."""
    runs = [run for seen in commands for run in seen.runs or ()]
    used = {model.library for run in runs for model in run.recording.models}
    moved = used.intersection(map(library_name, sides.library_changes))
    return [probe for probe in probes_at_stake(sides) if probe.library in moved] if moved else []


def probe_call(side: Side, job: FitJob, table: Path) -> Call:
    return replace(fit_calls.fit_call(side, job, table), cache_errors=True)


def run_probes(
    probes: list[Probe], sides: Sides, tables: ProbeTables, runner: Runner
) -> list[ProbeRun]:
    paths = [tables.path(probe.table) for probe in probes]
    groups = [
        [probe_call(side, job, path) for side in sides.both]
        for job, path in zip((x.job() for x in probes), paths, strict=True)
    ]
    found = []
    for probe, path, calls, (old, new) in zip(
        probes,
        paths,
        groups,
        runner.run_groups("Trying the libraries' features", groups),
        strict=True,
    ):
        crash = runner.crash_of(calls[1])
        if crash and isinstance(new, Fit):
            new = Failure(crash, "crash")
        # A feature that neither release has is nothing to report.
        if isinstance(old, Fit) or isinstance(new, Fit):
            found.append(ProbeRun(probe, path, old, new, compare_fits(old, new)))
    return found


def _libraries(side: Side) -> set[str]:
    return set(map(library_name, side.lock.versions))


def _can_probe(side: Side) -> bool:
    return can_fit_on(side.lock.python) and _libraries(side) >= set(libraries.UNDER_EVERY_FIT)
