"""The declared split and its replicates, and the rows that a case takes from a split."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from math import ceil

import numpy as np

from boostdrift.data.holdouts import Holdout, hold_out, keys_of, make_folds
from boostdrift.data.table import EVERY_ROW, Table
from boostdrift.settings.datasets import Split
from boostdrift.support.archive import Array
from boostdrift.support.errors import UserError
from boostdrift.support.records import Record

SEED_STEP = 1_000_003
REDRAWS = 20
FEWEST_TEST_KEYS = 10
ROWS_OF_EACH_CLASS = 5


@dataclass(frozen=True)
class Draw(Record):
    """What a case asks of its data set's rows."""

    train_rows: int | None = None
    noise_columns: int = 0
    validation: bool = False
    folds: int = 0
    # The test rows of every replicate must hold two classes, as AUC needs.
    two_classes: bool = False


@dataclass(frozen=True)
class Sample(Record):
    """The rows of one fit.

    `validation` and `folds` hold positions within `train`, so they cannot name a test row.
    """

    train: Array
    test: Array
    validation: Holdout | None = None
    folds: list[Holdout] = field(default_factory=list)
    noise: Array | None = None

    def applied_to(self, table: Table) -> Table:
        return table if self.noise is None else table.with_noise(self.noise)


def replicate_seed(seed: int, replicate: int) -> int:
    return (seed + SEED_STEP * replicate) % 2**31


def split_rows(table: Table, rule: Split, replicate: int = 0) -> Holdout:
    """Replicate 0 is the declared split."""
    rows = np.arange(len(table), dtype="<i4")
    if rule.method == "none":
        return Holdout(rows, rows)
    seed, share = replicate_seed(rule.seed, replicate), rule.test
    rng = np.random.default_rng(seed)
    if replicate and rule.method == "time":
        # The future cannot be reshuffled, so the cut moves. The newest rows are always tested.
        share += rng.uniform(-0.5, 0.5) * min(share, 1 - share)
    if replicate and rule.method == "grouped":
        outer = _groups_in_turn(table, rule, replicate)
    else:
        outer = hold_out(table, rule, rows, share, seed)
    if replicate and (rule.method == "time" or _has_few_keys(table, rule)):
        # The same training rows would recur, and one fit's luck would count many times.
        outer = replace(outer, kept=outer.kept[rng.random(len(outer.kept)) >= rule.test])
    _require_classes(table, outer.kept, "training rows")
    if not replicate:
        _require_two_classes(table, outer.held)
    return outer


def draw_sample(
    table: Table, rule: Split, draw: Draw, replicate: int = 0, outer: Holdout | None = None
) -> Sample:
    """The rows of a replicate. `outer` is its split, where that has been made already."""

    def attempt(number: int) -> Sample:
        rows = outer or split_rows(table, rule, number)
        if draw.two_classes:
            _require_two_classes(table, rows.held)
        if not number and (draw.train_rows or 0) > (count := len(rows.kept)):
            raise UserError(f"`train_rows` is {draw.train_rows}, but there are only {count}.")
        return _draw(table, rule, draw, rows, number)

    return _redrawing(attempt, replicate) if replicate else attempt(0)


def sample_of(table: Table, rule: Split, draw: Draw, outer: Holdout, replicate: int) -> Sample:
    """The rows of a case within a check's fold or new table. `replicate` seeds the draws."""
    return _redrawing(partial(_draw, table, rule, draw, outer), replicate)


def few_rows(table: Table, rows: Array, count: int) -> Array:
    """About `count` of these rows, with every class among them."""
    labels, classes = table.target[rows], range(len(table.schema.classes or ()))
    each_class = [rows[labels == code][:ROWS_OF_EACH_CLASS] for code in classes]
    return np.unique(np.concatenate([rows[:count], *each_class]))


def _redrawing(attempt: Callable[[int], Sample], replicate: int) -> Sample:
    """An unlucky draw can leave a class out, although the declared split shows that some work."""
    for redraw in range(REDRAWS - 1):
        with suppress(UserError):
            return attempt(replicate + redraw * SEED_STEP)
    # No draw worked, so this raises the error of the first.
    return attempt(replicate)


def _draw(table: Table, rule: Split, draw: Draw, outer: Holdout, replicate: int) -> Sample:
    train = outer.kept
    if draw.train_rows:
        rng = np.random.default_rng(replicate_seed(rule.draw_seed, replicate))
        train = train[rng.permutation(len(train))[: draw.train_rows]]
        _require_classes(table, train, "drawn training rows")
    sample = Sample(train, outer.held)
    if draw.noise_columns:
        rng = np.random.default_rng(replicate_seed(rule.noise_seed, replicate))
        noise = np.zeros((len(table), draw.noise_columns))
        for rows in (outer.kept, outer.held):
            noise[rows] = rng.normal(size=(len(rows), draw.noise_columns))
        sample = replace(sample, noise=noise)
    if draw.validation:
        seed = replicate_seed(rule.validation_seed, replicate)
        validation = hold_out(table, rule, train, rule.validation, seed)
        _require_classes(table, train[validation.kept], "rows left after validation")
        sample = replace(sample, validation=validation)
    if draw.folds:
        folds = make_folds(table, rule, train, draw.folds)
        for fold in folds:
            _require_classes(table, train[fold.kept], "training rows of a search fold")
        sample = replace(sample, folds=folds)
    return sample


def _groups_in_turn(table: Table, rule: Split, replicate: int) -> Holdout:
    """Left to chance, five replicates would miss a third of the groups, and any loss in them."""
    keys = keys_of(table, EVERY_ROW)
    groups, declared = np.unique(keys), np.unique(keys[split_rows(table, rule).held])
    lap, turn = divmod(replicate, ceil(len(groups) / ceil(len(groups) * rule.test)))
    # A few groups keep their order, so that each test set recurs and can be set beside itself.
    if _has_few_keys(table, rule):
        lap = 0
    order = np.random.default_rng(replicate_seed(rule.seed, lap)).permutation(groups)
    if not lap:
        order = order[np.argsort(~np.isin(order, declared), kind="stable")]
    held = np.isin(keys, np.roll(order, -turn * len(declared))[: len(declared)])
    return Holdout.of(np.flatnonzero(~held), np.flatnonzero(held))


def _has_few_keys(table: Table, rule: Split) -> bool:
    """Whether a test set holds too few groups or times to show how they differ."""
    if rule.method not in ("grouped", "time"):
        return False
    return len(np.unique(keys_of(table, EVERY_ROW))) * rule.test < FEWEST_TEST_KEYS


def _require_classes(table: Table, rows: Array, part: str) -> None:
    if classes := table.schema.classes:
        counts = np.bincount(table.target[rows], minlength=len(classes))
        if not counts.all():
            raise UserError(
                f"the class {classes[counts.argmin()]!r} is too rare to split: the {part} would "
                "hold none of it. Merge it with another class or remove its rows."
            )


def _require_two_classes(table: Table, rows: Array) -> None:
    if table.schema.classes and len(np.unique(table.target[rows])) < 2:
        raise UserError("the test rows would hold one class alone. Raise `split.test`.")
