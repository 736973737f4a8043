"""Changes to pins that neither side's environment shows, and that must not pass as no change."""

import codecs
import re
from pathlib import Path

from packaging.specifiers import SpecifierSet

from boostdrift.environments.finding import CONDA, LOCKS, folders_up, label
from boostdrift.environments.names import NUMERIC
from boostdrift.environments.pins import Lock
from boostdrift.support.errors import UserError

PIN_FILES = (
    *LOCKS, *CONDA, "*requirements*.txt", "*requirements*.in", "*constraints*.txt",
    "requirements/*.txt", "requirements/*.in", "pylock.*.toml", "pyproject.toml", "setup.py",
    "setup.cfg", "Pipfile", "pdm.lock", "environment*.y*ml", "pixi.toml", ".python-version",
    "runtime.txt",
)  # fmt: skip
FOR_TOOLS = re.compile(r"(?<![a-z])(dev|develop|development|tests?|testing|lint|docs?|ci)(?![a-z])")


def refuse_unjudged_bumps(
    old_project: Path,
    new_project: Path,
    old_top: Path,
    new_top: Path,
    old_lock: Lock,
    new_lock: Lock,
) -> list[str]:
    """Returns the changed pin files that neither lock came from, relative to the project."""
    unmoved = [x for x, version in new_lock.versions.items() if old_lock.versions.get(x) == version]
    for name in unmoved:
        _refuse_unknown_start(name, old_lock, new_lock)
    old_top, new_top = old_top.resolve(), new_top.resolve()
    files = _pin_files(old_project.resolve(), old_top) | _pin_files(new_project.resolve(), new_top)
    changed = []
    for file in sorted(files - {*old_lock.files, *new_lock.files}):
        before, after = _text(old_top / file), _text(new_top / file)
        if before == after:
            continue
        shown = label(new_top / file, new_project.resolve())
        for name in (x for x in unmoved if x in NUMERIC or not FOR_TOOLS.search(file)):
            _refuse_bump(name, before, after, shown, new_lock)
        changed.append(shown)
    return changed


def _refuse_unknown_start(name: str, old: Lock, new: Lock) -> None:
    version = new.versions[name]
    if name in new.moved and new.moved[name][0] != old.moved.get(name, [version])[0]:
        raise UserError(
            f"{name}=={new.moved[name][0]} cannot be installed for Python {new.python}, so both "
            f"sides would get {version}. Choose another with --python."
        )
    if name in old.loose and name in new.loose and _floors(new, name) - _floors(old, name):
        raise UserError(
            f"{new.source} now asks for {name}{new.ranges[name]}, but the old side does not say "
            f"which release it uses, so both sides would get {version}. Pin it, or run: "
            f"boostdrift try {name}=={version} --from {name}==THE_RELEASE_IN_USE"
        )


def _floors(lock: Lock, name: str) -> set[str]:
    """The clauses of a range that can force a team off a release which it has installed."""
    return {str(x) for x in SpecifierSet(lock.ranges.get(name, "")) if x.operator[0] != "<"}


def _refuse_bump(name: str, before: str, after: str, file: str, new: Lock) -> None:
    was, now = _versions(before, name), _versions(after, name)
    agrees = name not in new.loose and any(
        f"{new.versions[name]}.".startswith(f"{x}.") for x in now
    )
    if was - now and now - was and not agrees:
        first, second = (f"{name}=={min(versions)}" for versions in (was - now, now - was))
        raise UserError(
            f"{file} moves {first} to {second}, but only {new.source} is judged. Pin it there too, "
            f"choose the lock with --lock FILE, or run: boostdrift try {second} --from {first}"
        )


def _pin_files(project: Path, top: Path) -> set[str]:
    folders = folders_up(project, top)
    return {label(x, top) for folder in folders for glob in PIN_FILES for x in folder.glob(glob)}


def _text(path: Path) -> str:
    content = path.read_bytes() if path.is_file() else b""
    # PowerShell writes UTF-16, and pip reads it.
    wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return content.decode("utf-16" if wide else "utf-8-sig", "replace").replace("\r\n", "\n")


def _versions(text: str, package: str) -> set[str]:
    """The versions that a file of any format sets a package to.

    These files include setup.py and Conda's, which no standard parser reads. The pattern finds
    name==1.2, name=1.2, name = "1.2", a table with a version, and name-1.2-py3-none-any.whl.
    """
    name = package.replace("-", "[-_.]")
    table = r"""["']?(?:\s*[=:]\s*\{[^{}]*?|\n)["']?version["']?\s*[=:]"""
    pin = rf"""(?i)(?<![\w.-]){name}(?:\[[\w, -]*\])?(?:{table})?[-="' ]+(\d+(?:\.\d+)+)"""
    return set(re.findall(pin, re.sub(r"(?m)(^|\s)#.*", "", text)))
