"""The evidence on the models that a command fits."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from boostdrift.comparison.cases.recorded_case import RecordedCase
from boostdrift.comparison.cases.recordings import RecordedModel
from boostdrift.comparison.evidence.closeness import closeness, farthest, message_of
from boostdrift.comparison.evidence.inputs import prediction_inputs_changed
from boostdrift.comparison.evidence.observations import Observation
from boostdrift.comparison.evidence.replicates import Stopping, replicate
from boostdrift.comparison.evidence.values import CaseEvidence, Closeness, Doubt, Runs
from boostdrift.running.runner import Runner
from boostdrift.support.errors import UserError

Models = tuple[RecordedModel | None, RecordedModel | None]


def match_models(old: list[RecordedModel], new: list[RecordedModel]) -> Iterator[Models]:
    """By id or, where a script was renamed, in the order in which they were fitted."""
    before, after = {x.id: x for x in old}, {x.id: x for x in new}
    gone, fresh = [x for x in old if x.id not in after], [x for x in new if x.id not in before]
    if [x.class_name for x in gone] == [x.class_name for x in fresh]:
        before |= {model.id: twin for model, twin in zip(fresh, gone, strict=True)}
        gone = []
    yield from ((before.get(model.id), model) for model in new)
    yield from ((model, None) for model in gone)


def compare_models(old: RecordedModel, new: RecordedModel) -> Closeness | None:
    """By their training rows, and by all that the command asked them to predict."""
    if [x.method for x in old.calls] != [x.method for x in new.calls]:
        return "different"
    calls = list(zip(old.calls, new.calls, strict=True))
    kept = [(x.output, y.output) for x, y in calls]
    found = [closeness(x, y) for x, y in kept if x is not None and y is not None]
    sampled = farthest(filter(None, [_on_training_rows(old, new), *found]))
    # Only some rows of each call are kept. Its digest stands for all of them.
    if sampled in ("same", None) and calls:
        return "same" if all(x.digest == y.digest for x, y in calls) else "different"
    return sampled


def first_look(cases: list[RecordedCase], most_refitted: int) -> list[Observation]:
    seen = {case: _look(case) for case in cases}
    _hold_trial_settings(cases)
    moved = [case for case in cases if seen[case].evidence.runs.closeness == "different"]
    chosen = _most_telling([case for case in moved if seen[case].is_due], most_refitted)
    for case in moved:
        evidence = seen[case].evidence
        if case.new.loaded_from:
            # The command reads back a model that it has just fitted and saved.
            saver = (x for x in chosen if case.new.loaded_from in x.new.saved_to)
            if stand_in := next(saver, None):
                evidence = replace(evidence, represented_by=stand_in.id, doubts=())
        elif seen[case].is_due and case not in chosen:
            stand_in = next((x for x in chosen if _represents(x, case)), None)
            doubts = () if stand_in else (Doubt("over-limit"),)
            evidence = replace(
                evidence, represented_by=stand_in.id if stand_in else None, doubts=doubts
            )
        seen[case] = replace(seen[case], evidence=evidence, is_due=case in chosen)
    return list(seen.values())


def with_replicates(seen: Observation, stopping: Stopping, runner: Runner) -> Observation:
    case, evidence = seen.case, seen.evidence
    assert isinstance(case, RecordedCase)
    found = replicate(case, stopping, runner)
    doubts, scores, errors = [*(evidence.doubts or ()), *found.doubts], found.scores, (None, None)
    if found.failed:
        doubts.append(Doubt("not-refitted"))
        errors = message_of(found.failed[0]), message_of(found.failed[1])  # type: ignore[assignment]
    elif scores[0].same_predictions and not (case.old_choices or _has_new_winner(case)):
        detail = "Its refits show none of the difference that the command's own fits show."
        doubts, scores = [*doubts, Doubt("not-refitted", detail)], ()
    evidence = replace(evidence.with_scores(scores), doubts=tuple(doubts))
    return replace(
        seen, evidence=evidence, timings=found.timings, old_error=errors[0], new_error=errors[1]
    )


def _look(case: RecordedCase) -> Observation:
    runs = Runs("ran", "ran", compare_models(case.old, case.new))
    obstacle = _obstacle(case) if runs.closeness == "different" else None
    doubts = [obstacle] if obstacle else []
    if runs.closeness == "different" and (detail := _prediction_change(case)):
        doubts.append(Doubt("prediction-inputs", detail))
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
    same_model = _on_training_rows(case.old, case.new) in ("same", "rounding")
    return Observation(
        evidence, case, is_due=runs.closeness == "different" and not (obstacle or same_model)
    )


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


def _prediction_change(case: RecordedCase) -> str | None:
    """Refits use the training rows, so they cannot show a change that lies elsewhere."""
    if case.new_positions is None and not case.new.loaded_from:
        return None
    if changed := prediction_inputs_changed(case.old, case.new):
        return changed
    if _on_training_rows(case.old, case.new) in ("same", "rounding"):
        return "It predicts the same for its training rows, but not for the command's own calls."
    return None


def _on_training_rows(old: RecordedModel, new: RecordedModel) -> Closeness | None:
    if old.predictions is None or new.predictions is None:
        return None if old.predictions is new.predictions else "different"
    found = closeness(old.predictions, new.predictions)
    wider = {old.wider_digest, new.wider_digest} - {None}
    return "different" if found == "same" and len(wider) > 1 else found


def _hold_trial_settings(cases: list[RecordedCase]) -> None:
    """A tuning loop tries other settings once a score has moved. That is luck, as in a search."""
    fitted_at = Counter(case.new.location for case in cases)
    for case in cases:
        if fitted_at[case.new.location] > 1 and not (case.new.saved or case.sides.code_differs):
            old, new = case.old.params, case.new.params
            case.old_choices = {
                k: v for k, v in old.items() if k in new and new[k] != v and v is not None
            }


def _most_telling(cases: list[RecordedCase], count: int) -> list[RecordedCase]:
    """Saved models, then the one that moved most at each place in the code, then the next."""
    by_movement, earlier = sorted(cases, key=_movement, reverse=True), Counter[str]()
    rank = {}
    for case in by_movement:
        rank[case] = not case.new.saved, earlier[_kind(case)]
        earlier[_kind(case)] += 1
    return sorted(by_movement, key=rank.__getitem__)[:count]


def _represents(refitted: RecordedCase, other: RecordedCase) -> bool:
    alike = _kind(refitted) == _kind(other) and refitted.new.saved >= other.new.saved
    return alike and _movement(refitted) >= _movement(other)


def _kind(case: RecordedCase) -> str:
    """Models of one kind come from the same line, and their inputs changed in the same columns."""
    changed = case.inputs and [
        case.inputs.lost,
        case.inputs.gained,
        case.inputs.values,
        [*case.inputs.gaps],
    ]
    return repr([case.new.location, case.new.class_name, case.new.params.get("objective"), changed])


def _movement(case: RecordedCase) -> float:
    """The typical change of a prediction, as a share of the predictions' spread."""
    old, new = case.old.predictions, case.new.predictions
    if old is None or new is None or old.shape != new.shape:
        return np.inf
    share = float(np.sqrt(np.mean((old - new) ** 2.0)) / (np.std(old) or 1))
    return np.inf if np.isnan(share) else share


def _has_new_winner(case: RecordedCase) -> bool:
    old, new = case.old.search, case.new.search
    return bool(old and new and case.judges_old_winner and old.winner != new.winner)
