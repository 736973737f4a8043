"""A user's file as a table to train on."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from boostdrift.data.files import targets, totals
from boostdrift.data.files.cells import Words
from boostdrift.data.files.column import GAPS_TO_PANDAS, FileColumn, near_twins
from boostdrift.data.files.grid import Grid
from boostdrift.data.files.numbers import looks_numeric
from boostdrift.data.files.opening import open_file
from boostdrift.data.files.source import Source
from boostdrift.data.table import Column, Schema, Table
from boostdrift.settings.tables import Spelling, UserTable
from boostdrift.support.archive import Array
from boostdrift.support.errors import UserError
from boostdrift.support.lists import some
from boostdrift.support.progress import say

FEWEST_ROWS = 20


def read_table(settings: UserTable, root: Path = Path()) -> Table:
    return inspect_table(settings, root)[0]


def read_levels(settings: UserTable, name: str, root: Path) -> tuple[list[str], Array]:
    """Any column's labels, and the position among them of each row that `read_table` gives."""
    source = _open(settings, root)
    levels = FileColumn(source, source.find(name, "for segments"), "category").levels()
    return levels.texts, levels.codes


def inspect_table(settings: UserTable, root: Path = Path()) -> tuple[Table, dict[str, Spelling]]:
    """The table, and for each column the settings by which it was read, given or inferred."""
    source = _open(settings, root)
    jobs = _special_columns(source, settings)
    roles = {source.find(name, "under `columns`"): role for name, role in settings.columns.items()}
    # A time may be a feature as well as the order of the rows.
    apart = {position for job, position in jobs.items() if job != "time"}
    features = [
        FileColumn(source, position, role)
        for position in range(len(source.names))
        if position not in apart and (role := roles.get(position)) != "ignore"
    ]
    target = _target(source, settings)
    weight = FileColumn(source, jobs["weight"], "number") if "weight" in jobs else None
    key = FileColumn(source, jobs["group"], "category") if "group" in jobs else None
    if "time" in jobs:
        key = targets.time_column(source, jobs["time"], roles.get(jobs["time"]))

    columns, arrays = _read_features(source, features, set(roles))
    if isinstance(source, Grid):
        numbers = [x for column, x in zip(columns, arrays, strict=True) if column.kind == "number"]
        totals.refuse_sums(source, [*numbers, targets.target_cells(target, settings.task)[0]])
    values, classes = targets.read_target(target, settings.task)
    schema = Schema(columns, target.name, classes, ranking=settings.task == "ranking")
    weights = targets.read_weights(weight) if weight else None
    table = Table.of(schema, arrays, values, weights, targets.read_keys(key) if key else None)
    return table, {x.name: x.spelling for x in (*features, target, weight, key) if x}


def _open(settings: UserTable, root: Path) -> Source:
    named = (settings.target, settings.weight, settings.split.column, *settings.columns)
    expected = [name for name in named if name is not None]
    source = open_file(root / settings.file, settings.file, settings.as_spelling(), expected)
    if settings.sheet not in (None, source.spelling.sheet):
        raise UserError(f"{source.label} has no sheet {settings.sheet!r}. Leave `sheet` out.")
    for name in (*source.names, *settings.per_column):
        source.find(name, "under `per_column`")
    if isinstance(source, Grid):
        totals.refuse_labelled_totals(source)
    rows = len(source.lines)
    if settings.drop_missing_target:
        values, _ = targets.target_cells(_target(source, settings), settings.task)
        source.kept = np.flatnonzero(~np.isnan(values))
        say(f"notice: {source.label}: left out {rows - len(source.kept):,} row(s) without a target")
        rows = len(source.kept)
    if rows < FEWEST_ROWS:
        raise UserError(
            f"{source.label} has too few rows to split: {rows} of {FEWEST_ROWS} needed."
        )
    return source


def _target(source: Source, settings: UserTable) -> FileColumn:
    position = source.find(settings.target, "the target")
    return FileColumn(source, position, "number" if settings.task in targets.QUANTITIES else None)


def _special_columns(source: Source, settings: UserTable) -> dict[str, int]:
    key = "time" if settings.split.method == "time" else "group"
    named = {"target": settings.target, "weight": settings.weight, key: settings.split.column}
    jobs = {job: source.find(name, f"the {job}") for job, name in named.items() if name is not None}
    for job, position in jobs.items():
        if (other := next(x for x in jobs if jobs[x] == position)) != job:
            name = source.names[position]
            raise UserError(f"{source.label}: {name!r} cannot be both the {other} and the {job}.")
    return jobs


def _read_features(
    source: Source, features: list[FileColumn], listed: set[int]
) -> tuple[list[Column], list[Array]]:
    columns, arrays, notices = [], [], defaultdict(list)
    mostly_listed = 2 * sum(x.position in listed for x in features) > len(features)
    for column in features:
        is_listed = column.position in listed
        levels = column.levels() if column.kind == "category" else None
        values = levels.codes if levels else column.values()
        gaps = values < 0 if levels else np.isnan(values)
        if gaps.all():
            notices["left out for having no values"].append(repr(column.name))
            continue
        if mostly_listed and not is_listed:
            notices["used as features, though not listed under `columns`"].append(repr(column.name))
        if levels:
            for what, item in _doubts_about_levels(column, levels, is_listed):
                notices[what].append(item)
            has_both = bool(gaps.any() and GAPS_TO_PANDAS.intersection(levels.texts))
            columns.append(Column(column.name, column.kind, levels.texts, has_both))
        else:
            columns.append(Column(column.name, column.kind))
        arrays.append(values)
    for what, items in notices.items():
        say(f"notice: {source.label}: {what}: {some(items, separator='; ')}")
    if not columns:
        raise UserError(f"{source.label} has no column left to predict the target from.")
    return columns, arrays


def _doubts_about_levels(
    column: FileColumn, levels: Words, is_listed: bool
) -> Iterator[tuple[str, str]]:
    """Each doubt is the heading of a notice, and this column's entry under it."""
    name = repr(column.name)
    if not is_listed and 2 * sum(map(looks_numeric, levels.texts)) > len(levels.texts):
        yield "read as categories, though they hold numbers (see `columns`)", name
    for rare, usual in list(near_twins(levels).items())[:1]:
        yield "kept apart, though nearly the same", f"{rare!r} and {usual!r} in {name}"
    if column.spelling.missing is None:
        for word in sorted(column.gap_words):
            fate = "kept as levels" if word in levels.texts else "read as gaps"
            yield f"{fate} (see `missing`)", f"{word!r} in {name}"
