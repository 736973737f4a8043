"""Reading a user's table as the pipeline will, to learn the settings that `init` writes."""

import re
import textwrap
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, get_args

from boostdrift.cli.starter.suspects import gap_codes, is_identifier, leaks
from boostdrift.data.files import inspect_table
from boostdrift.data.splits import Draw, draw_sample
from boostdrift.data.table import Table
from boostdrift.settings.document import Place, validate
from boostdrift.settings.names import folded
from boostdrift.settings.tables import COLUMN_SETTINGS, ColumnSpelling, Role, Spelling, UserTable
from boostdrift.support.errors import UserError
from boostdrift.support.lists import some

NAMES_SHOWN = 30
OPTIONS = {
    "`columns`": "--column NAME=ROLE",
    "`per_column`": "an option's COLUMN=VALUE",
    "`split.column`": "--group or --time",
    "`task: regression`": "--task regression",
    "`split: {method: grouped, column: X}`": "--group COLUMN",
    "`missing` to a list without it": "--missing to what does mark a gap ('' for nothing)",
}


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
        given = _settings(data, options)
        table, spellings = inspect_table(given)
        draw_sample(table, given.split, Draw(validation=True))
    except UserError as error:
        raise UserError(_in_options(str(error))) from None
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
    facts |= {"split": method + by} | ({"weight": repr(settings.weight)} if settings.weight else {})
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
    if found.identifiers:
        lines.append(f"Left out as row identifiers: {_listed(found.identifiers)}.")
    lines += [
        f"warning: {name!r} alone gives the target away. If it is not known at the time of "
        "prediction (a leak), set it to `ignore` in params.yaml."
        for name in found.leaks[:NAMES_SHOWN]
    ]
    if found.gap_codes:
        codes = (f"{x} in {rows:,} rows of {name!r}" for name, (x, rows) in found.gap_codes.items())
        drop = settings.target in found.gap_codes
        lines.append(
            f"warning: these numbers stand apart from the others and may mark gaps: {some(codes)}. "
            "They are read as data. If they are gaps, list them under `missing` in params.yaml"
            + (
                ", and set `drop_missing_target: true` to leave out rows without a target." * drop
                or "."
            )
        )
    return "\n".join(lines)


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


def _settings(data: Path, options: dict[str, Any]) -> UserTable:
    """Each option but a flag comes as the list of the values that it was given."""
    given: dict[str, Any] = {"file": str(data), "columns": {}, "per_column": {}}
    for key, entries in options.items():
        for entry in entries if isinstance(entries, list) else [entries]:
            section, value = given, entry
            if key == "column":
                name, equals, role = entry.rpartition("=")
                if not equals:
                    raise UserError(f"--column takes NAME=ROLE, got {entry!r}.")
                given["columns"][name] = role
                continue
            if key in COLUMN_SETTINGS and entry.rfind("=") > 0:
                name, _, value = entry.rpartition("=")
                section = given["per_column"].setdefault(name, {})
            if key in ("header_row", "latest_year") and value.isdecimal():
                value = int(value)
            if key == "missing":
                section.setdefault(key, []).append(value)
            elif section.setdefault(key, value) != value:
                raise UserError(f"{_option(key)} takes one value, got {_listed(entries)}.")
    if given.get("separator") == "\\t":
        given["separator"] = "\t"
    if {"group", "time"} <= given.keys():
        raise UserError("give --group or --time, not both.")
    for option, method in (("group", "grouped"), ("time", "time")):
        if option in given:
            given["split"] = {"method": method, "column": given.pop(option)}
    return validate(UserTable, given, _bad_option)


def _bad_option(place: Place, message: str) -> UserError:
    return UserError(f"{'--column' if place[0] == 'columns' else _option(place[-1])}: {message}")


def _option(setting: str) -> str:
    return "--" + setting.replace("_", "-")


def _in_options(message: str) -> str:
    """There is no params.yaml yet, so a message must name the option for each setting."""
    for setting, option in OPTIONS.items():
        message = message.replace(f"under {setting}", f"with {option}").replace(setting, option)
    message = message.replace("under `missing`", "with `missing`")
    names = "|".join(UserTable.__dataclass_fields__)
    return re.sub(f"`({names})`", lambda name: _option(name[1]), message)


def _listed(names: list[Any]) -> str:
    return some(map(repr, names), NAMES_SHOWN)
