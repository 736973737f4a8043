"""The evidence on the models that a command fits."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from boostdrift.comparison.cases.recorded_case import RecordedCase
from boostdrift.comparison.cases.recording.inputs import prediction_inputs_changed
from boostdrift.comparison.evidence.closeness import compare_fits, message_of
from boostdrift.comparison.evidence.model_pairs import compare_models, move_in_use, on_training_rows
from boostdrift.comparison.evidence.observations import Observation
from boostdrift.comparison.evidence.replicates import Replicates, Stopping, replicate
from boostdrift.comparison.evidence.stand_ins import choose_stand_ins
from boostdrift.comparison.evidence.values import CaseEvidence, Doubt, Runs
from boostdrift.running.runner import Runner
from boostdrift.support import archive
from boostdrift.support.errors import UserError

# The command's own predictions may move this many times as far as those of any refit. A move below
# this share of their spread is too small to change a score much.
FARTHEST_BEYOND_REFITS, SMALL_MOVE = 3, 0.1


def first_look(cases: list[RecordedCase], most_refitted: int) -> list[Observation]:
    seen = {case: _look(case) for case in cases}
    _hold_trial_settings(cases)
    moved = [case for case in cases if seen[case].evidence.runs.closeness == "different"]
    stand_ins = choose_stand_ins([case for case in moved if seen[case].is_due], most_refitted)
    savers = {path: case for case in cases for path in case.new.saved_to}
    for case in cases:
        evidence, stand_in = seen[case].evidence, stand_ins.get(case)
        doubts = [*(evidence.doubts or ()), *_saving_doubts(case, savers, moved)]
        if case.new.loaded_from and case in moved:
            # The command may read back a model that it has just fitted and saved.
            saver = savers.get(case.new.loaded_from)
            stand_in = stand_ins.get(saver) if saver else None
            doubts = _loading_doubts(case, saver if stand_in else None) or (
                [] if stand_in else doubts
            )
        elif seen[case].is_due and not stand_in:
            doubts.append(Doubt("over-limit"))
        represented_by = stand_in.id if stand_in and stand_in is not case else None
        is_copy = bool(case.new.loaded_from)
        evidence = replace(
            evidence, represented_by=represented_by, is_copy=is_copy, doubts=tuple(doubts)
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
    elif (detail := _missed_by_refits(case, found)) and not _differs_by_luck(case):
        doubts.append(Doubt("not-reproduced", detail))
        scores = () if scores[0].same_predictions else scores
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


def _loading_doubts(case: RecordedCase, saver: RecordedCase | None) -> list[Doubt]:
    """The rows that a loaded model predicts may change only as its training rows did."""
    trained = saver.models if saver else (case.old, case.old)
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


def _missed_by_refits(case: RecordedCase, found: Replicates) -> str | None:
    if found.scores[0].same_predictions:
        return "Its refits show none of the difference that the command's own fits show."
    if move_in_use(*case.models) > max(SMALL_MOVE, FARTHEST_BEYOND_REFITS * found.largest_move):
        return (
            "Its predictions move far more on the command's own rows than on held-out training "
            "rows, as they may where it predicts the future."
        )
    return None


def _differs_by_luck(case: RecordedCase) -> bool:
    """Refits give both sides the same settings and random numbers, which the command may not."""
    old, new = case.old.search, case.new.search
    has_new_winner = old and new and case.judges_old_winner and old.winner != new.winner
    if has_new_winner or case.old_choices or case.old.generators != case.new.generators:
        return True
    return compare_fits(case.first[0], case.first_fit_on(case.sides.old)).closeness == "different"


def _hold_trial_settings(cases: list[RecordedCase]) -> None:
    """A tuning loop tries other settings once a score has moved. That is luck, as in a search.

    Only what varies between trials on the same data is held. The upgrade may have changed any
    other setting, such as one that is computed from the data.
    """
    loops = defaultdict(list)
    for case in cases:
        if not (case.new.saved or case.code_differs):
            loops[case.new.fitted_as, case.old.inputs, archive.digest(case.old.target)].append(case)
    for trials in loops.values():
        names = {name for case in trials for name in case.old.params}
        tuned = [x for x in sorted(names) if len({repr(y.old.params.get(x)) for y in trials}) > 1]
        for case in trials:
            old, new = case.models
            for name in (x for x in tuned if old.params.get(x) != new.params.get(x)):
                # A trial may draw the default value, which only the effective settings list.
                value = old.params.get(name, old.settings.get(old.prefix + name))
                if value is not None:
                    case.old_choices[old.prefix + name] = value
