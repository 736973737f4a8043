"""Numbers as people write them."""

import re
from collections.abc import Iterable
from contextlib import suppress

import numpy as np
from pydantic_core import from_json

from boostdrift.data.files.cells import STORED_POINT, Refuse
from boostdrift.settings.tables import Mark
from boostdrift.support.archive import Array


def _pattern(mark: str, thousands: str) -> re.Pattern[str]:
    point = f"[{mark}{STORED_POINT}]"
    plain = rf"(?:\d+(?:{point}\d*)?|{point}\d+)(?:e[+-]?\d+)?"
    grouped = rf"[1-9]\d{{0,2}}(?:[{thousands} '\u2019]\d{{3}})+(?:{point}\d*)?"
    return re.compile(rf"[+\u2212-]?(?:{plain}|{grouped}|inf|infinity)", re.IGNORECASE)


_WITH_MARK: dict[Mark, re.Pattern[str]] = {".": _pattern(".", ","), ",": _pattern(",", ".")}
_PLAIN = {
    ".": str.maketrans(f"\u2212{STORED_POINT}", "-.", ", '\u2019"),
    ",": str.maketrans(f"\u2212{STORED_POINT},", "-..", ". '\u2019"),
}
# A number with a currency, a percent sign, or an accountant's brackets or trailing minus.
_SIGN = r"[-()%‰$¢-¥\u20a0-\u20bf]"
_DIGITS = r"\d[\d.,]*(?: \d{3}[\d.,]*)*"
_AMOUNT = re.compile(rf"(?=.*[^-\d., ]|.*-$)(?:{_SIGN} ?)*{_DIGITS}(?: ?{_SIGN})*")
_WORD_UNIT = re.compile(
    r"-?(?!0\d)\d+(?:[.,]\d+)* ?([^\W\d_][^\s\d]{0,4})|([A-Z]{3}) -?\d[\d,]*[.,]\d+"
)
# A fraction with a few other characters around it, such as <1.5 or 1.5K.
holds_a_fraction = re.compile(rf"\W{{0,2}}\d+[.,{STORED_POINT}]\d+\D{{0,4}}").fullmatch
_NOT_THOUSANDS = re.compile(r"\.(?:\d\d?\b|\d{4}|\d+[eE])|\b0\.\d|\d{4}\.\d")


def word_unit(text: str) -> str | None:
    """The kg of 72 kg, or the EUR of EUR 3.50."""
    found = _WORD_UNIT.fullmatch(text)
    return found and (found[1] or found[2])


def to_number(text: str, mark: Mark = ".") -> float | None:
    return float(text.translate(_PLAIN[mark])) if _WITH_MARK[mark].fullmatch(text) else None


def looks_numeric(text: str) -> bool:
    return any(pattern.fullmatch(text) for pattern in (*_WITH_MARK.values(), _AMOUNT))


def marks_shown(texts: Iterable[str]) -> set[Mark]:
    """The decimal marks that some text proves: 1,5 proves the comma, and 1,234 nothing."""
    marked = (text for text in texts if "." in text or "," in text)
    fits = ([mark for mark, form in _WITH_MARK.items() if form.fullmatch(x)] for x in marked)
    return {marks[0] for marks in fits if len(marks) == 1}


def plain_numbers(
    lines: str, gaps: set[str], given: Mark | None
) -> tuple[Array, Mark | None] | None:
    """A quick way through the usual column, which also gives its decimal mark if it has one.

    It declines whatever needs a closer look, such as 007, 1_000 or nothing but the likes of 1.234.
    """
    mark: Mark = given or ("," if "," in lines else ".")
    shown, dotted = mark if mark in lines else None, lines.replace(mark, ".")
    is_unsure = shown and not given and not _NOT_THOUSANDS.search(dotted)
    if is_unsure or (mark == "," and "." in lines):
        return None
    with suppress(ValueError, OverflowError):
        if dotted and not dotted.encode().translate(None, b"0123456789.eE+-\n"):
            return _bare_numbers(dotted), shown
    with suppress(ValueError):
        if "_" not in lines and not re.search(r"\n *0\d", "\n" + lines):
            cells = dotted.replace(STORED_POINT, ".").split("\n")
            nan_for = {gap.replace(mark, "."): "nan" for gap in gaps}
            return np.fromiter(map(float, map(nan_for.get, cells, cells)), float), shown
    return None


def _bare_numbers(lines: str) -> Array:
    """A JSON parser reads numbers three times as fast as `float` does."""
    listed = lines.replace("\n", ",")
    try:
        parsed = from_json(f"[{listed}]")
    except ValueError:
        # Neighbouring empty cells share a comma, so one pass fills only every second one.
        filled = f",{listed},".replace(",,", ",NaN,").replace(",,", ",NaN,")
        parsed = from_json(f"[{filled[1:-1]}]")
    return np.fromiter(parsed, float, len(parsed))


def mark_of_table(texts: list[str], shown: set[Mark], separator: str | None) -> Mark | None:
    """The decimal mark for a column such as 1.234 and 2.500, whose own values fit both.

    Other columns can mislead, since 1,2 may be a list. So the mark that they have `shown` counts
    only where the separator or the column's whole numbers point the same way.
    """
    written = "," if any("," in text for text in texts) else "."
    among_whole = not all(written in text for text in texts)
    if not shown:
        return "." if written == "." and not among_whole and separator != ";" else None
    mark, *others = shown
    if among_whole:
        agrees = mark != written or (mark, separator or ",") == (".", ",")
    else:
        agrees = mark == "." or separator == ";"
    return mark if agrees and not others else None


def parse_numbers(texts: list[str], mark: Mark | None, refuse: Refuse) -> list[float | None]:
    values = [to_number(text, mark or ".") for text in texts]
    unread = [text for text, value in zip(texts, values, strict=True) if value is None]
    amounts = [text for text in unread if _AMOUNT.fullmatch(text) or word_unit(text)]
    strays = (text for text in unread if not (looks_numeric(text) or word_unit(text)))
    refuse(strays, "is not a number. Correct it, list it under `missing`")
    refuse(amounts, "is a number with a unit or an accountant's sign. Write it as 12.5 or -12.5")
    marked = (text for text in texts if not mark and ("." in text or "," in text))
    refuse(marked, 'is ambiguous: its mark may group thousands. Set `decimal` to "." or ","')
    refuse(unread, f"is not a number with the decimal mark {mark!r}. Correct it, set `decimal`")
    return values
