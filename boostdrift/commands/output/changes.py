"""How the output of a command differs between two runs."""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import filterfalse, islice, zip_longest

from boostdrift.commands.findings import (
    MISSING_FILE,
    MOST_CHANGES,
    PRINTED,
    MetricChange,
    OutputChange,
)
from boostdrift.commands.output.control import Leeway
from boostdrift.commands.output.lines import NUMBER, Words, is_running_time
from boostdrift.commands.output.metric_files import named_numbers
from boostdrift.commands.output.reading import LOGGED, Output
from boostdrift.commands.output.reprs import with_plain_arrays, without_model_settings
from boostdrift.commands.process.running import COLOURS

# Lines that a library prints about its own work.
LIBRARY_LINE = re.compile(
    r"\[LightGBM\] \[|You can set `force_|And if memory is not enough|\[Parallel\(n_jobs"
    r"|\[CV[ \d/;]*\] (START|END) |\[[\d:]+\] (WARNING|INFO|DEBUG): |\S+:\d+: \w*Warning: "
    r"|.{0,30} (INFO|WARNING) (mlflow|alembic)|memory usage: [\d.]+\+? (bytes|[KMGT]B)$"
    r"|.*(\d%\|.*\||\d ?(it/s|s/it|cell/s|s/cell)\b|━━)"
)
# Python prints a warning's place, class and text, and below them the line of code, indented by two.
WARNING = re.compile(
    r"^.{1,300}?\.py:\d+: (?:\w*Warning|ChainedAssignmentError): (?:.*\n){1,30}?  \S.*",
    re.MULTILINE,
)
MOST_ALIGNED, LONGEST_LINE = 400, 300
Pair = tuple[int | None, int | None]


def output_changes(
    old: Output,
    new: Output,
    again: Output | None,
    words: Words,
    model_classes: Collection[str] = (),
    controls: Sequence[Output] = (),
) -> list[OutputChange]:
    """The first lines of each source that differ by more than two runs of the old side do.

    What changes in the `controls` may change by a like amount.
    """
    changes = list(_changed_digests(old, new, again or old))
    outputs = old, new, again or old, *controls
    named = by_lasting_name(*(output.texts for output in outputs))
    for name, source in (named[0] | named[1] | named[0]).items():
        texts = [x.texts.get(own.get(name, "")) for x, own in zip(outputs, named, strict=True)]
        if texts[0] == texts[1] or (texts[0] is None) != (texts[2] is None):
            continue
        if texts[1] is None:
            changes.append(OutputChange(source, MISSING_FILE, None))
            continue
        plain = with_plain_arrays([without_model_settings(x or "", model_classes) for x in texts])
        lines = [old.ignored.kept_lines(result_lines(source, text)) for text in plain]
        found = _changed_lines(lines[0], lines[1], lines[2], words, _is_log(source))
        if controls:
            found = filterfalse(
                Leeway(lines[0], lines[1], lines[2], lines[3:], words).allows, found
            )
        for pair in islice(found, MOST_CHANGES):
            changes.append(OutputChange(PRINTED if source == LOGGED else source, *_excerpts(*pair)))
    return changes


def _changed_digests(old: Output, new: Output, again: Output) -> Iterator[OutputChange]:
    """Files that cannot be read. One that differs in every run can only be missed."""
    outputs = old, new, again
    named = by_lasting_name(*(output.digests for output in outputs))
    for name, source in named[0].items():
        digests = [x.digests.get(own.get(name, "")) for x, own in zip(outputs, named, strict=True)]
        if digests[1] is None and digests[2] is not None:
            yield OutputChange(source, MISSING_FILE, None)
        elif digests[0] == digests[2] != digests[1]:
            yield OutputChange(source, *(f"[its digest is x{digest}]" for digest in digests[:2]))


def not_compared(old: Output, new: Output, again: Output | None) -> list[str]:
    """The written files that no comparison covers."""
    unsteady = [x for x in old.digests if again and again.digests.get(x) != old.digests[x]]
    only_new = new.digests.keys() - old.digests.keys()
    return sorted({*old.skipped, *new.skipped, *unsteady, *only_new})


def metric_changes(old: Output, new: Output) -> list[MetricChange]:
    changes = []
    for file in sorted((old.texts.keys() & new.texts.keys()) - {PRINTED, LOGGED}):
        if old.texts[file] == new.texts[file]:
            continue
        before, after = (named_numbers(file, side.texts[file]) for side in (old, new))
        for name in before | after:
            first, second = (_finite(numbers.get(name)) for numbers in (before, after))
            close = None not in (first, second) and math.isclose(before[name], after[name])
            if first != second and not close and not is_running_time(name.rpartition(".")[2]):
                changes.append(MetricChange(file, name, first, second))
    return changes


def _finite(number: float | None) -> float | None:
    return number if number is not None and math.isfinite(number) else None


def by_lasting_name(*outputs: Collection[str]) -> list[dict[str, str]]:
    """Each output's sources, under names that hold no time or id of a run."""
    common = set.intersection(*map(set, outputs))
    named = []
    for output in outputs:
        seen: Counter[str] = Counter()
        sources = {}
        for source in sorted(output, key=lambda x: (x not in (PRINTED, LOGGED), x)):
            name = source if source in common else without_ids(source)
            seen[name] += 1
            sources[f"{name} {seen[name]}"] = source
        named.append(sources)
    return named


