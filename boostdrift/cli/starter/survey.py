"""Reading a user's table as the pipeline will, to learn the settings that `init` writes."""

import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, get_args

from boostdrift.cli.starter.options import in_options, table_settings
from boostdrift.cli.starter.suspects import gap_codes, is_identifier, leaks
from boostdrift.data.files import inspect_table
from boostdrift.data.splits import Draw, draw_sample
from boostdrift.data.table import Table
from boostdrift.settings.names import folded
from boostdrift.settings.tables import COLUMN_SETTINGS, ColumnSpelling, Role, Spelling, UserTable
from boostdrift.support.errors import UserError
from boostdrift.support.lists import some

NAMES_SHOWN = 30


@dataclass(frozen=True)
class Survey:
    settings: UserTable
    table: Table
    # The columns whose role the user chose.
    chosen: list[str]
    identifiers: list[str]
    leaks: list[str]
    # By column, a number such as -999 that seems to stand for a gap, and its count of rows.
    gap_codes: dict[str, tuple[int, int]]


def survey(data: Path, options: dict[str, Any]) -> Survey:
    try:
        given = table_settings(data, options)
        table, spellings = inspect_table(given)
        # This raises an error now for a table that the pipeline could not split.
        draw_sample(table, given.split, Draw(validation=True))
    except UserError as error:
        raise UserError(in_options(str(error))) from None
    named = set(map(folded, given.columns))
    roles: dict[str, Role] = {column.name: column.kind for column in table.schema.columns}
    identifiers = [
        name
        for position, name in enumerate(roles)
        if folded(name) not in named and is_identifier(table, position)
    ]
    if len(identifiers) == len(roles):
        raise UserError(
            f"{data} has no column to predict from but row identifiers: {_listed(identifiers)}. "
            "To use one, give it a role with --column NAME=ROLE."
        )
    roles |= dict.fromkeys(identifiers, "ignore")
    present = set(map(folded, roles))
    roles |= {name: role for name, role in given.columns.items() if folded(name) not in present}
    task: Any = table.schema.task.name
    settings = replace(given, target=table.schema.target, task=task, columns=roles)
    leaking = [name for name in leaks(table) if roles[name] != "ignore"]
    chosen = [name for name in roles if folded(name) in named]
    settings = _with_choices(settings, spellings)
    return Survey(settings, table, chosen, identifiers, leaking, gap_codes(table))


def written_settings(settings: UserTable) -> dict[str, Any]:
    """The settings on the file's form that differ from their defaults."""
    plain = UserTable(file="", target="")
    keys = ("sheet", "encoding", "separator", "header_row", *COLUMN_SETTINGS, "drop_missing_target")
    return {key: x for key in keys if (x := getattr(settings, key)) != getattr(plain, key)}


def column_settings(settings: UserTable) -> dict[str, dict[str, Any]]:
    return {
        name: {key: x for key in COLUMN_SETTINGS if (x := getattr(own, key)) is not None}
        for name, own in settings.per_column.items()
    }


def describe(found: Survey) -> str:
    settings, classes = found.settings, found.table.schema.classes
    task = f"{settings.task} ({_listed(classes)})" if classes else settings.task
    method = settings.split.method.replace("auto", "stratified" if classes else "random")
    by = f", by {settings.split.column!r}" if settings.split.column else ""
    facts = {"rows": f"{len(found.table):,}", "target": f"{settings.target!r}: {task}"}
    facts["split"] = method + by
    if settings.weight:
        facts["weight"] = repr(settings.weight)
    choices = [f"{key} {value!r}" for key, value in written_settings(settings).items()]
    for name, own in column_settings(settings).items():
        choices += [f"{key} {value!r} in {name!r}" for key, value in own.items()]
    if choices:
        facts["read with"] = some(choices, NAMES_SHOWN)
    for role in get_args(Role):
        if names := [name for name, own in settings.columns.items() if own == role]:
            facts[role] = _listed(names)
    lines = [
        textwrap.fill(text, 100, initial_indent=f"{key:<10}", subsequent_indent=" " * 10,
                      break_on_hyphens=False)
        for key, text in facts.items()
    ]  # fmt: skip
    return "\n".join([*lines, *_warnings(found)])


def _warnings(found: Survey) -> Iterator[str]:
    if found.identifiers:
        yield f"Left out as row identifiers: {_listed(found.identifiers)}."
    for name in found.leaks[:NAMES_SHOWN]:
        yield (
            f"warning: {name!r} alone gives the target away. If it is not known at the time of "
            "prediction (a leak), set it to `ignore` in params.yaml."
        )
    if found.gap_codes:
        codes = (f"{x} in {rows:,} rows of {name!r}" for name, (x, rows) in found.gap_codes.items())
        remedy = "list them under `missing` in params.yaml"
        if found.settings.target in found.gap_codes:
            remedy += ", and set `drop_missing_target: true` to leave out rows without a target"
        yield (
            f"warning: these numbers stand apart from the others and may mark gaps: {some(codes)}. "
            f"They are read as data. If they are gaps, {remedy}."
        )


def _with_choices(given: UserTable, used: dict[str, Spelling]) -> UserTable:
    """What was inferred becomes a setting: of the table if its columns agree, or else of each."""
    layout, per_column = used[given.target], dict(given.per_column)
    chosen: dict[str, Any] = {
        "sheet": layout.sheet,
        "separator": given.separator or (None if layout.separator == "," else layout.separator),
        "header_row": given.header_row or (None if layout.header_row == 1 else layout.header_row),
    }
    listed = {folded(name): name for name in per_column}
    for key in ("decimal", "date_format"):
        inferred = {
            name: getattr(spelling, key)
            for name, spelling in used.items()
            if getattr(spelling, key) != getattr(given.for_column(name), key)
        }
        if len(set(inferred.values())) == 1:
            chosen[key] = inferred.popitem()[1]
            continue
        for column, value in inferred.items():
            name = listed.get(folded(column), column)
            per_column[name] = replace(per_column.get(name, ColumnSpelling()), **{key: value})
    return replace(given, per_column=per_column, **chosen)


def _listed(names: list[Any]) -> str:
    return some(map(repr, names), NAMES_SHOWN)
