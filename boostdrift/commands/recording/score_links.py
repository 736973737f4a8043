"""Whether the predictions that a command scored came from one call of a model.

On the way they may have been sliced, cut at a threshold, decoded or rescaled. Each of those steps
keeps the order of the values or their classes, and that is what is tested.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from math import lgamma, log
from typing import Any

import numpy as np

from boostdrift.commands.recording.models import AskedRows, LabelledRows, RecordedModel
from boostdrift.commands.recording.row_pairs import are_close, numbered, single_matches
from boostdrift.support.archive import Array
from boostdrift.tasks.truth import Truth
from boostdrift.tasks.value_metrics import value_metric
from boostdrift_recorder.data.tables import spread

# Values that can be put in this many orders do not follow a model's answers by chance.
MANY_ORDERS = 1e6


@dataclass(frozen=True)
class Scored:
    """The arguments of a metric."""

    predicted: Array
    truth: Truth
    metrics: tuple[str, ...]

    def take(self, rows: Array) -> "Scored":
        return replace(self, predicted=self.predicted[rows], truth=self.truth.take(rows))

    @cached_property
    def is_telling(self) -> bool:
        counts = np.unique(self.predicted, return_counts=True)[1]
        orders = lgamma(counts.sum() + 1) - sum(lgamma(n + 1) for n in counts[counts > 1])
        return orders > log(MANY_ORDERS)


@dataclass(frozen=True, eq=False)
class Answer:
    """What a model answered in one call."""

    model: RecordedModel
    asked: AskedRows
    output: Array

    def equals(self, predicted: Array) -> bool:
        if len(predicted) != self.asked.total:
            return False
        forms = [self.output, *(self.output.T if self.output.shape[1:] == (2,) else ())]
        # Most answers are another model's, which their first rows already show.
        forms = [form for form in forms if are_close(form[:1], predicted[:1])]
        return any(are_close(form, predicted[self._kept]) for form in forms)

    def in_order(self, scored: Scored) -> LabelledRows | None:
        """For predictions that were scored as a whole, and in the model's order."""
        if len(scored.predicted) != self.asked.total:
            return None
        return self._labelled(np.arange(len(self.output)), scored.take(self._kept))

    def scattered(self, scored: Scored) -> LabelledRows | None:
        """For those that were sorted, filtered or put among others, as out-of-fold ones are."""
        if self.output.dtype.kind != "f" or scored.predicted.dtype.kind != "f":
            return None
        theirs = _bits(scored.predicted)
        mine = max(self._usual_forms, key=lambda form: np.isin(form, theirs).sum())
        rows, places = single_matches(numbered(mine), numbered(theirs))
        # Equal predictions can be told apart only if they all came, and kept their order.
        is_sure = _copies(mine, mine[rows]) == _copies(theirs, mine[rows])
        if (np.diff(places[is_sure]) < 0).any():
            is_sure &= _copies(mine, mine[rows]) == 1
        if 2 * is_sure.sum() < min(len(mine), len(theirs)):
            return None
        found = scored.take(places[is_sure])
        return self._labelled(rows[is_sure], found) if found.is_telling else None

    @cached_property
    def _usual_forms(self) -> list[Array]:
        """Out of order, an unknown function cannot be told, so only a logarithm's is tried."""
        forms = [self.output]
        if not self.model.classes:
            precisions = dict.fromkeys([self.output.dtype, np.dtype(float)])
            with np.errstate(over="ignore"):
                for undo, precision in product((np.expm1, np.exp), precisions):
                    forms.append(undo(self.output.astype(precision)))
        return list(map(_bits, forms))

    @cached_property
    def _kept(self) -> Array:
        return np.asarray(spread(self.asked.total, len(self.output)))

    def _labelled(self, rows: Array, scored: Scored) -> LabelledRows | None:
        found = LabelledRows(self.asked, rows, scored.truth, scored.metrics)
        if self.model.classes:
            return _with_classes(found, self.output[rows], scored.predicted, self.model.classes)
        if not all(map(value_metric, scored.metrics)):
            # A regressor's values were scored as classes, which its target may be too.
            target = self.model.target
            is_target = target is not None and np.isin(target, scored.truth.target).all()
            is_same = is_target and _direction(self.output[rows], scored.predicted) > 0
            return found if is_same else None
        return _with_scale(found, self.output[rows], scored.predicted)


