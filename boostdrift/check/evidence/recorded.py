"""The evidence on the models that a command fits."""

import re
from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import replace

import numpy as np

from boostdrift.check.evidence.closeness import compare_fits, message_of
from boostdrift.check.evidence.model_pairs import compare_models, on_training_rows
from boostdrift.check.evidence.observations import Observation
from boostdrift.check.evidence.own_moves import moves_beyond_refits
from boostdrift.check.evidence.replicates import Replicates, Stopping, replicate
from boostdrift.check.evidence.stand_ins import choose_stand_ins
from boostdrift.check.evidence.tuning import hold_tuned_settings
from boostdrift.check.evidence.twins import tested_twins
from boostdrift.check.evidence.values import CaseEvidence, Doubt, Runs
from boostdrift.check.findings import POOLED_MODEL
from boostdrift.commands.recorded_case import RecordedCase
from boostdrift.commands.recording.held_out import is_held_out
from boostdrift.commands.recording.inputs import prediction_inputs_changed
from boostdrift.commands.recording.models import RecordedModel, paired_calls
from boostdrift.commands.watched_rows import is_covered
from boostdrift.running.runner import Runner
from boostdrift.support.errors import UserError

# The new side may leave out this share of the old side's test rows, as by dropping duplicates.
LOST_SHARE = 0.01
# Tuning may pick a winner that is this much worse by bad luck.
LARGEST_UNLUCKY_LOSS = 0.1
BEYOND_TEST_ROWS = (
    "Some of its own predictions move further than the change on the test rows explains, as they "
    "may where it predicts the future."
)


def first_look(
    cases: list[RecordedCase], most_refitted: int, replay: Callable[[], list[RecordedModel]]
) -> list[Observation]:
    seen = {case: _look(case) for case in cases}
    moved = [case for case in cases if seen[case].evidence.runs.closeness == "different"]
    if moved:
        hold_tuned_settings(cases, replay)
    savers = {path: case for case in cases for path in case.new.saved_to}
    # The command may read back a model that it has just fitted and saved.
    originals = {x: savers.get(x.new.loaded_from) for x in moved if x.new.loaded_from}
    for loaded, original in originals.items():
        if original and not _loading_doubts(loaded, original):
            original.copies.append(loaded)
    tested = [case for case in moved if seen[case].is_due and case.tests]
    twins = {case: found for case in moved if (found := tested_twins(case, moved, tested))}
    due = [case for case in moved if seen[case].is_due and case not in twins]
    stand_ins = choose_stand_ins(due, most_refitted)
    pools = _pools([case for case in due if stand_ins.get(case) is case])
    for final, candidates in twins.items():
        if refitted := [twin for twin in candidates if stand_ins.get(twin) is twin]:
            stand_ins[final] = refitted[0]
    for case in cases:
        evidence, original = seen[case].evidence, originals.get(case)
        stand_in = stand_ins.get(original or case)
        doubts = [*(evidence.doubts or ()), *_saving_doubts(case, savers, moved)]
        if original and stand_in:
            doubts = _loading_doubts(case, original)
        elif case in originals:
            doubts = _loading_doubts(case, None) or doubts
        elif case in twins and stand_in and not _predicts_new_rows(case):
            # The twin's verdict does not need this model's rows to pair.
            doubts = [doubt for doubt in doubts if doubt.reason != "unpaired-rows"]
        elif seen[case].is_due and not stand_in:
            doubts.append(Doubt("over-limit"))
        evidence = replace(
            evidence,
            represented_by=stand_in.id if stand_in and stand_in is not case else None,
            is_copy=bool(case.new.loaded_from),
            is_twin=case in twins,
            pool=pools.get(case),
            doubts=tuple(doubts),
        )
        # A twin's test rows say nothing of other rows that the final model is asked about.
        is_watched = case in twins and seen[case].is_due and _predicts_new_rows(case)
        seen[case] = replace(seen[case], evidence=evidence, is_due=stand_in is case or is_watched)
    return list(seen.values())


