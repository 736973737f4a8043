"""The changes in a command's output that the move of its models does not explain.

A model that moves changes values, about as far as its predictions move. It does not take away files
or columns, empty a list, turn numbers into gaps, or change how a column is made from its
predictions.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

import numpy as np

from boostdrift.commands.output.changes import (
    LOGGED,
    PRINTED,
    Output,
    by_lasting_name,
    result_lines,
    without_ids,
)
from boostdrift.commands.output.lines import NUMBER, is_running_time
from boostdrift.commands.output.metric_files import named_numbers
from boostdrift.commands.output.table_files import WrittenTable
from boostdrift.support.archive import Array

SCORE = r"(?<![a-z])(?:auc|accuracy|f1|r2|r?mse|mae|(?:squared|absolute)[ _]error|log[_ ]?loss)"
NAMED_SCORE = re.compile(rf"(.{{0,40}}?{SCORE})(?:[ _]score)?[\s\"':=,]+({NUMBER})")
# These follow a model far less closely than its score on test rows does.
UNSTEADY = re.compile(r"train|std|var|diff|gap|delta|gain|change|improve")
# XGBoost's models print their setting `missing=nan`, which is no result.
NOT_A_NUMBER = re.compile(r"(?<!missing=)\b(?:nan|inf|infinity)\b", re.IGNORECASE)
# A named list or mapping without entries, in JSON, in YAML or among the values of a pickle.
EMPTY = re.compile(r"(?<![^\s,{])([^\s,{:]++) ?[:=] ?(?:\[\]|\{\})")
EMPTY_FILES = ("[]", "{}", "value = []")
# A score, an average or a length may change by this share, or by this many times the models' move.
USUAL_CHANGE, TIMES_THE_MOVE = 0.25, 2
# Beyond that, an average may change by this many standard errors, and a length by this many rows.
STANDARD_ERRORS, FEW_ROWS = 4, 30
# A shorter column has no average to speak of, and may follow the predictions by chance.
FEWEST_ROWS = 10
# The misfit up to which a column counts as made from predictions, and how much it may always grow.
LARGEST_MISFIT, SMALL_MISFIT = 0.3, 0.1
MOST_LABELS = 50
# This many rows may fit badly, since they lie near a threshold or beyond the other side's range.
STRAY_ROWS = 3


@dataclass(frozen=True)
class Predicted:
    """One column of what a model returned to the command, as numbers."""

    rows: int
    # The method, and the position of the column in its result.
    kind: tuple[str, int]
    sample: Array


@dataclass(frozen=True)
class Moved:
    """What the models did, which is all that can explain another output."""

    # The largest relative move, of predictions or of a number of boosting rounds.
    share: float
    # The spread of the predictions, which is the scale of an error such as RMSE.
    spread: float
    # A table of one of these lengths has a row for each row of the data, whatever is predicted.
    lengths: frozenset[int]
    predicted: tuple[Sequence[Predicted], Sequence[Predicted]]

    @property
    def allowed(self) -> float:
        return max(USUAL_CHANGE, TIMES_THE_MOVE * self.share)


def unexplained_changes(old: Output, new: Output, moved: Moved) -> Iterator[str]:
    """Sentences that may be published, so they give a column's number and not its heading."""
    before, after = by_lasting_name(old, new)
    # A file's name may hold a winner's name or the number of a round.
    suffixes = {PurePosixPath(after[name]).suffix for name in after.keys() - before.keys()}
    patterns = set(map(without_ids, new.texts))
    for name, source in before.items():
        if name not in after:
            if PurePosixPath(source).suffix not in suffixes and without_ids(source) not in patterns:
                yield f"The new side does not write {source}."
            continue
        if old.texts[source] == new.texts[after[name]]:
            continue
        first, second = old.tables.get(source), new.tables.get(after[name])
        changes = [*_table_changes(first, second, moved)] if first and second else []
        # JSON records may hold nested values, which no column shows.
        is_json = source.lower().removesuffix(".gz").endswith((".json", ".jsonl", ".ndjson"))
        if not (first and second) or first.rows < FEWEST_ROWS or is_json:
            changes += _text_changes(source, old.texts[source], new.texts[after[name]], moved)
        place = "the printed output" if source in (PRINTED, LOGGED) else source
        yield from (f"In {place}, {change}." for change in changes[:1])