def class_codes(
    labels: Array, classes: list[Any], seen: dict[str, int] | None = None, is_reversed: bool = False
) -> Array | None:
    """`seen` has the codes of the labels that the command was seen to decode, if it scored any."""
    distinct, places = np.unique(labels, return_inverse=True)
    names = _names(distinct)
    own = {name: code for code, name in enumerate(_names(np.array(classes)))}
    codings = [own]
    if seen is not None:
        # scikit-learn's metrics and its label encoder number the classes in sorted order.
        ordered = names[::-1] if is_reversed else names
        codings += [dict(zip(ordered, range(len(classes)), strict=False))] * (
            len(names) == len(own)
        )
        codings += [seen]
    for coding in codings:
        if (
            labels.ndim == 1
            and set(names) <= set(coding)
            and (seen or {}).items() <= coding.items()
        ):
            return np.array([coding[name] for name in names])[places]
    return None


def _with_classes(
    found: LabelledRows, output: Array, predicted: Array, classes: list[Any]
) -> LabelledRows | None:
    given = class_codes(output, classes) if output.ndim == 1 else None
    if given is None and output.dtype.kind != "f":
        return None
    seen: dict[str, int] | None = {}
    direction = 1
    if predicted.ndim > 1:
        if given is not None:
            return None
        columns = output if output.ndim > 1 else np.column_stack([1 - output, output])
        seen = seen if are_close(columns, predicted) else None
    elif given is not None or output.shape[1:] not in ((), (2,)):
        seen = _decoding(output.argmax(axis=1) if given is None else given, predicted)
    else:
        chances = output if output.ndim == 1 else output[:, 1]
        distinct, ranks = np.unique(predicted, return_inverse=True)
        direction = _direction(chances, ranks)
        if direction and len(distinct) == 2 and np.isin(distinct, found.truth.target).all():
            is_flagged = ranks == (direction > 0)
            seen = _decoding(is_flagged.astype(int), predicted)
            below, above = chances[~is_flagged].max(), chances[is_flagged].min()
            if below >= 0 and above <= 1 and not below <= 0.5 <= above:
                found = replace(found, threshold=float(below + above) / 2)
    if seen is None or not direction:
        return None
    codes = class_codes(found.truth.target, classes, seen, direction < 0)
    return None if codes is None else replace(found, truth=replace(found.truth, target=codes))


def _with_scale(found: LabelledRows, output: Array, predicted: Array) -> LabelledRows | None:
    labels = found.truth.target
    if labels.dtype.kind not in "biuf" or predicted.dtype.kind not in "biuf":
        return None
    if labels.shape != predicted.shape or np.allclose(labels, predicted, rtol=1e-3):
        # These are no labels, but the same predictions by another road, such as an export's.
        return None
    if are_close(output, predicted):
        return found
    if not _direction(output, predicted):
        return None
    distinct, firsts = np.unique(output, return_index=True)
    return replace(found, scale=(distinct.astype(float), predicted[firsts].astype(float)))


def _direction(output: Array, predicted: Array) -> int:
    """1 or -1 if the second is a rising or a falling function of the first, and otherwise 0."""
    if not (output.ndim == predicted.ndim == 1) or predicted.dtype.kind not in "biuf":
        return 0
    order = np.argsort(output, kind="stable")
    steps = np.diff(predicted[order].astype(float))
    if not steps.any() or steps[output[order][1:] == output[order][:-1]].any():
        return 0
    return int((steps >= 0).all()) - int((steps <= 0).all())


def _decoding(codes: Array, predicted: Array) -> dict[str, int] | None:
    """The code behind each predicted label, if codes and labels go one to one."""
    distinct, firsts, places = np.unique(predicted, return_index=True, return_inverse=True)
    if len(np.unique(codes)) != len(distinct) or (codes != codes[firsts][places]).any():
        return None
    return dict(zip(_names(distinct), codes[firsts].tolist(), strict=True))


def _names(labels: Array) -> list[str]:
    """True, 1 and 1.0 are one label."""
    values = labels.astype(float) if labels.dtype.kind in "biuf" else labels
    return [str(value) for value in values.tolist()]


def _bits(predictions: Array) -> Array:
    last = predictions.reshape(len(predictions), -1)[:, -1]
    with np.errstate(over="ignore"):
        return last.astype(np.float32).view(np.uint32)


def _copies(among: Array, wanted: Array) -> Array:
    ranked = np.sort(among)
    return np.asarray(np.searchsorted(ranked, wanted, "right") - np.searchsorted(ranked, wanted))