def without_ids(path: str) -> str:
    return re.sub(r"[0-9a-f-]{6,}|\d+", "#", path)


def _is_log(source: str) -> bool:
    return source == LOGGED or source.endswith(".log")


def result_lines(source: str, text: str) -> list[str]:
    """The lines without those that a library prints about its own work."""
    text = COLOURS.sub("", text)
    text = WARNING.sub("", text) if _is_log(source) else text
    # A carriage return lets a progress line overwrite itself.
    lines = (x.rstrip().rpartition("\r")[2] for x in text.split("\n"))
    return [line for line in lines if line and not LIBRARY_LINE.match(line)]


def _changed_lines(
    old: list[str], new: list[str], again: list[str], words: Words, is_log: bool
) -> Iterator[tuple[str | None, str | None]]:
    if old != again and _is_reordered(old, again):
        old, new, again = sorted(old), sorted(new), sorted(again)
    repeats = list(_align(old, again, is_log))
    repeat_of = {i: again[j] for i, j in repeats if i is not None and j is not None}
    # Lines that only one run of the old side has may come and go on the new side too.
    fleeting = {_shape(old[i]) for i, j in repeats if i is not None and j is None}
    fleeting |= {_shape(again[j]) for i, j in repeats if i is None and j is not None}
    for i, j in _align(old, new, is_log):
        before, after = None if i is None else old[i], None if j is None else new[j]
        if i is None or before is None or after is None:
            # A line that is new in a log is most often a library's warning.
            if not is_log and _shape(before or after or "") not in fleeting:
                yield before, after
        elif before != after and _differ(before, after, repeat_of.get(i, before), words):
            yield before, after


def _is_reordered(old: list[str], again: list[str]) -> bool:
    """Jobs that run in parallel print in any order."""
    if len(old) != len(again):
        return False
    shapes, repeated = list(map(_shape, old)), list(map(_shape, again))
    return sorted(old) == sorted(again) or (
        shapes != repeated and sorted(shapes) == sorted(repeated)
    )


def _shape(line: str) -> str:
    return re.sub(rf"{NUMBER}|\s+", "", line)


def _align(old: list[str], new: list[str], is_log: bool) -> Iterator[Pair]:
    """The positions of lines that belong together. None where a line has no counterpart."""
    if old == new or (len(old) == len(new) and not is_log):
        yield from ((i, i) for i in range(len(old)))
        return
    before, after = list(map(_shape, old)), list(map(_shape, new))
    i = j = 0
    while i < len(old) or j < len(new):
        if i < len(old) and j < len(new) and before[i] == after[j]:
            yield i, j
            i, j = i + 1, j + 1
            continue
        skip_old, skip_new = _next_match(before[i : i + MOST_ALIGNED], after[j : j + MOST_ALIGNED])
        olds, news = range(i, i + skip_old), range(j, j + skip_new)
        yield from _alike(olds, news, before, after) if is_log else zip_longest(olds, news)
        i, j = i + skip_old, j + skip_new


def _next_match(old: list[str], new: list[str]) -> tuple[int, int]:
    """How many lines to pass on each side to reach the nearest two of the same shape."""
    first = {shape: j for j, shape in reversed(list(enumerate(new)))}
    matches = [(i, first[shape]) for i, shape in enumerate(old) if shape in first]
    return min(matches, key=sum, default=(len(old), len(new)))


def _alike(olds: range, news: range, before: list[str], after: list[str]) -> Iterator[Pair]:
    """Logged lines belong together if they differ only in their last words."""
    by_start: dict[str, list[int]] = {}
    for j in news:
        by_start.setdefault(after[j][:8], []).append(j)
    for i in olds:
        candidates = by_start.get(before[i][:8], [])
        for j in candidates[:20]:
            if SequenceMatcher(None, before[i][:200], after[j][:200]).quick_ratio() > 0.6:
                candidates.remove(j)
                yield i, j
                break


def _differ(old: str, new: str, again: str, words: Words) -> bool:
    before, after = words.tokens(old), words.tokens(new)
    repeated = before if again == old else words.tokens(again)
    if len(before) == len(after) == len(repeated):
        steady = (at for at, token in enumerate(before) if token == repeated[at])
        return not all(words.same(before, after, at) for at in steady)
    if before == repeated:
        return True
    # The part that varies has no fixed length, so only what stands around it can be compared.
    start = _shared_start(before, repeated)
    end = _shared_start(before[start:][::-1], repeated[start:][::-1])
    if len(after) < start + end:
        return True
    before, after = (x[:start] + x[len(x) - end :] for x in (before, after))
    return not all(words.same(before, after, at) for at in range(start + end))


def _shared_start(first: Sequence[str], second: Sequence[str]) -> int:
    unequal = (at for at, (x, y) in enumerate(zip(first, second, strict=False)) if x != y)
    return next(unequal, min(len(first), len(second)))


def _excerpts(old: str | None, new: str | None) -> tuple[str | None, str | None]:
    """Long lines are cut to the part in which they begin to differ."""
    start = 0
    if old and new and max(len(old), len(new)) > LONGEST_LINE:
        start = max(0, _shared_start(old, new) - LONGEST_LINE // 3)
    return old and old[start : start + LONGEST_LINE], new and new[start : start + LONGEST_LINE]
