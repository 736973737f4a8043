"""From the options of `init` to a table's settings, and back again in messages."""

import re
from pathlib import Path
from typing import Any

from boostdrift.settings.document import Place, validate
from boostdrift.settings.tables import COLUMN_SETTINGS, UserTable
from boostdrift.support.errors import UserError
from boostdrift.support.lists import some

# What a message of the reader says, and the option that does the same.
OPTIONS = {
    "`columns`": "--column NAME=ROLE",
    "`per_column`": "an option's COLUMN=VALUE",
    "`split.column`": "--group or --time",
    "`task: regression`": "--task regression",
    "`split: {method: grouped, column: X}`": "--group COLUMN",
    "`missing` to a list without it": "--missing to what does mark a gap ('' for nothing)",
}


def table_settings(data: Path, options: dict[str, Any]) -> UserTable:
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
                raise UserError(
                    f"{option_for(key)} takes one value, got {some(map(repr, entries))}."
                )
    if given.get("separator") == "\\t":
        given["separator"] = "\t"
    if {"group", "time"} <= given.keys():
        raise UserError("give --group or --time, not both.")
    for option, method in (("group", "grouped"), ("time", "time")):
        if option in given:
            given["split"] = {"method": method, "column": given.pop(option)}
    return validate(UserTable, given, _bad_option)


def _bad_option(place: Place, message: str) -> UserError:
    return UserError(f"{'--column' if place[0] == 'columns' else option_for(place[-1])}: {message}")


def option_for(setting: str) -> str:
    return "--" + setting.replace("_", "-")


def in_options(message: str) -> str:
    """There is no params.yaml yet, so a message must name the option for each setting."""
    for setting, option in OPTIONS.items():
        message = message.replace(f"under {setting}", f"with {option}").replace(setting, option)
    message = message.replace("under `missing`", "with `missing`")
    names = "|".join(UserTable.__dataclass_fields__)
    return re.sub(f"`({names})`", lambda name: option_for(name[1]), message)
