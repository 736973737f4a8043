"""Collecting all the evidence of a check."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase

from boostdrift.check.evidence import declared, recorded, saved_copies
from boostdrift.check.evidence.commands import CommandObservation, observe_command
from boostdrift.check.evidence.observations import Observation, SavedObservation
from boostdrift.check.evidence.probes import (
    ProbeRun,
    probes_at_stake,
    probes_for_commands,
    run_probes,
)
from boostdrift.check.evidence.replicates import Stopping
from boostdrift.check.evidence.saved_files import transfer_files
from boostdrift.check.evidence.values import CaseEvidence, Doubt, Evidence, Runs
from boostdrift.check.session import Session
from boostdrift.commands.cached_files import without_caches
from boostdrift.commands.command import PairedCommand, pair_commands
from boostdrift.running.runner import Runner
from boostdrift.sides.pair import Sides
from boostdrift.sides.request import Request
from boostdrift.study.declared_case import DeclaredCase, match_ids
from boostdrift.support.errors import UserError, nearest
from boostdrift.support.threads import at_once, map_at_once

OWN_CODE = "boostdrift's own code"


@dataclass(frozen=True)
class Observed:
    # The ids of the cases and commands that are to be judged.
    planned: list[str]
    declared: list[DeclaredCase]
    cases: list[Observation]
    commands: list[CommandObservation]
    # The cases that only the new side has.
    added: list[str]
    probes: list[ProbeRun] = field(default_factory=list)
    saved: list[SavedObservation] = field(default_factory=list)

    def evidence(self) -> Evidence:
        return Evidence(
            frozenset(
                [
                    *self.planned,
                    *(x.probe.id for x in self.probes),
                    *(x.evidence.key for x in self.saved),
                ]
            ),
            tuple(seen.evidence for seen in self.cases),
            tuple(seen.evidence for seen in self.commands),
            tuple(run.evidence for run in self.probes),
            tuple(seen.evidence for seen in self.saved),
        )


def first_looks(sides: Sides, session: Session) -> Observed:
    """One fit of each declared case and one run of each command, on each side."""
    request = session.request
    ids = [] if request.command else list(match_ids(sides))
    every = [DeclaredCase((x, y), sides, session.tables, session.runner) for x, y in ids if x and y]
    removed = [x for x, y in ids if x and not y and request.selects(x)]
    commands = [x for x in pair_commands(sides, request) if _may_be_selected(x, request)]
    sides.prepare()

    chosen = [case for case in every if request.selects(case.id)]
    cases = declared.first_look(chosen, session.runner)
    cases += [Observation(CaseEvidence(x, Runs("ran", "absent"), doubts=())) for x in removed]
    if every and sides.has_unjudged_own_code:
        detail = "The sides differ in boostdrift itself, and only one copy of it fitted the cases."
        cases.append(Observation(CaseEvidence(OWN_CODE, doubts=(Doubt("not-compared", detail),))))
    commands = [y for x in commands for y in without_caches(x, sides, session.command_runs)]
    ran = [observe_command(x, sides, session.command_runs, session.runner) for x in commands]
    models = [x for command in ran for x in command.cases if request.selects(x.evidence.id)]
    return Observed(
        [
            *(x.id for x in chosen),
            *(x.id for x in commands),
            *removed,
            *(x.evidence.id for x in models),
        ],
        every,
        cases + models,
        ran,
        [*(y for x, y in ids if y and not x), *(x for command in ran for x in command.added)],
    )


def with_replicates(
    observed: Observed, stopping: Callable[[CaseEvidence], Stopping], sides: Sides, session: Session
) -> Observed:
    """More splits for the cases that moved, while saved models and probes are tried beside them."""

    # These read tables that open lazily, so they are prepared before any thread starts.
    copies = _small_models(observed, sides, session)

    def refit_and_repeat() -> list[Observation]:
        # A command's second run shows whether its models would have moved without the change.
        # A large one is run afterwards, since it would need its memory beside that of the refits.
        moved = [x.command for x in observed.commands if x.moved and not x.is_large]
        return at_once(
            lambda: refit_moved(observed.cases, stopping, session.runner),
            lambda: [session.command_runs.once_more(command, sides.old) for command in moved],
        )[0]

    cases, others = at_once(
        refit_and_repeat,
        lambda: _probes_and_saved(observed, copies, sides, session),
    )
    return replace(observed, cases=cases, probes=others[0], saved=others[1])


def refit_moved(
    cases: list[Observation], stopping: Callable[[CaseEvidence], Stopping], runner: Runner
) -> list[Observation]:
    def settled(pool: list[Observation]) -> list[Observation]:
        rows = sum(seen.case.size for seen in pool if seen.case)
        pool = [replace(seen, evidence=replace(seen.evidence, rows=rows)) for seen in pool]
        when = stopping(pool[0].evidence)
        if isinstance(pool[0].case, DeclaredCase):
            return [declared.with_replicates(pool[0], when, runner)]
        return recorded.with_replicates(pool, when, runner)

    pools = defaultdict(list)
    for seen in cases:
        if seen.is_due and seen.case:
            pools[seen.evidence.pool or seen.evidence.id].append(seen)
    done = map_at_once(settled, list(pools.values()))
    by_id = {seen.evidence.id: seen for pool in done for seen in pool}
    return [by_id.get(seen.evidence.id, seen) for seen in cases]


def _small_models(
    observed: Observed, sides: Sides, session: Session
) -> list[saved_copies.SmallModel]:
    def is_asked_for(model: str, name: str) -> bool:
        return any(map(session.request.selects, saved_copies.saved_ids(model, name)))

    probes = probes_at_stake(sides) if observed.declared else []
    models = [
        saved_copies.copy_of_probe(probe, session.probe_tables, observed.declared)
        for probe in probes
        if probe.saved and is_asked_for(probe.recipe.model, saved_copies.probe_name(probe))
    ]
    return models + [
        saved_copies.copy_of_case(case, any(seen.case is case for seen in observed.cases))
        for case in observed.declared
        if any(x.save_model for x in case.declared)
        and is_asked_for(case.declared[0].model, case.id)
        and case.environment_differs
        and not case.other_data
    ]


def probes_of_check(observed: Observed, sides: Sides, session: Session) -> list[ProbeRun]:
    """For a command, probes only describe the upgrade, so they wait until they are asked for."""
    request = session.request
    gated = any(side.settings.compare.fail_on_probes for side in sides.both)
    asked = any(glob.startswith("probes") for glob in request.only)
    probes = probes_at_stake(sides) if observed.declared or gated or asked else []
    if request.describe and not probes:
        probes = probes_for_commands(observed.commands, sides)
    selected = [probe for probe in probes if request.selects(probe.id)]
    return run_probes(selected, sides, session.probe_tables, session.runner)


def _probes_and_saved(
    observed: Observed, copies: list[saved_copies.SmallModel], sides: Sides, session: Session
) -> tuple[list[ProbeRun], list[SavedObservation]]:
    # Saving comes first, since the fit of a probe that is saved serves as the probe too.
    saved = saved_copies.transfer_copies(copies, sides, session.runner)
    for command in observed.commands:
        saved += transfer_files(command, sides, session.runner)
    # A model that cannot be saved has no format to be selected by.
    saved = [
        x for x in saved if session.request.selects(x.evidence.id) or x.evidence.format == "saving"
    ]
    return probes_of_check(observed, sides, session), saved


def _may_be_selected(command: PairedCommand, request: Request) -> bool:
    """The ids of a command's models are known only once it has run."""
    if not (request.only and command.name):
        return True
    starts = (glob.split("/")[0] for glob in request.only)
    return any(fnmatchcase(command.name, start) or start == "saved" for start in starts)


def refuse_idle_globs(observed: Observed, request: Request) -> None:
    ids = [*observed.planned, *(x.probe.id for x in observed.probes)]
    ids += [seen.evidence.id for seen in observed.saved]
    failed = any(seen.evidence.runs.closeness is None for seen in observed.commands)
    for glob in request.only:
        # An upgrade need not put any probe or saved model at stake.
        may_be_idle = failed or (bool(ids) and glob.startswith(("probes/", "saved/")))
        if not (may_be_idle or any(replace(request, only=[glob]).selects(name) for name in ids)):
            known = [case.id for case in observed.declared]
            known += [seen.evidence.id for command in observed.commands for seen in command.cases]
            raise UserError(f"no id matches --only {glob}. {nearest(glob, known)}")
