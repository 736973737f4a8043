"""The evidence on the models that a command fits."""

from collections.abc import Iterator
from copy import copy
from dataclasses import replace

import numpy as np

from boostdrift.check.evidence.closeness import compare_fits, message_of
from boostdrift.check.evidence.model_pairs import (
    compare_models,
    move_in_training,
    move_in_use,
    on_training_rows,
)
from boostdrift.check.evidence.observations import Observation
from boostdrift.check.evidence.replicates import Replicates, Stopping, replicate
from boostdrift.check.evidence.stand_ins import choose_stand_ins
from boostdrift.check.evidence.tuning import hold_tuned_settings
from boostdrift.check.evidence.values import CaseEvidence, Doubt, Runs
from boostdrift.commands.recorded_case import RecordedCase
from boostdrift.commands.recording.inputs import prediction_inputs_changed
from boostdrift.commands.recording.models import RecordedModel
from boostdrift.running.runner import Runner
from boostdrift.support.errors import UserError

# The command's own predictions may move this many times as far as those of any refit.
FARTHEST_BEYOND_REFITS = 3
# A move below this share of the model's error is too small to change a score much.
SMALL_MOVE = 0.1
# Tuning may pick a winner that is this much worse by bad luck.
LARGEST_UNLUCKY_LOSS = 0.1


def first_look(cases: list[RecordedCase], most_refitted: int) -> list[Observation]:
    seen = {case: _look(case) for case in cases}
    moved = [case for case in cases if seen[case].evidence.runs.closeness == "different"]
    hold_tuned_settings(cases, moved)
    savers = {path: case for case in cases for path in case.new.saved_to}
    # The command may read back a model that it has just fitted and saved.
    originals = {x: savers.get(x.new.loaded_from) for x in moved if x.new.loaded_from}
    for loaded, original in originals.items():
        if original and not _loading_doubts(loaded, original.models):
            original.copies.append(loaded)
    stand_ins = choose_stand_ins([case for case in moved if seen[case].is_due], most_refitted)
    for case in cases:
        evidence, original = seen[case].evidence, originals.get(case)
        stand_in = stand_ins.get(original or case)
        doubts = [*(evidence.doubts or ()), *_saving_doubts(case, savers, moved)]
        if original and stand_in:
            doubts = _loading_doubts(case, original.models)
        elif case in originals:
            doubts = _loading_doubts(case, (case.old, case.old)) or doubts
        elif seen[case].is_due and not stand_in:
            doubts.append(Doubt("over-limit"))
        evidence = replace(
            evidence,
            represented_by=stand_in.id if stand_in and stand_in is not case else None,
            is_copy=bool(case.new.loaded_from),
            doubts=tuple(doubts),
        )
        seen[case] = replace(seen[case], evidence=evidence, is_due=stand_in is case)
    return list(seen.values())


def with_replicates(seen: Observation, stopping: Stopping, runner: Runner) -> Observation:
    case, evidence = seen.case, seen.evidence
    assert isinstance(case, RecordedCase)
    found = replicate(case, stopping, runner)
    doubts, scores = [*(evidence.doubts or ()), *found.doubts], found.scores
    old_error, new_error = map(message_of, found.failed or (None, None))
    if found.failed:
        doubts.append(Doubt("not-refitted"))
    elif detail := _missed_by_refits(case, found, stopping, runner):
        doubts.append(Doubt("not-reproduced", detail))
        scores = () if scores[0].same_predictions and not case.old_choices else scores
    evidence = replace(evidence.with_scores(scores), doubts=tuple(doubts))
    return replace(
        seen, evidence=evidence, timings=found.timings, old_error=old_error, new_error=new_error
    )


def _look(case: RecordedCase) -> Observation:
    runs = Runs("ran", "ran", compare_models(case.old, case.new))
    doubts, is_due = [], False
    if runs.closeness == "different":
        same_model = on_training_rows(case.old, case.new) in ("same", "rounding")
        obstacle = None if same_model else _obstacle(case)
        doubts = [x for x in (obstacle, _prediction_doubt(case, same_model)) if x]
        is_due = not (obstacle or same_model)
    elif runs.closeness is None:
        doubts = [Doubt("not-compared", case.new.why_not_refittable)]
    before, after = (model.search.failed if model.search else 0 for model in case.models)
    if after > before:
        detail = f"{after} trials have no score on the new side, and {before} on the old."
        doubts.append(Doubt("trials-failed", detail))
    evidence = CaseEvidence(
        case.id,
        runs,
        margin=case.command.measures.margin,
        command=case.command.id,
        doubts=tuple(doubts),
    )
    return Observation(evidence, case, is_due=is_due)


def _obstacle(case: RecordedCase) -> Doubt | None:
    """What keeps a model that moved from being refitted and scored."""
    if reason := case.old.why_not_refittable or case.new.why_not_refittable:
        return Doubt("not-refitted", reason)
    if case.new_positions is None:
        return Doubt("unpaired-rows")
    try:
        _ = case.scoring, case.segments, case.folds
    except UserError as error:
        return Doubt("unscorable", str(error))
    return None


def _prediction_doubt(case: RecordedCase, same_model: bool) -> Doubt | None:
    """Refits use the training rows, so they cannot show a change that lies elsewhere."""
    detail = None if case.new_positions is None else prediction_inputs_changed(case.old, case.new)
    if same_model and not detail:
        detail = "It predicts the same for its training rows, but not for the command's own calls."
    return Doubt("prediction-inputs", detail) if detail else None


def _loading_doubts(
    case: RecordedCase, trained: tuple[RecordedModel, RecordedModel]
) -> list[Doubt]:
    """The rows that a loaded model predicts may change only as its training rows did."""
    old, new = (replace(x, calls=y.calls) for x, y in zip(trained, case.models, strict=True))
    detail = prediction_inputs_changed(old, new)
    return [Doubt("prediction-inputs", detail)] if detail else []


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
        return None if case.is_trial else _missed_with_own_choices(case, stopping, runner)
    missed = _far_move(case, found)
    if found.scores[0].same_predictions:
        missed = "Its refits show none of the difference that the command's own fits show."
    if missed and _differs_by_luck(case):
        # The refits leave luck out, so the training rows must show how far it moves this model.
        luck = max(move_in_training(*case.models), found.error / FARTHEST_BEYOND_REFITS)
        return _far_move(case, replace(found, largest_move=max(found.largest_move, luck)))
    return missed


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
    return _far_move(case, found)


def _far_move(case: RecordedCase, found: Replicates) -> str | None:
    allowed = max(SMALL_MOVE * min(found.error, 1), FARTHEST_BEYOND_REFITS * found.largest_move)
    if move_in_use(case) <= allowed:
        return None
    return (
        "Its predictions move far more on the command's own rows than on held-out training "
        "rows, as they may where it predicts the future."
    )


def _differs_by_luck(case: RecordedCase) -> bool:
    """Refits give both sides the same settings and random numbers, which the command may not."""
    old, new = case.old.search, case.new.search
    has_new_winner = old and new and case.judges_old_winner and old.winner != new.winner
    if has_new_winner or case.old.generators != case.new.generators:
        return True
    return compare_fits(case.first[0], case.first_fit_on(case.sides.old)).closeness == "different"
