"""A model's test rows: those that it predicted, was not trained on, and has labels for."""

from collections import Counter, defaultdict
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from boostdrift.commands.recording.models import AskedRows, LabelledRows, RecordedModel, Score
from boostdrift.commands.recording.row_pairs import are_close, numbered
from boostdrift.commands.recording.score_links import Answer, Scored, class_codes
from boostdrift.support.archive import Array
from boostdrift.tasks.truth import Truth

# The models of one line need this many test rows between them. With fewer, folds say more.
FEWEST_TEST_ROWS = 30
# By how much the share of rows that repeat a training row may exceed its expected size.
REPEATS_BY_CHANCE = 0.1

# The libraries' names for metrics, where they are not ours.
LIBRARY_METRICS = {
    "l1": "mae", "l2": "rmse", "aucpr": "average_precision", "prauc": "average_precision",
    **dict.fromkeys(("logloss", "mlogloss", "binary_logloss", "multi_logloss"), "log_loss"),
    **dict.fromkeys(("error", "merror", "binary_error", "multi_error"), "accuracy"),
}  # fmt: skip


def with_test_sets(models: list[RecordedModel], scores: list[Score]) -> list[RecordedModel]:
    search = _Search(models, scores)
    return [replace(model, test_sets=partial(search.test_sets, model.id)) for model in models]


def is_held_out(model: RecordedModel, asked: AskedRows) -> Array:
    """For each kept row, whether the model was not trained on it."""
    trained, rows = model.inputs.nameless_hashes, asked.inputs.nameless_hashes
    if trained is None or rows is None:
        return np.zeros(asked.inputs.rows, bool)
    is_seen = np.isin(rows, trained)
    if (named := asked.inputs.row_hashes) is not None and model.inputs.row_hashes is not None:
        is_seen |= np.isin(named, model.inputs.row_hashes)
    if not is_seen.any():
        return ~is_seen
    # Where columns have few values, new rows repeat training rows as often as those do each other.
    counts = np.unique(trained, return_counts=True)[1]
    expected = counts[counts > 1].sum() / len(trained)
    has_all = len(rows) >= len(trained) and np.isin(numbered(trained), numbered(rows)).all()
    is_chance = is_seen.mean() <= expected + min(expected, REPEATS_BY_CHANCE)
    return np.ones(len(rows), bool) if is_chance and not has_all else ~is_seen


class _Search:
    def __init__(self, models: list[RecordedModel], scores: list[Score]) -> None:
        self._models, self._scores = models, scores

    def test_sets(self, name: str) -> list[LabelledRows]:
        return self._by_model.get(name, [])

    @cached_property
    def _by_model(self) -> dict[str, list[LabelledRows]]:
        fitted = [model for model in self._models if model.target is not None]
        calls = {model.id: self._asked_of(model) for model in fitted}
        answers = [
            Answer(model, asked, asked.output)
            for model in fitted
            for asked in calls[model.id]
            if asked.output is not None
        ]
        scored = defaultdict(list)
        for score in self._scores:
            for labelled in _linked(score, answers):
                scored[labelled.asked].append(labelled)
        found, rows_of_line = {}, Counter[tuple[str, str]]()
        for model in fitted:
            sets = [one for asked in calls[model.id] for one in scored[asked]]
            sets += _with_own_labels(model, calls[model.id])
            validation = [
                replace(one, is_validation=True, metrics=_validation_metrics(model))
                for one in _with_own_labels(model, model.validation)
            ]
            found[model.id] = _distinct(model, sets) or _distinct(model, validation)
            rows_of_line[model.fitted_as] += sum(len(one.rows) for one in found[model.id])
        enough = [model for model in fitted if rows_of_line[model.fitted_as] >= FEWEST_TEST_ROWS]
        return {model.id: found[model.id] for model in enough}

    def _asked_of(self, model: RecordedModel) -> list[AskedRows]:
        """With the calls of its copies, where one script saves it and another one tests it."""
        copies = [copy for copy in self._models if copy.loaded_from in model.saved_to]
        own = [copy for copy in copies if self._origins(copy) == [model.id]]
        return [call.asked for each in (model, *own) for call in each.calls if call.asked]

    def _origins(self, copy: RecordedModel) -> list[str]:
        saved = [model for model in self._models if copy.loaded_from in model.saved_to]
        return [
            model.id
            for model in saved
            # A pipeline's last step takes other rows than the pipeline does.
            if model.class_name.count("Pipeline") == copy.class_name.count("Pipeline")
            and model.library == copy.library
        ]


