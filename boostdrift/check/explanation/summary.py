"""Gathering the ruling and its explanations into the findings that a report reads."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal

from boostdrift.check.decision.decide import Ruling, verdict_of
from boostdrift.check.decision.gate import Gate, loosenings
from boostdrift.check.evidence.collecting import Observed, probes_of_check
from boostdrift.check.evidence.observations import SavedObservation
from boostdrift.check.evidence.outputs import newly_ignored
from boostdrift.check.evidence.probes import ProbeRun
from boostdrift.check.evidence.upgrade import Upgrade
from boostdrift.check.evidence.values import SavedEvidence
from boostdrift.check.explanation.blame import Blame
from boostdrift.check.explanation.cases import CaseExplainer, case_finding
from boostdrift.check.explanation.commands import command_finding
from boostdrift.check.explanation.data_drift import data_notes
from boostdrift.check.explanation.probes import probe_cause, probe_finding
from boostdrift.check.findings import Cause, Comparison, ProbeFinding, SavedFinding, SavedOrigin
from boostdrift.check.session import Session
from boostdrift.commands.cached_files import notes_on_files
from boostdrift.running.mounts import namespaces_work
from boostdrift.sides.pair import Sides
from boostdrift.sides.scoring import loosened_measures
from boostdrift.support.lists import some
from boostdrift.support.threads import map_at_once


def summarise(
    sides: Sides, observed: Observed, gate: Gate, ruling: Ruling, session: Session
) -> Comparison:
    """All that is known once the decision is made. It runs nothing."""
    request = session.request
    cases = [case_finding(seen, ruling) for seen in observed.cases]
    return Comparison(
        decision=ruling.decision,
        passed=ruling.passed,
        margin=gate.margin,
        python=[side.lock.python for side in sides.both],
        locks=[side.lock.source for side in sides.both],
        libraries=sides.library_changes,
        moved_pins={
            k: dict(x.lock.moved)
            for k, x in zip(("old", "new"), sides.both, strict=True)
            if x.lock.moved
        },
        revision=sides.revision,
        only=request.only,
        concerns=list(ruling.concerns),
        failing=list(ruling.failing),
        loosened=list(_loosened(sides, observed)),
        settings_file=sides.new.settings.file,
        upgrade=Upgrade(sides).to_accept([]) if ruling.decision != "pass" else "",
        given_command=shlex.join(request.command) or None,
        given_python=request.python,
        from_pins=request.from_pins,
        cases=cases,
        commands=[command_finding(seen, cases, ruling) for seen in observed.commands],
        probes=_probe_findings(observed.probes, [None] * len(observed.probes), observed),
        saved_models=[_saved_finding(seen, ruling) for seen in observed.saved],
        added=observed.added,
        removed=[concern.id for concern in ruling.concerns if concern.reason == "removed"],
        unjudged_files=sides.unjudged_files,
        notes=list(_notes(sides, observed, ruling, session)),
        protection=_protection(observed),
        project=sides.new.tree.project,
    )


def with_causes(
    found: Comparison, sides: Sides, observed: Observed, blame: Blame, session: Session
) -> Comparison:
    """Adds what takes further fits: the settings and the columns behind each move."""
    runner = session.runner
    probes = observed.probes or probes_of_check(observed, sides, session)
    causes = map_at_once(lambda run: probe_cause(run, sides.new, runner), probes)
    hints = sorted({tuple(cause.restored_by) for cause in causes if cause and cause.restored_by})
    explainer = CaseExplainer(sides, blame, session, hints)
    pairs = zip(found.cases, observed.cases, strict=True)
    cases = map_at_once(lambda pair: explainer.with_cause(*pair), pairs)
    commands = []
    for command, seen in zip(found.commands, observed.commands, strict=True):
        if session.command_runs.has_run_again(seen.command, sides.old):
            own = [case for case in cases if case.command == command.id]
            command = replace(command, repeatable=all(case.repeatable for case in own))
        commands.append(command)
    fitted = [seen.case for seen in observed.cases]
    declared = [case for case in observed.declared if case in fitted]
    return replace(
        found,
        cases=cases,
        commands=commands,
        probes=_probe_findings(probes, causes, observed),
        notes=[*data_notes(declared, sides, runner), *found.notes],
    )


def _protection(observed: Observed) -> Literal["namespaces", "guard"] | None:
    if not (
        observed.commands or any(seen.case and seen.case.runs_team_code for seen in observed.cases)
    ):
        return None
    return "namespaces" if namespaces_work() else "guard"


def _probe_findings(
    runs: list[ProbeRun], causes: Sequence[Cause | None], observed: Observed
) -> list[ProbeFinding]:
    models = [seen.case.summary for seen in observed.cases if seen.case]
    pairs = zip(runs, causes, strict=True)
    return [probe_finding(run, verdict_of(run.runs), models, cause) for run, cause in pairs]


def _saved_finding(seen: SavedObservation, ruling: Ruling) -> SavedFinding:
    saved = seen.evidence
    return SavedFinding(
        saved.id,
        saved.direction,
        saved.format,
        ruling.verdicts[saved.key],
        _origin(saved),
        seen.path,
        seen.metric,
        *seen.scores,
        error=seen.error,
        of_probe=seen.of_probe,
    )


def _origin(saved: SavedEvidence) -> SavedOrigin:
    match saved.role:
        case "deployed":
            return "in use" if saved.direction == "forward" else "replaced"
        case "in use" | "replaced" | "written":
            return saved.role
    return "copy"


def _loosened(sides: Sides, observed: Observed) -> Iterator[str]:
    yield from loosenings(sides.old.settings.compare, sides.new.settings.compare)
    for case in observed.declared:
        yield from loosened_measures(case.id, case.declared[0], case.declared[1], sides)
    for command in (seen.command for seen in observed.commands):
        if command.new:
            yield from loosened_measures(command.id, command.old, command.new, sides)
            if more := [x for x in command.new.ignore if x not in command.old.ignore]:
                yield f"{command.id} adds {some(more)} to `ignore`."
            if dropped := [x for x in command.old.deployed if x not in command.new.deployed]:
                yield f"{command.id} drops {some(dropped)} from `deployed`."


def _notes(sides: Sides, observed: Observed, ruling: Ruling, session: Session) -> Iterator[str]:
    old, new = sides.old.tree, sides.new.tree
    if loose := sorted({name for side in sides.both for name in side.lock.loose}):
        yield f"Not pinned exactly, so the newest release that fits was used: {some(loose)}."
    if ruling.decision != "pass" and (pins := {x.upgrade for x in Upgrade(sides).used_up()}):
        yield f"The `accept` entry for {some(sorted(pins))} is from an earlier change."
    if files := sorted(session.tables.from_workspace):
        yield f"Not in Git on the old side, so read from the workspace: {some(files)}."
    if sides.leaves_out_commits:
        yield (
            "Only your uncommitted changes were judged, since both sides have your last commit. "
            "To judge commits too, name an earlier revision, such as HEAD^."
        )
    for seen in observed.commands:
        yield from notes_on_files(seen.command, seen.runs or (), sides)
        if seen.skipped:
            yield f"These written files were not compared: {some(seen.skipped, 5)}."
        if seen.runs and (ignored := newly_ignored(*seen.runs)):
            yield (
                f"On the new side, pandas ignores the chained assignment at {some(ignored, 3)}. "
                'Assign to the table itself, as in df["a"] = df["a"].fillna(0) or '
                'df.loc[rows, "a"] = 1.'
            )
    if any(
        concern.reason in ("fixed", "neither-runs", "other-data") for concern in ruling.concerns
    ):
        if old.absent:
            yield f"The old side's version of {some(old.absent)} is not on this machine. Fetch it."
        if untracked := sorted(new.files.keys() - new.tracked - old.files.keys()):
            yield f"The old side lacks the files that Git does not track: {some(untracked)}."
