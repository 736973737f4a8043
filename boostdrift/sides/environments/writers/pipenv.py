"""Pipfile.lock. Pipenv locks the packages that move, and the other entries stay as they are.

Pipenv takes no constraints, so it cannot be asked to hold back a package that the Pipfile lacks.
It is given exact releases in a Pipfile of ours instead.
"""

import json
import re
from collections.abc import Mapping

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from boostdrift.sides.environments.documents import Table, read_toml
from boostdrift.sides.environments.formats import pipenv
from boostdrift.sides.environments.pins import Pin
from boostdrift.sides.environments.uv import private_folder
from boostdrift.sides.environments.writers.drafts import Ceilings, Draft, merged_ranges, run_tool
from boostdrift.sides.environments.writers.newest import newest_versions

# Pipenv makes such a marker from the Pythons that one release supports.
ONLY_PYTHONS = re.compile(r"(python_(full_)?version (>=?|!=|not in) '[^']*'( and )?)*")


def write(draft: Draft, ceilings: Ceilings) -> None:
    original = draft.file.read_bytes().decode()
    document = json.loads(original)
    optional = pipenv.read(draft.file, draft.lock.interpreter).optional
    for_development = [Pin(name, version) for name, version in optional.items()]
    versions = newest_versions(draft, ceilings, own_ranges(draft), for_development)
    if not versions:
        return
    sections = [section for name, section in document.items() if name != "_meta"]
    for name, new in _locked(draft, versions, document).items():
        places = [
            (each, key) for each in sections for key in each if canonicalize_name(key) == name
        ]
        for section, key in places:
            section[key] = _moved(section[key], new)
        if not places:
            document["default"][name] = _moved({}, new)
    text = json.dumps(document, indent=4, sort_keys=True) + "\n"
    draft.file.write_text(text, encoding="utf-8", newline="\r\n" if "\r\n" in original else "\n")


def own_ranges(draft: Draft) -> dict[str, str]:
    file = draft.file.with_name("Pipfile")
    asked = pipenv.read_pipfile(file, draft.lock.interpreter).requirements
    for name, entry in read_toml(file).get("dev-packages", {}).items():
        allowed = entry if isinstance(entry, str) else entry.get("version", "*")
        if allowed != "*":
            asked.append(Requirement(name + allowed))
    return merged_ranges(asked)


def _locked(draft: Draft, versions: Mapping[str, str], document: Table) -> dict[str, Table]:
    lines = []
    for source in document["_meta"].get("sources", ()):
        lines += ["[[source]]", *(f"{key} = {json.dumps(value)}" for key, value in source.items())]
    lines.append("[packages]")
    for name, version in versions.items():
        index = document["default"].get(name, {}).get("index")
        from_index = f", index = {json.dumps(index)}" if index else ""
        lines.append(f'"{name}" = {{version = "=={version}"{from_index}}}')
    with private_folder() as folder:
        (folder / "Pipfile").write_text("\n".join(lines), encoding="utf-8")
        variables = {
            "PIPENV_PIPFILE": str(folder / "Pipfile"),
            "PIPENV_VENV_IN_PROJECT": "1",
            "PIPENV_IGNORE_VIRTUALENVS": "1",
        }
        words = ("pipenv", "--python", str(draft.lock.interpreter.path), "lock")
        run_tool(draft, "pipenv", *words, folder=folder, variables=variables)
        entries = json.loads((folder / "Pipfile.lock").read_bytes())["default"]
    by_name: dict[str, Table] = {canonicalize_name(key): entry for key, entry in entries.items()}
    return {name: by_name[name] for name in versions}


def _moved(old: Table, new: Table) -> Table:
    entry = old | {"version": new["version"], "hashes": new["hashes"]}
    if "markers" in new and ONLY_PYTHONS.fullmatch(old.get("markers", "")):
        entry["markers"] = new["markers"]
    return entry
