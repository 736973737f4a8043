"""The splits on which a check fits both sides: rounds of five folds."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from boostdrift.data.holdouts import Holdout
from boostdrift.support.archive import Array
from boostdrift.support.errors import UserError

FOLDS = 5
# With fewer, a test set holds under ten groups or times, which cannot show how they differ.
FEWEST_UNITS = 10 * FOLDS
TIME_BLOCKS = 200
# The shares of the newest rows that the five splits of a round in time test.
NEWEST_SHARES = (0.2, 0.1, 0.3, 0.15, 0.25)
# Where test sets come round again, a split trains on this share of the rows that it could use.
TRAINING_SHARE = 0.8
# Models that set validation rows aside need two rows of a class.
TRAINING_ROWS_OF_A_CLASS = 2


@dataclass
class Layout:
    """How the rows that splits test hang together. `Folds` describes the fields."""

    units: Array
    recurring: bool = False
    fewest_splits: int = FOLDS

    @classmethod
    def joined(cls, parts: Sequence["Layout"], tables: Sequence[int]) -> "Layout":
        """Parts with the same number in `tables` test the same rows, and so share their units."""
        units = [part.units * len(parts) + table for part, table in zip(parts, tables, strict=True)]
        recurring = all(part.recurring for part in parts)
        return cls(np.concatenate(units), recurring, max(part.fewest_splits for part in parts))


class Folds(Layout):
    """Splits of `count` rows, with every class among the training rows of each.

    `strata`, `groups` and `times` give each row's class, group or query, and time. `declared`
    holds test rows on which both sides have been fitted already. They become the first fold if
    they are a fifth of the rows, and the rows have no groups or times.

    Attributes:
        starts_with_declared: Whether the first fold is `declared`.
        units: For each row, the number of its unit. Errors are independent between units.
        recurring: Whether there are so few groups or times that the verdict is about those alone.
            The same test sets then come round again, and each row is a unit.
        fewest_splits: No verdict should rest on fewer splits than this.
    """

    def __init__(
        self,
        count: int,
        *,
        strata: Array | None = None,
        groups: Array | None = None,
        times: Array | None = None,
        seed: int = 0,
        declared: Array | None = None,
    ) -> None:
        if count < 2:
            raise UserError(f"{count} row(s) cannot be split into training and test rows.")
        rows = np.arange(count)
        self._seed = seed
        is_a_fold = declared is not None and abs(len(declared) - count / FOLDS) < 1
        self.starts_with_declared = is_a_fold and groups is None and times is None
        self._declared = declared if self.starts_with_declared else None
        self._classes = np.zeros(count, np.intp) if strata is None else _codes(strata)
        self._groups = rows if groups is None else _codes(groups)
        self._times = None if times is None else _codes(times)
        self._rows_needed = TRAINING_ROWS_OF_A_CLASS if groups is None and strata is not None else 1
        self._class_sizes = np.bincount(self._classes)
        self._rounds = 0
        if self._times is None:
            self._rarest_class = self._rarest_class_of_groups()
            self._tests = self._next_round()
            units = self._groups
            self.recurring = groups is not None and bool(units.max() + 1 < FEWEST_UNITS)
        else:
            self._group_ends = _largest_in_group(self._times, self._groups)[self._groups]
            self._tests = self._newest_rows(self._times)
            sizes = np.bincount(self._times)
            units = ((sizes.cumsum() - sizes) * TIME_BLOCKS // count)[self._times]
            self.recurring = len(np.unique(units[self._tests[0]])) < FEWEST_UNITS / FOLDS
        if not self._tests:
            kind = "rows" if groups is None else "groups"
            raise UserError(f"there are too few {kind} to test on some and train on the others.")
        self._repeats = self.recurring or times is not None
        self.units = rows if self.recurring else units
        # Noise can be told from the differences between test sets once each has come twice.
        self.fewest_splits = max(FOLDS, len(self._tests) * (1 + self.recurring))

    def split(self, number: int) -> Holdout:
        """Both parts are in the order of the table."""
        while number >= len(self._tests) and not self._repeats:
            self._tests += self._next_round()
        held = self._tests[number % len(self._tests)]
        if self._times is None:
            kept = np.delete(np.arange(len(self._groups)), held)
        else:
            kept = np.flatnonzero(self._group_ends < self._times[held].min())
        return Holdout.of(self._thinned(kept, number) if self._repeats else kept, held)

    def _next_round(self) -> list[Array]:
        """Deals the groups out class by class, so that the folds have like shares of each."""
        rng = np.random.default_rng([self._seed, 0, self._rounds])
        self._rounds += 1
        order = rng.permutation(len(self._rarest_class))
        order = order[np.argsort(self._rarest_class[order], kind="stable")]
        fold_of_group, given = np.zeros(len(order), np.int8), 0
        if self._declared is not None and self._rounds == 1:
            order, given = order[~np.isin(order, self._declared)], 1
        fold_of_group[order] = given + np.arange(len(order)) % (FOLDS - given)
        fold_of_row = fold_of_group[self._groups]
        tests = [self._sparing_classes(np.flatnonzero(fold_of_row == n)) for n in range(FOLDS)]
        return [held.astype("<i4") for held in tests if len(held)]

    def _rarest_class_of_groups(self) -> Array:
        rarity = np.argsort(np.argsort(-self._class_sizes, kind="stable"))
        # NumPy sorts small integers in linear time.
        small = np.min_scalar_type(len(rarity))
        return _largest_in_group(rarity[self._classes], self._groups).astype(small)

    def _sparing_classes(self, held: Array) -> Array:
        """Gives a group back to training for each class that would be short of rows there."""
        left = self._class_sizes - self._count_classes(held)
        short = held[(left < self._rows_needed)[self._classes[held]]]
        spared = short[np.unique(self._classes[short], return_index=True)[1]]
        return np.asarray(held[~np.isin(self._groups[held], self._groups[spared])])

    def _newest_rows(self, times: Array) -> list[Array]:
        """The future cannot be reshuffled, so only the cut moves. Equal times stay together."""
        # No cut comes before each class has been seen.
        earliest = 1 - _largest_in_group(-self._group_ends, self._classes).min()
        if earliest > times.max():
            raise UserError(
                "the rows cannot be split by time: no cut leaves earlier rows of every class to "
                "train on and later rows to test on."
            )
        cuts = np.quantile(times, 1 - np.array(NEWEST_SHARES), method="higher")
        return [np.flatnonzero(times >= cut) for cut in dict.fromkeys(np.maximum(cuts, earliest))]

    def _thinned(self, kept: Array, number: int) -> Array:
        """Otherwise the same fits would recur, and their luck would count many times."""
        return kept[training_part(np.arange(len(kept)), self._classes[kept], number, self._seed)]

    def _count_classes(self, rows: Array) -> Array:
        return np.bincount(self._classes[rows], minlength=len(self._class_sizes))


class GivenFolds(Layout):
    """A command's own folds, each a line with -1 for training rows and 1 for test rows."""

    def __init__(self, lines: Array, strata: Array | None) -> None:
        # Noise can be told from the differences between test sets once each has come twice.
        super().__init__(np.arange(lines.shape[1]), True, max(FOLDS, 2 * len(lines)))
        self._lines, self._strata = lines, strata

    def split(self, number: int) -> Holdout:
        line = self._lines[number % len(self._lines)]
        kept = np.flatnonzero(line < 0)
        classes = None if self._strata is None else self._strata[kept]
        return Holdout.of(kept[training_part(kept, classes, number)], np.flatnonzero(line > 0))


def training_part(names: Array, classes: Array | None, number: int, seed: int = 0) -> Array:
    """The positions of a random share of the rows. Rows that have one name are drawn together."""
    draws = np.random.default_rng([seed, 1, number]).random(names.max() + 1)
    chosen = draws[names] < TRAINING_SHARE
    codes = np.zeros(len(names), int) if classes is None else classes
    is_short = np.bincount(codes[chosen], minlength=codes.max() + 1) < TRAINING_ROWS_OF_A_CLASS
    return np.flatnonzero(chosen | is_short[codes])


def _codes(values: Array) -> Array:
    """Numbers the different values from 0, in their order."""
    return np.unique(values, return_inverse=True)[1]


def _largest_in_group(values: Array, groups: Array) -> Array:
    largest = np.full(groups.max() + 1, values.min())
    np.maximum.at(largest, groups, values)
    return largest
