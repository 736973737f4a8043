"""Whether two printed lines say the same, apart from what changes with every run or release."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property

from boostdrift.commands.output.reprs import with_plain_types

NUMBER = r"[-+]?(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?"
UNIT = r"(?:[nuµm]?s|secs?|seconds?|m|mins?|minutes?|h|hours?)\b"
CLOCK = r"(?:(\d{4})[-/](\d\d)[-/](\d\d)[ T])?(\d\d?):(\d\d):(\d\d(?:[.,]\d{3,9}(?![\d.]))?)"
# A dash before a UUID belongs to it, since the start of some reads as a negative number.
TOKEN = re.compile(
    rf"{CLOCK}|-?\b[0-9a-f]{{8}}(?:-[0-9a-f]{{4}}){{3}}-[0-9a-f]{{12}}|\d++(?:\.\d++){{2,}}"
    rf"|{NUMBER}(?:(?!\w)|(?={UNIT}))|\w+|\S"
)
IS_NUMBER, IS_UNIT, IS_CLOCK = (re.compile(x).fullmatch for x in (NUMBER, UNIT, CLOCK))
ADDRESS = re.compile(r"(?<= at )0x[0-9a-f]+")
LOG_TIME = re.compile(
    rf"^(\[(?:[A-Z] )?{CLOCK}\]|{CLOCK}(?=\W+(?:\S+\W+)?(?:INFO|DEBUG|WARN|ERR)))"
)
# CatBoost prints "total: 59s" and then "total: 1m 2s".
MINUTES = re.compile(r"(?:(?<=total: )|(?<=remaining: ))(?:\d+[hm] )+(?=\d)")
COMMIT = re.compile(r"\b[0-9a-f]{7,64}\b")
# A name that stands for the program's own running time, whether or not a unit follows.
RUNNING_TIME = re.compile(
    r"\b(elapsed|took|runtime)\b|^seconds$|^(time|duration) (s|seconds|taken)$"
    r"|\b(fit|fitting|train|training|run|running|total|wall|cpu|execution|inference|predict|score)"
    r" (time|seconds|duration)( s| seconds)?$"
)
BEFORE_A_DURATION = re.compile(r"^$|\b(in|after|total|remaining|eta|done|finished|time|duration)$")
# A model may predict a time, and its error then has the unit of a duration.
SCORE = re.compile(r"\b(r?mse|mae|error|loss|predicted|forecast|mean|median|average|travel)\b")
QUARTER_HOUR, DAY = 900, 86400
# Floats of 32 bits hold about seven digits.
NOISE, NOISE_DECIMALS = 1e-6, 6


@dataclass(frozen=True)
class Words:
    """What each side may print about itself: versions, paths, commits, and package names."""

    old: Sequence[str]
    new: Sequence[str]

    def tokens(self, line: str) -> list[str]:
        line = MINUTES.sub("", line)
        line = LOG_TIME.sub("", ADDRESS.sub("", with_plain_types(line)))
        if self._commits:
            line = COMMIT.sub(self._without_commit, line)
        if self._unmistakable:
            line = self._unmistakable.sub("_", line)
        return [match[0] for match in TOKEN.finditer(line)]

    def same(self, old: Sequence[str], new: Sequence[str], at: int) -> bool:
        """Whether the tokens at one place in two lines are as good as equal."""
        if old[at] == new[at]:
            return True
        if IS_NUMBER(old[at]) and IS_NUMBER(new[at]):
            return (
                is_rounding(old[at], new[at])
                or self._are_versions(old, new, at)
                or (_is_duration(old, at) and _is_duration(new, at))
            )
        if IS_UNIT(old[at]) and IS_UNIT(new[at]):
            return at > 0 and _is_duration(old, at - 1)
        return _are_clock_readings(old[at], new[at])

    @cached_property
    def _commits(self) -> list[str]:
        return [x for x in (*self.old, *self.new) if COMMIT.fullmatch(x) and not x.isdigit()]

    @cached_property
    def _unmistakable(self) -> re.Pattern[str] | None:
        """The paths, and the versions that cannot be read as a number."""
        words = sorted({*self.old, *self.new}, key=len, reverse=True)
        words = [x for x in words if "/" in x or (x[:1].isdigit() and not IS_NUMBER(x))]
        choice = "|".join(map(re.escape, words))
        return re.compile(rf"(?<![\d.])(?:{choice})(?!\.?\d)") if words else None

    def _without_commit(self, match: re.Match[str]) -> str:
        return "_" if any(commit.startswith(match[0]) for commit in self._commits) else match[0]

    def _are_versions(self, old: Sequence[str], new: Sequence[str], at: int) -> bool:
        """A version such as 1.5 may as well be a score, so its name must say what it is."""
        if old[at].lstrip("-") not in self.old or new[at].lstrip("-") not in self.new:
            return False
        name = _name(old, at).rpartition(" ")[2]
        return name in ("version", "python", "v") or (name in self.old and name in self.new)


def is_rounding(old: str, new: str) -> bool:
    """A change in the last of a few printed digits may be a real one, and so it counts."""
    decimals = max(len(text.partition(".")[2]) for text in (old, new))
    if decimals < NOISE_DECIMALS:
        return decimals > 0 and "." in old and "." in new and float(old) == float(new)
    return math.isclose(float(old), float(new), rel_tol=NOISE, abs_tol=1e-12)


def is_running_time(name: str) -> bool:
    return bool(RUNNING_TIME.search(" ".join(re.findall(r"[a-z]+", name.lower()))))


def _name(tokens: Sequence[str], at: int) -> str:
    """The words between a number and the number before it, in lower case."""
    start = at
    while start > max(0, at - 12) and not IS_NUMBER(tokens[start - 1]):
        start -= 1
    words = re.findall(r"[a-zµ]+", " ".join(tokens[start:at]).lower())
    return " ".join(words[1:] if start and words and IS_UNIT(words[0]) else words)


def _is_duration(tokens: Sequence[str], at: int) -> bool:
    name = _name(tokens, at)
    has_unit = at + 1 < len(tokens) and IS_UNIT(tokens[at + 1])
    if SCORE.search(name):
        return False
    return is_running_time(name) or bool(has_unit and BEFORE_A_DURATION.search(name))


def _are_clock_readings(old: str, new: str) -> bool:
    """A time in the data that is parsed differently moves by days, or by whole quarter hours."""
    first, second = _seconds(old), _seconds(new)
    if first is None or second is None:
        return False
    return abs(first - second) < DAY and abs(first - second) % QUARTER_HOUR != 0


def _seconds(token: str) -> float | None:
    if not (match := IS_CLOCK(token)):
        return None
    *day, hours, minutes, seconds = match.groups()
    try:
        days = date(*map(int, day)).toordinal() if day[0] else 0
    except ValueError:
        return None
    return days * DAY + int(hours) * 3600 + int(minutes) * 60 + float(seconds.replace(",", "."))