def _table_changes(old: WrittenTable, new: WrittenTable, moved: Moved) -> Iterator[str]:
    is_by_row = old.rows in moved.lengths
    # Rows that the predictions pick, such as those over a threshold, may be more or fewer.
    spare = 0 if is_by_row else FEW_ROWS + moved.allowed * min(old.rows, new.rows)
    if abs(old.rows - new.rows) > spare:
        yield "the number of rows changes"
    if len(new.header) < len(old.header):
        yield "a column is lost"
    for at, before in old.columns.items():
        name = old.header[at]
        is_moved = new.header[at : at + 1] != [name] and name in new.header
        after = new.columns.get(new.header.index(name) if is_moved else at)
        if after is None or name not in new.header or is_running_time(name):
            continue
        if not (len(before) and len(after)) or np.array_equal(before, after):
            continue
        old_gaps, new_gaps = (1 - len(_known(x)) / len(x) for x in (before, after))
        if new_gaps - old_gaps > (0 if is_by_row and not old_gaps else USUAL_CHANGE):
            yield f"column {at + 1} has new gaps"
        elif min(len(_known(before)), len(_known(after))) < FEWEST_ROWS:
            continue
        elif _is_constant(before) and _is_constant(after):
            continue  # This is one number, such as a tuned threshold, and may be anything.
        elif old.rows == new.rows and _is_made_otherwise(before, after, old.rows, moved):
            yield f"column {at + 1} does not follow the predictions in the same way"
        elif before.dtype == after.dtype == float and _is_far(_known(before), _known(after), moved):
            yield f"column {at + 1} changes far more than the predictions do"
        elif _is_constant(after) and _beside_the_commonest(before) >= FEW_ROWS:
            yield f"column {at + 1} is left with a single value"


def _text_changes(source: str, old: str, new: str, moved: Moved) -> Iterator[str]:
    old_lines, new_lines = (result_lines(source, text) for text in (old, new))
    old_gaps, new_gaps = (
        sum(map(bool, map(NOT_A_NUMBER.search, x))) for x in (old_lines, new_lines)
    )
    # Rows that the predictions pick for printing may have more gaps by chance, if they have any.
    if new_gaps > 2 * old_gaps:
        yield "a number becomes NaN or infinite"
    if source not in (PRINTED, LOGGED) and _loses_a_list(old, new):
        yield "a list loses all of its entries"
    before, after = _scores(source, old, old_lines), _scores(source, new, new_lines)
    for name, scores in before.items():
        # A score near zero, such as a good model's loss, can double by chance.
        scale = max(1, moved.spread) if re.search("mse|mae|error", name) else 1
        if len(scores) == len(after[name]) and _is_far(scores, after[name], moved, scale):
            yield "a score changes far more than the predictions do"


def _loses_a_list(old: str, new: str) -> bool:
    """A name that only the new side has is a new entry, such as a library's new setting."""
    emptied = Counter(EMPTY.findall(new)) - Counter(EMPTY.findall(old))
    return new.strip() in EMPTY_FILES or any(name in old for name in emptied)


def _scores(source: str, text: str, lines: list[str]) -> dict[str, list[float]]:
    """The values of each well-known score, by the words before it."""
    if re.search(r"\.(json|ya?ml|[ct]sv|parquet)$", source):
        lines = [f"{name} {value}" for name, value in named_numbers(source, text).items()]
    found = defaultdict(list)
    for line in (x.lower() for x in lines if re.search(SCORE, x, re.IGNORECASE)):
        for words, value in NAMED_SCORE.findall(line):
            # XGBoost calls a second column f1, and its importance is no score.
            if not (UNSTEADY.search(words) or (words.endswith("f1") and float(value) > 1)):
                is_squared = re.search(r"(?<!r)mse$|(?<!root mean )squared.error$", words)
                score = abs(float(value)) ** 0.5 if is_squared else float(value)
                found[re.sub(r"[\W\d]+", " ", words)].append(score)
    return found


