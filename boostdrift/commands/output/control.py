"""How far a line of output may change, going by how far it changes in the controls.

A control is a run of the old side whose models are a little different, while their answers to the
team's code stay the same. What changes there depends on the inside of a model, as SHAP values do.

Lines are compared in *series*. A series is the rows of one table or log, or else the lines
with the same words. Each place in the lines of a series, such as a column, is measured by itself.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import cached_property

from boostdrift.commands.output.lines import IS_NUMBER, Words

# The new side may be this many times as far from the old side as the farthest control is.
ALLOWANCE = 3
# This many lines of one form make a table, if the controls change most of them.
TABLE_LINES = 10
Tokens = tuple[str, ...]
Series = dict[Tokens, list[Tokens]]


class Leeway:
    """The lines of one source in each run."""

    def __init__(
        self,
        old: list[str],
        new: list[str],
        again: list[str],
        controls: Sequence[list[str]],
        words: Words,
    ) -> None:
        self._words = words
        self._old, self._new, self._again = map(self._tokens, (old, new, again))
        self._controls = list(map(self._tokens, controls))

    def allows(self, change: tuple[str | None, str | None]) -> bool:
        """Whether the controls account for an old line becoming a new one. Either may be None."""
        lines = [tuple(self._words.tokens(line)) for line in change if line is not None]
        return self._too_far.isdisjoint(map(self._series_of, lines))

    def _tokens(self, lines: list[str]) -> list[Tokens]:
        return [tuple(self._words.tokens(line)) for line in lines]

    @cached_property
    def _tables(self) -> set[Tokens]:
        steady = set(self._old).intersection(*self._controls)
        counts = Counter(map(_form, self._old))
        changing = Counter(_form(line) for line in self._old if line not in steady)
        return {x for x, count in counts.items() if TABLE_LINES <= count <= 2 * changing[x]}

    def _series_of(self, line: Tokens) -> Tokens:
        form = _form(line)
        return form if form in self._tables else tuple("0" if IS_NUMBER(x) else x for x in line)

    def _grouped(self, lines: list[Tokens]) -> Series:
        series: Series = defaultdict(list)
        for line in lines:
            series[self._series_of(line)].append(line)
        return series

    @cached_property
    def _too_far(self) -> set[Tokens]:
        old, new, again = map(self._grouped, (self._old, self._new, self._again))
        controls = list(map(self._grouped, self._controls))
        too_far, dependent = set(), set()
        for name, lines in old.items():
            moves = [self._distances(lines, control.get(name, [])) for control in controls]
            farthest = [max(column) for column in zip(*moves, strict=True)]
            if any(farthest):
                dependent.add(name)
            if name not in new:
                continue
            by_chance = self._distances(lines, again.get(name, []))
            found = self._distances(lines, new[name])
            for distance, control, chance in zip(found, farthest, by_chance, strict=True):
                if not chance and distance > ALLOWANCE * control:
                    too_far.add(name)
        return too_far | self._misplaced(old, new, controls, dependent)

    def _misplaced(
        self, old: Series, new: Series, controls: list[Series], dependent: set[Tokens]
    ) -> set[Tokens]:
        """The series that come, go or change their place, as names in a ranking of columns do."""
        displaced = _displaced(old, new)
        by_control = [_displaced(old, control) for control in controls]
        loose = dependent.union(*by_control)
        # A line may go only if lines go in a control too, or if one of its form takes its place.
        gone = {name for name in old if name not in new}.difference(*by_control)
        come = Counter(_form(name) for name in new if name not in old)
        if Counter(map(_form, gone)) - come:
            return displaced
        loose_forms = set(map(_form, loose))
        # A ranking may differ in two places, although the controls only moved its values.
        if len(displaced) > ALLOWANCE * max(2, *map(len, by_control)):
            return displaced
        return {
            x for x in displaced if (x not in loose if x in old else _form(x) not in loose_forms)
        }

    def _distances(self, old: list[Tokens], other: list[Tokens]) -> list[float]:
        """How far the number of lines is apart, and then each place on average."""
        pairs = list(zip(old, other, strict=False))
        totals = [0.0] * len(old[0])
        for first, second in pairs:
            for place in range(len(totals)):
                if first[place] == second[place] or self._words.same(first, second, place):
                    continue
                are_numbers = IS_NUMBER(first[place]) and IS_NUMBER(second[place])
                totals[place] += (
                    abs(float(first[place]) - float(second[place])) if are_numbers else 1
                )
        return [abs(len(old) - len(other)), *(total / max(1, len(pairs)) for total in totals)]


def _form(line: Tokens) -> Tokens:
    """The line with only its punctuation, and a sign for each number and each word."""
    return tuple("0" if IS_NUMBER(x) else "a" if x[0].isalnum() else x for x in line)


def _displaced(old: Series, other: Series) -> set[Tokens]:
    before, after = list(old), list(other)
    blocks = SequenceMatcher(None, before, after, autojunk=False).get_matching_blocks()
    in_place = {name for start, _, size in blocks for name in before[start : start + size]}
    return {*before, *after} - in_place