def with_replicates(
    pool: list[Observation], stopping: Stopping, runner: Runner
) -> list[Observation]:
    cases = [seen.case for seen in pool if isinstance(seen.case, RecordedCase)]
    has_twin = pool[0].evidence.is_twin
    stopping = replace(stopping, looks=stopping.looks[:1]) if has_twin else stopping
    found = replicate(cases[0], stopping, runner, cases[1:])
    settled = []
    for seen, case in zip(pool, cases, strict=True):
        doubts, scores = [*(seen.evidence.doubts or ()), *found.doubts], found.scores
        scores = () if has_twin else scores
        old_error, new_error = map(message_of, found.failed or (None, None))
        if found.failed or len(found.first_outcomes.get(case, ())) < 2:
            doubts.append(Doubt("not-refitted"))
        elif has_twin:
            if moves_beyond_refits(case, found.first_outcomes[case], has_twin=True):
                doubts.append(Doubt("not-reproduced", BEYOND_TEST_ROWS))
        elif detail := _missed_by_refits(case, found, stopping, runner):
            doubts.append(Doubt("not-reproduced", detail))
            scores = () if scores[0].same_predictions and not case.old_choices else scores
        evidence = replace(seen.evidence.with_scores(scores), doubts=tuple(doubts))
        seen = replace(seen, old_error=old_error, new_error=new_error or seen.new_error)
        settled.append(replace(seen, evidence=evidence, timings=found.timings))
    return settled


def _predicts_new_rows(case: RecordedCase) -> bool:
    calls = (call for each in (case, *case.copies) for call in each.old.calls)
    return any(not call.asked or is_held_out(case.old, call.asked).any() for call in calls)


def _pools(cases: list[RecordedCase]) -> dict[RecordedCase, str]:
    """For each model that one line fits along with others, the id of the first of them."""
    lines: dict[str, list[RecordedCase]] = {}
    for case in cases:
        # An id names the function that led to the fit, and then counts the passes of a loop.
        line = re.sub(r"-\d+$", "", case.id), case.new.fitted_as, case.is_trial
        metrics = [(metric.name, metric.role) for metric in case.metrics]
        scored_as = case.task, case.tested_on, metrics
        lines.setdefault(repr([line, scored_as]), []).append(case)
    return {case: pool[0].id for pool in lines.values() if pool[1:] for case in pool}


def _look(case: RecordedCase) -> Observation:
    runs = Runs("ran", "ran", compare_models(case.old, case.new))
    doubts, is_due = [], False
    if runs.closeness == "different":
        same_model = on_training_rows(case.old, case.new) in ("same", "rounding")
        # Refits on folds cannot show a change that lies in the rows to predict. Test rows can.
        same_model = same_model and not case.tests
        obstacle = None if same_model else _obstacle(case)
        found = obstacle, _prediction_doubt(case, same_model), _lost_rows_doubt(case)
        doubts = [doubt for doubt in found if doubt]
        is_due = not (obstacle or same_model)
    elif runs.closeness is None:
        doubts = [Doubt("not-compared", case.new.why_not_refittable)]
    before, after = (model.search.failed if model.search else 0 for model in case.models)
    error = case.new.search.error if case.new.search and after > before else None
    if after > before:
        detail = f"{after} trials have no score on the new side, and {before} on the old."
        detail += " The search's scorer raises an error." if error else ""
        doubts.append(Doubt("trials-failed", detail))
    evidence = CaseEvidence(
        case.id,
        runs,
        margin=case.command.measures.margin,
        command=case.command.id,
        doubts=tuple(doubts),
    )
    return Observation(evidence, case, is_due=is_due, new_error=error)


def _obstacle(case: RecordedCase) -> Doubt | None:
    """What keeps a model that moved from being refitted and scored."""
    if reason := case.old.why_not_refittable or case.new.why_not_refittable:
        return Doubt("not-refitted", reason)
    if case.new_positions is None and not case.tests:
        return Doubt("unpaired-rows")
    try:
        _ = case.metrics, case.segments, case.folds
    except UserError as error:
        return Doubt("unscorable", str(error))
    return None


def _prediction_doubt(case: RecordedCase, same_model: bool) -> Doubt | None:
    """Refits cannot judge a change in rows that have no labels."""
    is_paired = case.tests or case.new_positions is not None
    detail = _unlabelled_rows_changed(case, case.models, case) if is_paired else None
    if same_model and not detail:
        detail = "It predicts the same for its training rows, but not for the command's own calls."
    return Doubt("prediction-inputs", detail) if detail else None


def _lost_rows_doubt(case: RecordedCase) -> Doubt | None:
    lost, total = case.tests.lost_rows if case.tests else (0, 0)
    if lost <= LOST_SHARE * total:
        return None
    detail = f"The new side lacks {lost:,} of the old side's {total:,} test rows."
    return Doubt("prediction-inputs", detail)


