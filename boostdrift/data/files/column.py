"""One column of a source: its gaps, its kind and its values, decided by all of its cells."""

import re
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from statistics import mode
from unicodedata import normalize

import numpy as np

from boostdrift.data.files import dates, numbers
from boostdrift.data.files.cells import STORED_POINT, Cells, Words, without_zero_fraction
from boostdrift.data.files.source import Source
from boostdrift.data.table import Kind
from boostdrift.settings.names import tidy
from boostdrift.settings.tables import Mark
from boostdrift.support.archive import Array
from boostdrift.support.errors import UserError

# These are gaps among numbers and dates, but among words they can mean "no garage" or Namibia.
GAPS_OR_LEVELS = {"NA", "na", "None"}
# Those of them that `pandas.read_csv` turns into gaps.
GAPS_TO_PANDAS = {"NA", "None"}
# Case matters: `none` and `Na` are more often a label than a gap.
USUAL_GAPS = GAPS_OR_LEVELS | {
    "N/A", "n/a", "N.A.", "n.a.", "#N/A", "#NA", "<NA>", "NaN", "nan", "NAN", "-nan", "NaT", "NULL",
    "null", "Null", "\\N", "?", "-", "--", ".",
}  # fmt: skip
BOOLEANS = ("true", "false")
TRUTH = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0}
# These are too short to prove that a column is boolean: F may be a sex and N a direction.
SHORT_TRUTH = {"t": 1.0, "f": 0.0, "y": 1.0, "n": 0.0, "1": 1.0, "0": 0.0}
# Up to this share of other values, or this many different ones, leave a column's kind as it is.
STRAY_SHARE, STRAY_SPELLINGS = 0.1, 3
# Up to this many different amounts, such as 36 months and 60 months, are categories.
FEW_LEVELS = 20
# XGBoost and scikit-learn's trees work in single precision.
LARGEST = float(np.finfo(np.float32).max)
AS_CATEGORY = "give the column the role `category` or `ignore` under `columns`"


