"""Reading a user's table as the pipeline will, to learn its task and its columns' roles."""

import re
import textwrap
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, get_args

from boostdrift.cli.starter.suspects import is_identifier, leaks
from boostdrift.data.files import read_table
from boostdrift.data.files.source import folded
from boostdrift.data.splits import Draw, draw_sample
from boostdrift.data.table import Table, TaskName
from boostdrift.settings.datasets import Split
from boostdrift.settings.rules import KeyProblem
from boostdrift.settings.tables import Role, UserTable
from boostdrift.support.errors import UserError, nearest
from boostdrift.support.lists import some

NAMES_SHOWN = 30
OPTIONS = {
    "`columns`": "--column NAME=ROLE",
    "`split.column`": "--group or --time",
    "`task: regression`": "--task regression",
    "`missing` to a list without it": "--missing to what does mark a gap ('' for nothing)",
}


@dataclass(frozen=True)
class Survey:
    settings: UserTable
    table: Table
    identifiers: list[str]
    leaks: list[str]


def survey(data: Path, options: dict[str, Any]) -> Survey:
    given = _settings(data, dict(options))
    try:
        table = read_table(given)
        draw_sample(table, given.split, Draw(validation=True))
    except UserError as error:
        raise UserError(_in_options(str(error))) from None
    chosen = set(map(folded, given.columns))
    roles: dict[str, Role] = {column.name: column.kind for column in table.schema.columns}
    identifiers = [
        name
        for position, name in enumerate(roles)
        if folded(name) not in chosen and is_identifier(table, position)
    ]
    if len(identifiers) == len(roles):
        raise UserError(
            f"{data} has no column to predict from but row identifiers: {_listed(identifiers)}. "
            "To use one, give it a role with --column NAME=ROLE."
        )
    roles |= dict.fromkeys(identifiers, "ignore")
    present = set(map(folded, roles))
    roles |= {name: role for name, role in given.columns.items() if folded(name) not in present}
    settings = replace(
        given, target=table.schema.target, task=table.schema.task.name, columns=roles
    )
    return Survey(settings, table, identifiers, [x for x in leaks(table) if x not in identifiers])


def describe(found: Survey) -> str:
    settings, classes = found.settings, found.table.schema.classes
    task = f"{settings.task} ({_listed(classes)})" if classes else settings.task
    method = settings.split.method.replace("auto", "stratified" if classes else "random")
    by = f", by {settings.split.column!r}" if settings.split.column else ""
    facts = {"rows": f"{len(found.table):,}", "target": f"{settings.target!r}: {task}"}
    facts |= {"split": method + by} | ({"weight": repr(settings.weight)} if settings.weight else {})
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
        for name in found.leaks
    ]
    return "\n".join(lines)


def _settings(data: Path, options: dict[str, Any]) -> UserTable:
    for option in options.keys() - {"column", "missing", "drop_missing_target"}:
        if len(options[option]) > 1:
            raise UserError(f"--{option} takes one value, got {_listed(options[option])}.")
        options[option] = options[option][0]
    if {"group", "time"} <= options.keys():
        raise UserError("give --group or --time, not both.")
    for option, method in (("group", "grouped"), ("time", "time")):
        if option in options:
            options["split"] = Split(method, options.pop(option))  # type: ignore[arg-type]
    columns = {}
    for entry in options.pop("column", []):
        name, equals, role = entry.rpartition("=")
        if not equals:
            raise UserError(f"--column takes NAME=ROLE, got {entry!r}.")
        columns[name] = _choice("--column", role, get_args(Role))
    for option, choices in (("task", get_args(TaskName)), ("decimal", (".", ","))):
        _choice(f"--{option}", options.get(option, choices[0]), choices)
    try:
        return UserTable(file=str(data), columns=columns, **options)
    except KeyProblem as problem:
        raise UserError(_in_options(f"`{problem.key}`: {problem}")) from None


def _choice(option: str, given: Any, choices: tuple[str, ...]) -> Any:
    if given not in choices:
        raise UserError(f"{option}: {given!r} is not a choice. {nearest(given, choices)}")
    return given


def _in_options(message: str) -> str:
    """There is no params.yaml yet, so a message must name the option for each setting."""
    for setting, option in OPTIONS.items():
        message = message.replace(f"under {setting}", f"with {option}").replace(setting, option)
    message = message.replace("under `missing`", "with `missing`")
    names = r"`(target|task|weight|encoding|decimal|date_format|missing)`"
    return re.sub(names, lambda name: "--" + name[1].replace("_", "-"), message)


def _listed(names: list[Any]) -> str:
    return some(map(repr, names), NAMES_SHOWN)
