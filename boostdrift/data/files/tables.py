"""A user's file as a table to train on."""

from pathlib import Path

from boostdrift.data.files import limits, targets
from boostdrift.data.files.numbers import looks_numeric
from boostdrift.data.files.opening import open_file
from boostdrift.data.files.source import Source
from boostdrift.data.files.values import case_twins, gaps_in, infer_kind, to_levels, to_values
from boostdrift.data.files.words import Cells
from boostdrift.data.table import Column, Schema, Table
from boostdrift.settings.tables import Role, UserTable
from boostdrift.support.archive import Array
from boostdrift.support.errors import UserError
from boostdrift.support.lists import some
from boostdrift.support.progress import say


def read_table(settings: UserTable, root: Path = Path()) -> Table:
    named = (settings.target, settings.weight, settings.split.column, *settings.columns)
    expected = [name for name in named if name is not None]
    with open_file(root / settings.file, settings.file, settings.spelling, expected) as source:
        source.refuse_duplicates()
        return _assemble(source, settings)


def read_levels(settings: UserTable, name: str, root: Path) -> tuple[list[str], Array]:
    expected = [settings.target, name]
    with open_file(root / settings.file, settings.file, settings.spelling, expected) as source:
        position = source.find(name, "for segments")
        words = to_levels(source.load([position], [position])[position], source.spelling)
    return words.texts, words.codes


def _assemble(source: Source, settings: UserTable) -> Table:
    jobs = _special_columns(source, settings)
    roles = {source.find(name, "under `columns`"): role for name, role in settings.columns.items()}
    # A time may be a feature as well as the order of the rows.
    apart = {position for job, position in jobs.items() if job != "time"}
    features = [x for x in range(len(source.names)) if x not in apart and roles.get(x) != "ignore"]
    as_text = {x for x in features if roles.get(x) in ("category", "date")}
    as_text |= {jobs["group"]} if "group" in jobs else set()
    # As a number, 01022024 would lose its first digit.
    as_text |= {jobs["time"]} if "time" in jobs and settings.date_format else set()
    cells = source.load({*features, *jobs.values()}, as_text)
    if source.rows < limits.FEWEST_ROWS:
        raise UserError(
            f"{source.label} has too few rows to split: {source.rows}, where at least "
            f"{limits.FEWEST_ROWS} are needed."
        )

    read = _read_features(source, {position: cells[position] for position in features}, roles)
    special: dict[str, Array] = {}
    ranking = settings.task == "ranking"
    task = "regression" if settings.task == "ranking" else settings.task
    for job, position in jobs.items():
        own, spelling = cells[position], source.spelling
        with source.blame(position):
            targets.refuse_gaps(own, job, source.gap_words.get(position, []))
            if job == "target":
                subject = f"{source.label}: the target {source.names[position]!r}"
                target, classes = targets.read_target(own, task, spelling, subject)
            elif job == "weight":
                special["weights"] = targets.read_weights(own, spelling)
            elif job == "group":
                special["keys"] = to_levels(own, spelling).codes
            else:
                special["keys"] = targets.read_times(own, roles.get(position), spelling)
    schema = Schema([column for column, _ in read], source.names[jobs["target"]], classes, ranking)
    return Table.of(schema, [values for _, values in read], target, **special)


def _special_columns(source: Source, settings: UserTable) -> dict[str, int]:
    key = "time" if settings.split.method == "time" else "group"
    named = {"target": settings.target, "weight": settings.weight, key: settings.split.column}
    jobs: dict[str, int] = {}
    for job, name in named.items():
        if name is not None:
            position = source.find(name, f"the {job}")
            if other := next((x for x in jobs if jobs[x] == position), None):
                raise UserError(
                    f"{source.label}: {name!r} cannot be both the {other} and the {job}."
                )
            jobs[job] = position
    return jobs


def _read_features(
    source: Source, cells: dict[int, Cells], roles: dict[int, Role]
) -> list[tuple[Column, Array]]:
    read, empty, mixed, twinned, with_gap_words = [], [], [], [], []
    for position, own in cells.items():
        name, role = source.names[position], roles.get(position)
        if gaps_in(own).all():
            empty.append(repr(name))
            continue
        kind = infer_kind(own) if role is None or role == "ignore" else role
        if kind != "category":
            with source.blame(position):
                read.append((Column(name, kind), to_values(own, kind, source.spelling)))
            continue
        levels = to_levels(own, source.spelling)
        read.append((Column(name, kind, levels.texts), levels.codes))
        if role is None and 2 * sum(map(looks_numeric, levels.texts)) > len(levels.texts):
            mixed.append(repr(name))
        if twins := case_twins(levels):
            twinned.append("{!r} and {!r} in {!r}".format(*next(iter(twins.items())), name))
        if position in source.gap_words and source.spelling.missing is None:
            with_gap_words.append(f"{', '.join(map(repr, source.gap_words[position]))} in {name!r}")
    if len(unlisted := [x for x in cells if x not in roles]) < len(cells) / 2:
        new = [repr(source.names[x]) for x in unlisted if not gaps_in(cells[x]).all()]
        _notice(source, "used as features, though not listed under `columns`", new)
    _notice(source, "left out for having no values", empty)
    _notice(source, "read as categories, though they hold numbers (see `columns`)", mixed)
    _notice(source, "kept as two levels, though they differ in case alone", twinned)
    _notice(source, "read as gaps (see `missing`)", with_gap_words)
    if not read:
        raise UserError(f"{source.label} has no column left to predict the target from.")
    return read


def _notice(source: Source, what: str, items: list[str]) -> None:
    if items:
        say(f"notice: {source.label}: {what}: {some(items, separator='; ')}")