def _linked(score: Score, answers: list[Answer]) -> list[LabelledRows]:
    """The rows behind a score, as each model that made its predictions was given them."""
    labels, predicted = score.read("labels"), score.read("predicted")
    assert labels is not None and predicted is not None
    earlier = [answer for answer in answers if answer.asked.log_line < score.log_line]
    earlier.sort(key=lambda answer: -answer.asked.log_line)
    # A script may give a symmetric metric its arguments the other way round.
    for truth, guess in ((labels, predicted), (predicted, labels)):
        if truth.dtype.kind == "f" and (truth % 1).any() and any(a.equals(truth) for a in earlier):
            continue
        scored = Scored(guess, Truth(truth, score.read("weights")), score.metrics)
        if found := _linked_one_way(scored, earlier):
            return found
    return []


def _linked_one_way(scored: Scored, answers: list[Answer]) -> list[LabelledRows]:
    """`answers` has the latest first."""
    equal = [answer for answer in answers if answer.equals(scored.predicted)]
    if equal:
        # Two models may answer alike. If their rows differ, the score is that of the later one.
        equal = [answer for answer in equal if answer.asked.inputs == equal[0].asked.inputs]
        return [found for answer in equal if (found := answer.in_order(scored))]
    if not scored.is_telling:
        return []
    for answer in answers:
        if found := answer.in_order(scored):
            return [found]
    return [found for answer in answers if (found := answer.scattered(scored))]


def _with_own_labels(model: RecordedModel, tables: list[AskedRows]) -> list[LabelledRows]:
    """Those of the tables that came with their labels, as a validation set does."""
    found = []
    for asked in tables:
        if (truth := asked.truth) is None:
            continue
        target = class_codes(truth.target, model.classes) if model.classes else truth.target
        # Rows that await their labels may hold one value in their place.
        if target is not None and target.dtype.kind in "biuf" and np.ptp(target.astype(float)):
            rows = np.arange(len(target))
            metrics = ("accuracy" if model.classes else "rmse",) * asked.is_for_score
            found.append(LabelledRows(asked, rows, replace(truth, target=target), metrics))
    return found


def _validation_metrics(model: RecordedModel) -> tuple[str, ...]:
    given = model.params.get("eval_metric") or model.settings.get(f"{model.prefix}metric") or []
    names = given if isinstance(given, list) else str(given).split(",")
    return tuple(LIBRARY_METRICS.get(name, name) for name in (str(n).lower() for n in names))


def _distinct(model: RecordedModel, sets: list[LabelledRows]) -> list[LabelledRows]:
    """Each set of test rows once, with every metric that was computed on it."""
    assert model.target is not None
    found: list[LabelledRows] = []
    # A stable sort keeps the rows as they were first scored, before any column was shuffled.
    for one in sorted(sets, key=lambda one: -len(one.rows)):
        target = one.truth.target
        is_usable = np.isfinite(target).all() and target.shape[1:] == model.target.shape[1:]
        lacks_queries = model.queries is not None and one.truth.queries is None
        if not is_usable or lacks_queries or are_close(target, model.target):
            continue
        one = one.take(is_held_out(model, one.asked)[one.rows])
        same = [at for at, other in enumerate(found) if _are_same_rows(one, other)]
        if same and (one.scale is None) == (found[same[0]].scale is None):
            first = found[same[0]]
            metrics = tuple(dict.fromkeys([*first.metrics, *one.metrics]))
            threshold = one.threshold or first.threshold
            found[same[0]] = replace(first, metrics=metrics, threshold=threshold)
        elif not same and len(one.rows):
            found.append(one)
    return sorted(found, key=lambda one: one.asked.log_line)


def _are_same_rows(first: LabelledRows, second: LabelledRows) -> bool:
    if first.asked.inputs == second.asked.inputs:
        return bool(np.isin(first.rows, second.rows).all())
    return are_close(first.truth.target, second.truth.target)