def _loading_doubts(case: RecordedCase, original: RecordedCase | None) -> list[Doubt]:
    """The rows that a loaded model predicts may change only as its training rows did."""
    trained = original.models if original else (case.old, case.old)
    detail = _unlabelled_rows_changed(case, trained, original)
    return [Doubt("prediction-inputs", detail)] if detail else []


def _unlabelled_rows_changed(
    case: RecordedCase, trained: tuple[RecordedModel, RecordedModel], judged: RecordedCase | None
) -> str | None:
    """A sentence on the case's calls, apart from those that the test rows of `judged` cover."""
    calls = case.old.calls, case.new.calls
    if judged and judged.tests and (pairs := paired_calls(*calls)) is not None:
        left = [pair for pair in pairs if not is_covered(*pair, judged.tests)]
        calls = [before for before, _ in left], [after for _, after in left]
    old, new = (replace(model, calls=own) for model, own in zip(trained, calls, strict=True))
    return prediction_inputs_changed(old, new)


def _saving_doubts(
    case: RecordedCase, savers: dict[str, RecordedCase], moved: list[RecordedCase]
) -> Iterator[Doubt]:
    """Each model can be as good as before, while a worse one of them goes into the file."""
    for path in case.old.saved_to:
        other = savers.get(path)
        if path in case.new.saved_to or (other is None and case.new.saved):
            continue
        alike = (x for x in savers.values() if x.new.fitted_as == case.new.fitted_as)
        # Once scores have moved, another trial of the same loop may win.
        if case.code_differs or not any(x in moved or case in moved for x in alike):
            holder = f"holds {other.id}" if other else "does not hold it"
            yield Doubt("other-saved", f"On the new side, {path} {holder}.")
            return


def _missed_by_refits(
    case: RecordedCase, found: Replicates, stopping: Stopping, runner: Runner
) -> str | None:
    """A sentence, if the command's own fits differ in a way that the refits do not cover."""
    if case.old_choices:
        # A trial that drew other settings is another model, and may predict anything.
        if case.is_trial:
            return None
        missed = _missed_with_own_choices(case, stopping, runner)
        return missed or _far_move(case, found, by_refits=True)
    old, new = case.old.search, case.new.search
    has_new_winner = bool(old and new and case.judges_old_winner and old.winner != new.winner)
    own = [None, f"{POOLED_MODEL}={case.id}"]
    is_same = any(scores.same_predictions for scores in found.scores if scores.segment in own)
    # A model that gives only labels can move a little and change none of them.
    is_coarse = case.old.classes and not case.old.gives_probabilities
    if is_same and not (has_new_winner or is_coarse or _differs_by_chance(case)):
        return "Its refits show none of the difference that the command's own fits show."
    return _far_move(case, found, by_refits=has_new_winner)


def _missed_with_own_choices(case: RecordedCase, stopping: Stopping, runner: Runner) -> str | None:
    """The upgrade may have broken the code that picks the winner, which no trial would show."""
    as_fitted = copy(case)
    as_fitted.old_choices = {}
    found = replicate(as_fitted, replace(stopping, looks=stopping.looks[:1]), runner)
    if found.failed:
        return "It could not be refitted with the settings that the new side's tuning chose."
    for scores in (x for x in found.scores if x.values and x.segment is None):
        old, new = np.mean([(x.old, x.new) for x in scores.values], axis=0)
        loss = old - new if scores.higher_is_better else new - old
        if not loss <= LARGEST_UNLUCKY_LOSS * abs(old):
            return (
                f"With the settings that the new side's tuning chose, it scores over "
                f"{LARGEST_UNLUCKY_LOSS:.0%} worse, which is more than bad luck."
            )
    return None


def _far_move(case: RecordedCase, found: Replicates, by_refits: bool) -> str | None:
    if not moves_beyond_refits(case, found.first_outcomes[case], by_refits):
        return None
    if case.tests:
        return BEYOND_TEST_ROWS
    return (
        "Its own predictions move further than they do between two refits of the old side, and "
        "folds of its training rows cannot show whether that does harm."
    )


def _differs_by_chance(case: RecordedCase) -> bool:
    """Refits give both sides the same random numbers, which the command may not."""
    if case.old.generators != case.new.generators:
        return True
    return compare_fits(case.first[0], case.first_fit_on(case.sides.old)).closeness == "different"