class FileColumn:
    """Make all columns before asking for values, since one may settle another's decimal mark."""

    def __init__(self, source: Source, position: int, kind: Kind | None = None) -> None:
        self.source, self.position, self.name = source, position, source.names[position]
        # What the values show is added to these settings, so that `init` can write it down.
        self.spelling = source.spelling.for_column(self.name)
        self.gap_words: set[str] = set()
        mark = self._read_cells(as_text=kind in ("category", "date"))
        self.kind = kind or self._infer_kind()
        if self.kind == "number" and not mark and isinstance(self.cells, Words):
            shown = numbers.marks_shown(self.cells.texts)
            # In a column that mixes both marks, the message then points at one of the commas.
            mark = "." if "." in shown else next(iter(shown), None)
        if self.kind == "number" and mark:
            source.marks.add(mark)
            self.spelling = replace(self.spelling, decimal=mark)

    def _read_cells(self, as_text: bool) -> Mark | None:
        """Sets `cells`, with their gaps marked. Returns the decimal mark, if it is known by now."""
        missing, mark = self.spelling.missing, self.spelling.decimal
        gaps = {"", *(USUAL_GAPS if missing is None else (tidy(str(x)) for x in missing))}
        cells = self.source.cells(self.position, as_text)
        if isinstance(cells, str):
            plain = None if as_text else numbers.plain_numbers(cells, gaps, mark)
            cells, mark = plain or (Words.of(cells.split("\n")), mark)
        if self.source.kept is not None:
            cells = cells[self.source.kept]
        if isinstance(cells, Words):
            self._with_gap_words = cells.respelt(tidy)
            texts = self._with_gap_words.texts
            self.gap_words = {x for x in texts if x in gaps or without_zero_fraction(x) in gaps}
            self.cells: Cells = self._with_gap_words.without(self.gap_words)
        else:
            self.cells = self._without_gap_numbers(cells)
        return mark

    @property
    def words(self) -> Words:
        return self.cells if isinstance(self.cells, Words) else Words.of_numbers(self.cells)

    def values(self, advice: str = AS_CATEGORY) -> Array:
        """Floats, for any kind but a category. `advice` ends the message about a bad value."""
        refuse, values = partial(self.refuse, end=f", or {advice}."), self.cells
        if self.kind == "date":
            days, shown = dates.parse_dates(self.words.texts, self.spelling, refuse)
            self.spelling = replace(self.spelling, date_format=shown or self.spelling.date_format)
            return self.words.spread(days)
        if self.kind == "boolean":
            words, known = self.words, TRUTH | SHORT_TRUTH
            truth = {x: known.get(without_zero_fraction(x).casefold()) for x in words.texts}
            refuse((x for x in truth if truth[x] is None), "is neither true nor false. Correct it")
            return words.spread(truth.values())
        if isinstance(values, Words):
            texts, mark = values.texts, self.spelling.decimal
            if not mark and any("." in text or "," in text for text in texts):
                mark = numbers.mark_of_table(texts, self.source.marks, self.spelling.separator)
                self.spelling = replace(self.spelling, decimal=mark)
            values = self._without_gap_numbers(
                values.spread(numbers.parse_numbers(texts, mark, refuse))
            )
        if (huge := np.abs(values) > LARGEST).any():
            value = values[row := int(huge.argmax())]
            cause = "is infinite" if np.isinf(value) else "is too large for the libraries"
            raise self.error(row, f"{value} {cause}. Correct it or list it under `missing`.")
        return values

    def levels(self, kept: set[str] | None = None) -> Words:
        """The column as categories. `kept` names the words for a gap that are levels here."""
        gaps = self.gap_words - (self._gaps_as_levels() if kept is None else kept)
        return sorted_levels(self._with_gap_words.without(gaps), self.spelling.decimal)

    def error(self, row: int, message: str) -> UserError:
        return self.source.error(row, message, self.name)

    def refuse(self, texts: Iterable[str], message: str, end: str = "") -> None:
        """Stops at the first row that holds one of `texts`, if there are any."""
        if wanted := set(texts):
            words = self.words
            row = int(words.spread([text in wanted for text in words.texts], 0).argmax())
            text = words.texts[words.codes[row]][:60].replace(STORED_POINT, ".")
            raise self.error(row, f"{text!r} {message}{end}")

    def _gaps_as_levels(self) -> set[str]:
        """Which of NA, na and None are levels here, because the column holds other words."""
        found = GAPS_OR_LEVELS & self.gap_words if self.spelling.missing is None else set()
        is_value = (numbers.looks_numeric(x) or x.lower() in BOOLEANS for x in self.words.texts)
        return set() if not found or all(is_value) else found

    def _without_gap_numbers(self, values: Array) -> Array:
        """A number under `missing` is a gap however it is written, so -999 covers -999.00."""
        gaps = self.spelling.missing or []
        codes = [numbers.to_number(str(x), "," if "," in str(x) else ".") for x in gaps]
        return np.where(np.isin(values, np.array(codes, float)), np.nan, values) if gaps else values

    def _infer_kind(self) -> Kind:
        """A column of numbers with a stray word is still one of numbers, so reading it fails."""
        if not isinstance(words := self.cells, Words):
            return "number"
        if all(text.casefold() in TRUTH for text in words.texts):
            return "category" if self._gaps_as_levels() else "boolean"
        if _prevails(words, [bool(dates.looks_like_date(text)) for text in words.texts]):
            return "date"
        numeric = list(map(numbers.looks_numeric, words.texts))
        if _prevails(words, numeric):
            # Postcodes and the like are categories: a quantity is not written 007.
            padded = any(re.fullmatch(r"0\d+", text) for text in words.texts)
            codes = padded and all(without_zero_fraction(text).isalnum() for text in words.texts)
            return "category" if codes else "number"
        # Many values that are mostly fractions, or that share a unit, are a quantity.
        if len(words.texts) <= FEW_LEVELS:
            return "category"
        if 2 * sum(map(bool, map(numbers.holds_a_fraction, words.texts))) > len(words.texts):
            return "number"
        units = list(map(numbers.word_unit, words.texts))
        unit = mode([x for x in units if x] or [""])
        fits = [x == unit or plain for x, plain in zip(units, numeric, strict=True)]
        return "number" if _prevails(words, fits) else "category"


def sorted_levels(words: Words, mark: str | None = None) -> Words:
    """Sorted, numbers first and by value, so that the order of the rows does not matter."""
    commas = mark == "," or (not mark and numbers.marks_shown(words.texts) == {","})

    def spell(text: str) -> str:
        if commas and re.fullmatch(r"-?\d+,\d+", text):
            text = text.replace(",", ".")
        text = without_zero_fraction(text.replace(STORED_POINT, "."))
        return text.lower() if text.lower() in BOOLEANS else text

    def order(text: str) -> tuple[bool, float, str]:
        number = None if "," in text else numbers.to_number(text)
        return number is None, number or 0, text

    words = words.respelt(spell)
    code_of = {text: code for code, text in enumerate(sorted(words.texts, key=order))}
    return Words(list(code_of), words.spread(map(code_of.__getitem__, words.texts), -1))


def near_twins(words: Words) -> dict[str, str]:
    """For each text that is a commoner one but for its case, width or last dot, that one."""
    commonest: dict[str, str] = {}
    texts = [words.texts[x] for x in np.argsort(-words.counts, kind="stable")]
    usual = (commonest.setdefault(normalize("NFKC", x).casefold().rstrip("."), x) for x in texts)
    return {text: other for text, other in zip(texts, usual, strict=True) if text != other}


def _prevails(words: Words, fits: list[bool]) -> bool:
    """Whether the texts that do not fit are strays: rare, or a few spellings among many values."""
    share = 1 - np.average(fits, weights=words.counts)
    return bool(share <= STRAY_SHARE) or fits.count(False) <= min(STRAY_SPELLINGS, sum(fits) - 1)
