"""Requirements files. Only versions and hashes are edited, so comments and layout stay."""

import codecs
import re
from collections.abc import Mapping
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from boostdrift.sides.environments.formats import requirements
from boostdrift.sides.environments.pins import Declared, Lock, exact_version
from boostdrift.sides.environments.projects import requirements_of
from boostdrift.sides.environments.writers.drafts import (
    Ceilings,
    Draft,
    asked_by_pyproject,
    merged_ranges,
)
from boostdrift.sides.environments.writers.newest import entries_for, newest_versions

PIN = re.compile(
    r"""^[ \t]*(?P<name>[A-Za-z0-9][\w.-]*)[ \t]*(?:\[[^\]\n]*\])?[ \t]*===?[ \t]*
    (?P<version>\d[\w.!+-]*(?<!\.))(?![\w.*])
    (?:[ \t]*;(?P<marker>(?:(?![ \t]*(?:--hash|[\\#])).)*[^\s\\]))?
    (?P<hashes>(?:(?P<gap>(?:[ \t]|\\\r?\n)+)--hash[= ]\S+)*)""",
    re.MULTILINE | re.VERBOSE,
)
# Each mark is decoded as a character, and so is written back as it was.
ENCODINGS = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
MARK = "\ufeff"


def write(draft: Draft, ceilings: Ceilings) -> None:
    lock, declared = draft.lock, _declared(draft)
    versions = newest_versions(draft, ceilings, own_ranges(draft))
    pinned = lock.versions.keys() - lock.loose
    # A file that pins everything keeps doing so. Any other gains a pin only to hold a package back.
    held = {name: lock.versions[name] for name in lock.loose if ceilings.get(name)}
    added = {
        name: version
        for name, version in (held | versions).items()
        if name not in pinned and (name in held or not lock.loose)
    }
    moved = {name: version for name, version in versions.items() if name in pinned}
    hashes = _hashes(draft, moved | added) if declared[0].hashes else {}
    for file in {file for each in declared for file in each.files}:
        content = file.read_bytes()
        encoding = ENCODINGS.get(content[:2], "utf-8")
        whole = content.decode(encoding, "surrogateescape")
        mark = MARK if whole.startswith(MARK) else ""
        text = _with_moved(whole.removeprefix(MARK), lock, moved, hashes)
        if file == draft.file:
            text = _with_added(text, added, hashes)
        file.write_bytes((mark + text).encode(encoding, "surrogateescape"))


def own_ranges(draft: Draft) -> dict[str, str]:
    lock, asked = draft.lock, asked_by_pyproject(draft)
    for declared in _declared(draft):
        for folder in declared.folders:
            asked += requirements_of(folder, draft.top, lock.interpreter, lock.indexes)
        for line in (*declared.requirements, *declared.constraints):
            if not exact_version(line):
                asked.append(line)
    return merged_ranges(asked)


def _declared(draft: Draft) -> list[Declared]:
    """The file, and then the one that pip-compile or uv would make it from."""
    files: list[Path] = list(dict.fromkeys([draft.file, draft.file.with_suffix(".in")]))
    return [requirements.read(file, draft.lock.interpreter) for file in files if file.is_file()]


def _hashes(draft: Draft, versions: Mapping[str, str]) -> dict[str, list[str]]:
    hashes = {}
    for name, entry in entries_for(draft, versions).items():
        files = [*entry.get("wheels", ()), *filter(None, [entry.get("sdist")])]
        hashes[name] = sorted(f"--hash=sha256:{file['hashes']['sha256']}" for file in files)
    return hashes


def _with_moved(
    text: str, lock: Lock, moved: Mapping[str, str], hashes: Mapping[str, list[str]]
) -> str:
    def edited(line: re.Match[str]) -> str:
        name = canonicalize_name(line["name"])
        if name not in moved or Version(line["version"]) != Version(lock.versions[name]):
            return line[0]
        if line["marker"] and not lock.interpreter.meets(Requirement(f"a;{line['marker']}").marker):
            return line[0]
        before = text[line.start() : line.start("version")]
        between = text[line.end("version") : line.start("hashes")]
        after = "".join(line["gap"] + each for each in hashes[name]) if line["hashes"] else ""
        return before + moved[name] + between + after

    return PIN.sub(edited, text)


def _with_added(text: str, added: Mapping[str, str], hashes: Mapping[str, list[str]]) -> str:
    """In a sorted file each new pin takes its place, and in any other it goes to the end."""
    newline = "\r\n" if "\r\n" in text else "\n"
    for name, version in sorted(added.items()):
        lines = list(PIN.finditer(text))
        names = [canonicalize_name(line["name"]) for line in lines]
        gap = next((line["gap"] for line in lines if line["gap"]), " ")
        pin = gap.join([f"{name}=={version}", *hashes.get(name, ())]) + newline
        later = [line for line, other in zip(lines, names, strict=True) if other > name]
        if later and names == sorted(names):
            text = text[: later[0].start()] + pin + text[later[0].start() :]
        else:
            text += pin if text.endswith("\n") else newline + pin
    return text
