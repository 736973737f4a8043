"""A whole check: cases, replicates, causes, probes, saved models and the gate."""

from boostdrift.comparison.blame import assign_blame
from boostdrift.comparison.causes import Suspect, find_causes
from boostdrift.comparison.closeness import Outcome, error_of, first_look
from boostdrift.comparison.data_drift import data_notes
from boostdrift.comparison.differences import describe, measure_against_new_seed
from boostdrift.comparison.findings import UNCHANGED, Comparison
from boostdrift.comparison.pairing import needs_fits, pair_cases
from boostdrift.comparison.pairs import Pair, run_groups
from boostdrift.comparison.probing import compare_probes
from boostdrift.comparison.replicates import settle
from boostdrift.comparison.saved import compare_saved, is_asked_for
from boostdrift.comparison.sides import Side
from boostdrift.comparison.tables import SharedTables
from boostdrift.fitting.messages import Fit
from boostdrift.probes.tables import ProbeTables
from boostdrift.running.runner import Runner
from boostdrift.settings.selection import is_selected
from boostdrift.support.errors import UserError

# Rounding cannot move a score further; beyond this it is judged like any other change.
ROUNDING_IN_SCORE = 1e-4


def run_check(
    old: Side, new: Side, only: list[str], tables: SharedTables, found: Comparison
) -> None:
    """Fills in `found`."""
    options, probe_tables = new.project.params.compare, ProbeTables(tables.folder)
    every = list(pair_cases(old, new))
    found.added = [x for x in new.project.checked_cases if all(x != p.finding.id for p in every)]
    found.removed = [x for x in old.project.checked_cases if all(x != p.old_id for p in every)]
    if not every:
        raise UserError("the sides have no case in common. Merge the new cases before any upgrade.")
    chosen = [pair for pair in every if is_selected(pair.finding.id, only)]
    with Runner(new.project.params.run, remember=True, timeout=options.timeout) as runner:
        pairs = [pair for pair in chosen if needs_fits(pair, tables)]
        outcomes = run_groups(runner, "Cases", [pair.tasks(0) for pair in pairs])
        for pair in pairs:
            _look_once(pair, *next(outcomes))
        found.probes = compare_probes(old, new, only, probe_tables, runner)
        savable = [
            pair
            for pair in every
            if is_asked_for(old.project.checked_cases[pair.old_id].model, pair.finding.id, only)
            and (pair.outcomes or needs_fits(pair, tables))
        ]
        found.saved_models = compare_saved(old, new, savable, only, probe_tables, runner)
        names = sorted({pair.data for pair in pairs})
        found.notes += data_notes(old, new, names, runner)

        moved = [pair for pair in pairs if pair.finding.verdict == "changed"]
        settle(moved, runner, options)
        measure_against_new_seed(moved, runner)
        _explain(moved, found, runner)
        loud = [x for x in pairs if x.finding.verdict not in (*UNCHANGED, "not-comparable")]
        assign_blame(loud, old, new, runner)
    for pair in pairs:
        describe(pair)
    found.cases = [pair.finding for pair in chosen]
    found.failing = [
        *(case.id for case in found.cases if case.verdict in options.fail_on),
        *(probe.id for probe in found.probes if probe.verdict in options.fail_on_probes),
        *(saved.id for saved in found.saved_models if saved.fails_gate),
    ]


def _look_once(pair: Pair, old: Outcome, new: Outcome) -> None:
    finding = pair.finding
    pair.outcomes.append((old, new))
    finding.verdict, finding.error = first_look(old, new), error_of(old, new)
    finding.metric, finding.higher_is_better = pair.metric.name, pair.metric.higher_is_better
    finding.old, finding.new = (
        pair.explain(x)[0] if isinstance(x, Fit) else None for x in (old, new)
    )
    _refuse_misspelling(pair, old, new)
    if finding.old is not None and finding.new is not None:
        finding.change = (finding.new - finding.old) / (abs(finding.old) or abs(finding.new) or 1)
        if finding.verdict == "rounding" and abs(finding.change) > ROUNDING_IN_SCORE:
            finding.verdict = "changed"


def _refuse_misspelling(pair: Pair, old: Outcome, new: Outcome) -> None:
    """A setting that only the new release ignores is a finding; any other is a mistake."""
    if isinstance(old, Fit) and isinstance(new, Fit):
        for name in new.unknown_settings:
            if name in old.unknown_settings or name not in pair.job(pair.old).recipe.params:
                message = "the library ignores this setting. `dvc repro` names the nearest one."
                raise pair.new.project.error(pair.finding.id, ("params", name), message)


def _explain(moved: list[Pair], found: Comparison, runner: Runner) -> None:
    suspects = []
    for pair in moved:
        old, new = pair.outcomes[0]
        assert isinstance(old, Fit) and isinstance(new, Fit)
        suspects.append(Suspect(old, new, pair.tasks(0)[1]))
    known = [probe.cause for probe in found.probes if probe.cause]
    for pair, cause in zip(moved, find_causes(suspects, runner, known), strict=True):
        pair.finding.cause = cause
