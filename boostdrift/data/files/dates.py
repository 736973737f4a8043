"""Dates, as days since 1970-01-01. A time without a zone counts as UTC."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from functools import cache

from boostdrift.data.files.cells import Refuse
from boostdrift.settings.tables import Spelling

_CLOCK = re.compile(r"(?:,? |T)(?=\d{1,2}(?::\d\d|\.\d\d\.\d\d$))")
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
looks_like_date = re.compile(
    r"(?:(?:1[5-9]|2\d|99)\d\d([-/.])\d\d?\1\d\d?|\d\d?([-/.])\d\d?\2(?:1[5-9]|2\d)\d\d"
    r"|\d\d?/\d\d?/\d\d|\d\d-\d\d-\d\d|(?!00)[0-3]\d\.(?:0[1-9]|1[0-2])\.\d\d"
    rf"|\d\d?[- /]{_MONTH}[- /,]+\d\d(?:\d\d)?|{_MONTH} \d\d?,? \d{{4}})(?:{_CLOCK.pattern}.*)?",
    re.IGNORECASE,
).fullmatch
# Formats are matched with every separator turned into a slash. A date fits only one of the certain
# ones, and may fit several of the rivals.
_CERTAIN = ("%Y/%m/%d", "%d/%b/%Y", "%d/%B/%Y", "%b/%d/%Y", "%B/%d/%Y", "%d/%b/%y", "%Y/%m")
_RIVALS: tuple[str, ...] = ("%d/%m/%Y", "%d/%m/%y", "%m/%d/%Y", "%m/%d/%y")
_CLOCKS = ("%H:%M", "%H:%M:%S", "%H:%M:%S.%f", "%I:%M%p", "%I:%M:%S%p", "%H:%M%z", "%H:%M:%S%z")
# This stands for a date whose year has two digits and may lie in either century.
_NO_CENTURY = datetime(2, 2, 2, tzinfo=UTC)
_Moments = dict[str, datetime | None]


def written_as(texts: list[str], date_format: str) -> bool:
    """Whether most texts fit the format at its full width: `strptime` alone is too forgiving."""
    width, sample = len(datetime(2000, 1, 1).strftime(date_format)), texts[:100]
    return 2 * sum(len(x) == width and bool(_fit(x, [date_format])) for x in sample) > len(sample)


def parse_dates(texts: list[str], spelling: Spelling, refuse: Refuse) -> tuple[list[float], str]:
    """The days, and the format if the values had to show whether the day or the month is first."""
    given, latest, shown = spelling.date_format or "", spelling.latest_year, ""
    swapped = "%Y/%d" in _slashed(given)  # Such a date would be misread as ISO's form.
    read = {text: None if swapped else _iso(text) for text in texts}
    # The time of day is read apart, so that a million timestamps are a few thousand days.
    parts = {text: _CLOCK.split(text, 1) for text in read if not read[text]}
    own = _slashed(re.split(r"[ T]%[HI][:.]", given)[0])
    forms = (own, *_CERTAIN) if "%y" in own.lower() else _CERTAIN
    days = {x: _fit(_slashed(x), forms, latest) for x in {day for day, *_ in parts.values()}}
    if not given and (rest := sorted(day for day in days if not days[day])):
        (best, found), (second, other) = _likeliest_orders(rest, latest)
        days |= found
        if all(other.values()):
            unsure = {day for day in rest if other[day] != found[day]}
            advice = f"the order of its parts is not shown. Set `date_format` to {best} or {second}"
            refuse((text for text in parts if parts[text][0] in unsure), f"is ambiguous: {advice}")
        else:
            shown = best.replace("/", (re.findall(r"[-.]", rest[0]) or ["/"])[0])
    clock_of = cache(_clock)
    for text, (day, *clock) in parts.items():
        start, time = days[day], clock_of(clock[0]) if clock else timedelta()
        read[text] = start + time if start and time is not None else _fit(text, [given], latest)
    refuse(
        (text for text in read if not read[text]),
        "is not a date in the form of the others, or in a known form. Correct it, set "
        "`date_format` (such as %d/%m/%Y)",
    )
    refuse(
        (text for text, moment in read.items() if moment and moment.year == _NO_CENTURY.year),
        "has a year of two digits, whose century cannot be told. Set `latest_year` to the last "
        "year that the dates can reach, set `date_format` if the year comes first",
    )
    return [moment.timestamp() / 86_400 for moment in read.values() if moment], shown


def _likeliest_orders(days: list[str], latest: int | None) -> list[tuple[str, _Moments]]:
    """The two formats that fit the most days, each with what it makes of them."""
    # Nobody who writes dots puts the month first, and with dashes the year may be first.
    rivals = _RIVALS[:2] if all("." in day for day in days) else _RIVALS
    rivals += ("%y/%m/%d",) if "-" in days[0] else ()
    fits = [(form, {x: _fit(_slashed(x), [form], latest) for x in days}) for form in rivals]
    return sorted(fits, key=lambda pair: list(pair[1].values()).count(None))[:2]


def _iso(text: str) -> datetime | None:
    with suppress(ValueError):
        return _zoned(datetime.fromisoformat(text)) if text[4:5] == "-" else None
    return None


def _clock(text: str) -> timedelta | None:
    found = _fit(text.replace(" ", "").removesuffix("UTC"), (*_CLOCKS, "%H.%M.%S"))
    return found - datetime(1900, 1, 1, tzinfo=UTC) if found else None


def _fit(text: str, formats: Iterable[str], latest: int | None = None) -> datetime | None:
    for form in formats:
        with suppress(ValueError, re.error):
            moment = _zoned(datetime.strptime(text, form))
            if "%y" in form and latest:
                return moment.replace(year=latest - (latest - moment.year) % 100)
            # Python takes 55 for 2055, but a year far ahead is as likely to be a birthday.
            return _NO_CENTURY if "%y" in form and moment.year > date.today().year + 1 else moment
    return None


def _zoned(moment: datetime) -> datetime:
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _slashed(text: str) -> str:
    return re.sub(r"[-/., ]+", "/", text)