def _is_far(
    old: Sequence[float] | Array, new: Sequence[float] | Array, moved: Moved, scale: float = 0
) -> bool:
    """Whether the average changes by more than the move and chance allow."""
    sides = np.asarray(old), np.asarray(new)
    size = max(scale, min(np.sqrt(np.mean(x**2)) for x in sides))
    chance = STANDARD_ERRORS * min(x.std() / np.sqrt(len(x)) for x in sides)
    return bool(abs(sides[0].mean() - sides[1].mean()) > moved.allowed * size + chance)


def _is_made_otherwise(old: Array, new: Array, rows: int, moved: Moved) -> bool:
    """Whether a column rises or falls with one side's predictions, and not so with the other's."""
    before, after = (
        [x for x in side if x.rows == rows and len(x.sample) == len(old)]
        for side in moved.predicted
    )
    for own, other, own_predicted, other_predicted in (
        (old, new, before, after),
        (new, old, after, before),
    ):
        fits = [(_misfit(x.sample, own, x.sample, own), x) for x in own_predicted]
        misfit, origin = min(fits, key=lambda fit: fit[0], default=(np.inf, None))
        # A short column must fit more closely, since it can fit loosely by chance.
        if origin is None or misfit > LARGEST_MISFIT * min(1, rows / 100):
            continue
        # The other side may write the predictions of another model, which won there.
        rivals = [x.sample for x in other_predicted if x.kind == origin.kind]
        # A step such as ranking depends on all the predictions, and so moves along with them.
        if rivals and all(
            _misfit(origin.sample, own, x, other, STRAY_ROWS) - misfit
            > max(SMALL_MISFIT, TIMES_THE_MOVE * _distance(origin.sample, x))
            for x in rivals
        ):
            return True
    return False


def _misfit(
    predicted: Array, column: Array, other_predicted: Array, other: Array, strays: int = 0
) -> float:
    """How far `other` is from what the rule that makes `column` would give for its predictions."""
    if column.dtype != other.dtype or _is_constant(column):
        return np.inf
    if column.dtype == object:
        labels = set(column.tolist())
        if len(labels) > min(MOST_LABELS, len(column) / 5):
            return np.inf
        order = sorted(labels, key=lambda x: predicted[column == x].mean())
        ranks = {label: float(rank) for rank, label in enumerate(order)}
        column, other = (np.array([ranks.get(x, -1.0) for x in side]) for side in (column, other))
    known, other_known = np.isfinite(column), np.isfinite(other)
    predicted, column = predicted[known], column[known]
    rises = np.dot(predicted - predicted.mean(), column) >= 0
    rule = np.sort(predicted), np.sort(column)[:: 1 if rises else -1]
    return _distance(other[other_known], np.interp(other_predicted[other_known], *rule), strays)


def _distance(values: Array, others: Array, strays: int = 0) -> float:
    """The mean difference, as a share of the values' own mean deviation, less the strays."""
    differences = np.sort(abs(values - others))[: len(values) - strays]
    deviation = max(abs(x - x.mean()).mean() for x in (values, others))
    return float(differences.mean() / deviation) if deviation else np.inf


def _is_constant(column: Array) -> bool:
    return len(set(_known(column).tolist())) <= 1


def _beside_the_commonest(column: Array) -> int:
    return sum(count for _, count in Counter(_known(column).tolist()).most_common()[1:])


def _known(column: Array) -> Array:
    return column[column != "" if column.dtype == object else np.isfinite(column)]
