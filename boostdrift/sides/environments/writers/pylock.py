"""pylock.toml. uv gives the entry of each package that moves, and the rest of the file stays."""

import json
import os
import re
import tomllib
from datetime import datetime
from pathlib import Path
from typing import Any

from boostdrift.sides.environments.documents import Table
from boostdrift.sides.environments.writers.drafts import (
    Ceilings,
    Draft,
    asked_by_pyproject,
    merged_ranges,
)
from boostdrift.sides.environments.writers.newest import entries_for, newest_versions

# An entry runs up to the next table that is not one of its own.
ENTRY = re.compile(r"^\[\[packages\]\].*\n(?:(?!\[(?!\[?packages\.)).*(?:\n|\Z))*", re.MULTILINE)
# The lines of an entry before its files, and the comments and blank lines after its last key.
PARTS = re.compile(
    r"(?P<head>.*?\n)(?:sdist|wheels|\[).*?\n(?P<tail>(?:[ \t]*(?:#[^\n]*)?\n)*)", re.DOTALL
)
# These keys describe one release.
OF_A_RELEASE = ("sdist", "wheels", "requires-python")


def write(draft: Draft, ceilings: Ceilings) -> None:
    entries = entries_for(draft, newest_versions(draft, ceilings, own_ranges(draft)))
    installed = {(pin.name, pin.version) for pin in draft.lock.pins}
    folder, original = draft.file.parent, draft.file.read_bytes().decode()
    text = original.replace("\r\n", "\n").rstrip("\n") + "\n"

    def edited(found: re.Match[str]) -> str:
        old = _parsed(found[0])
        if old["name"] in entries and (old["name"], old.get("version")) in installed:
            return _moved(found[0], entries[old["name"]], folder)
        return found[0]

    text = ENTRY.sub(edited, text)
    for name in sorted(entries.keys() - draft.lock.versions.keys()):
        entry = f"[[packages]]\n{_lines(entries[name], folder)}"
        later = [found for found in ENTRY.finditer(text) if _parsed(found[0])["name"] > name]
        if later:
            text = f"{text[: later[0].start()]}{entry}\n{text[later[0].start() :]}"
        else:
            text += f"\n{entry}"
    draft.file.write_text(text, encoding="utf-8", newline="\r\n" if "\r\n" in original else "\n")


def own_ranges(draft: Draft) -> dict[str, str]:
    return merged_ranges(asked_by_pyproject(draft))


def _parsed(entry: str) -> Table:
    return dict(tomllib.loads(entry)["packages"][0])


def _moved(entry: str, release: Table, folder: Path) -> str:
    old, parts = _parsed(entry), PARTS.fullmatch(entry)
    assert parts
    head = re.sub(r"(?m)^requires-python\b.*\n", "", parts["head"])
    head = re.sub(r"""(?m)^(version *= *["'])[^"']*""", rf"\g<1>{release['version']}", head)
    rest = {key: release[key] for key in OF_A_RELEASE if key in release}
    written = {*_parsed(head), *OF_A_RELEASE}
    rest |= {key: value for key, value in old.items() if key not in written}
    return head + _lines(rest, folder) + parts["tail"]


def _lines(table: Table, folder: Path) -> str:
    """In uv's layout, which has a line for each file."""
    lines = []
    for key, value in table.items():
        if key == "wheels" and len(value) > 1:
            lines += ["wheels = [", *(f"    {_toml(wheel, folder)}," for wheel in value), "]"]
        else:
            lines.append(f"{key} = {_toml(value, folder)}")
    return "".join(f"{line}\n" for line in lines)


def _toml(value: Any, folder: Path) -> str:
    if isinstance(value, dict):
        if "path" in value:
            value = value | {"path": os.path.relpath(value["path"], folder)}
        pairs = [f"{key} = {_toml(inner, folder)}" for key, inner in value.items()]
        return f"{{ {', '.join(pairs)} }}"
    if isinstance(value, list):
        return f"[{', '.join(_toml(inner, folder) for inner in value)}]"
    if isinstance(value, datetime):
        return value.isoformat().replace("+00:00", "Z")
    return json.dumps(value)
