"""Changes to pins that neither side's environment shows, and that must not pass as no change."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import Version

from boostdrift.sides.environments.documents import read_text
from boostdrift.sides.environments.finding import CONDA, LOCKS, folders_up, label
from boostdrift.sides.environments.names import NUMERIC
from boostdrift.sides.environments.pins import Lock
from boostdrift.support.errors import UserError

PIN_FILES = (
    *LOCKS, *CONDA, "*requirements*.txt", "*requirements*.in", "*constraints*.txt",
    "requirements/*.txt", "requirements/*.in", "pylock.*.toml", "pyproject.toml", "setup.py",
    "setup.cfg", "Pipfile", "pdm.lock", "environment*.y*ml", "pixi.toml", ".python-version",
    "runtime.txt", "Dockerfile*",
)  # fmt: skip
# A bump may also add a package to these, lift a limit, or raise a floor that the lock meets.
MANIFESTS = ("pyproject.toml", "Pipfile", "setup.py", "setup.cfg", "requirements.in")
NOT_PACKAGES = ("version", "python", "requires-python", "python-requires", "python-version")
# A line such as `pip install xgboost==3.3.0` in these is skipped when a check runs them.
SCRIPTS = ("Makefile", "*.sh")
FOR_TOOLS = re.compile(r"(?<![a-z])(dev|develop|development|tests?|testing|lint|docs?|ci)(?![a-z])")
# Pin files include setup.py and Conda's, which no standard parser reads. This finds name==1.2,
# name=1.2, name>=1.2, name = "^1.2", and a name that is followed by a `version` key.
SETS_A_VERSION = re.compile(
    r"""(?<![\w.-])(?!name\b)([A-Za-z][\w.-]*)(?:\[[\w, -]*\])?
    (?:["']?(?:[ ]*[=:][ ]*\{[^{}]*?|\n[ ]*)["']?\bversion["']?[ ]*[=:]|(?=["' ]*[=>~]))
    ([="' >~^]+)(\d+(?:\.\d+)*)""",
    re.VERBOSE,
)


class Bump(NamedTuple):
    name: str
    old: str
    new: str
    is_floor: bool


def refuse_unjudged_bumps(
    old_project: Path,
    new_project: Path,
    old_top: Path,
    new_top: Path,
    old_lock: Lock,
    new_lock: Lock,
) -> list[str]:
    """Returns the changed pin files that the locks do not account for, relative to the project."""
    unmoved = [x for x, version in new_lock.versions.items() if old_lock.versions.get(x) == version]
    for name in unmoved:
        _refuse_unknown_start(name, old_lock, new_lock)
    old_top, new_top = old_top.resolve(), new_top.resolve()
    places = (old_project.resolve(), old_top), (new_project.resolve(), new_top)
    files, scripts = _matching(PIN_FILES, places), _matching(SCRIPTS, places)
    judged = new_lock.versions.keys() - unmoved
    changed, used = [], {*old_lock.files, *new_lock.files}
    for file in sorted(files | scripts | used):
        before, after = read_text(old_top / file), read_text(new_top / file)
        if before == after:
            continue
        shown = label(new_top / file, new_project.resolve())
        every = list(_bumps(before, after, may_fork=file in used))
        bumps = [bump for bump in every if bump.name in unmoved]
        if file in used:
            changed += _behind_markers(bumps, shown, new_lock)
        else:
            for bump in bumps:
                if bump.name in NUMERIC or not FOR_TOOLS.search(file):
                    _refuse_bump(bump, shown, new_lock)
            # The file that a lock is made from, or an export of it, changes together with it.
            if Path(file).name in MANIFESTS and old_lock.versions != new_lock.versions:
                installed = {*old_lock.versions, *new_lock.versions, *NOT_PACKAGES}
                is_accounted_for = all(bump.name in installed for bump in every)
            else:
                is_accounted_for = bool(every) and all(bump.name in judged for bump in every)
            if file in files and not is_accounted_for:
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


def _refuse_bump(bump: Bump, file: str, new: Lock) -> None:
    installed = new.pin(bump.name)
    version = Version(installed.version if installed and installed.version else "0")
    if bump.is_floor:
        agrees = version >= Version(bump.new)
    else:
        same = SpecifierSet(f"=={bump.new}.*").contains(version, prereleases=True)
        agrees = same and bump.name not in new.loose
    if not agrees:
        first, second = f"{bump.name}=={bump.old}", f"{bump.name}=={bump.new}"
        raise UserError(
            f"{file} moves {bump.name} from {bump.old} to {bump.new}, but only {new.source} is "
            "judged. Pin it there too, choose the lock with --lock FILE, or run: "
            f"boostdrift try {second} --from {first}"
        )


def _behind_markers(bumps: list[Bump], file: str, new: Lock) -> list[str]:
    """A bump in the lock itself that changed nothing here is for another Python or platform."""
    hidden = [x for x in bumps if not (x.is_floor or new.versions[x.name].startswith((x.new, "@")))]
    choosers = ("--python", ".python-version", "Pipfile.lock")
    was_chosen = new.conda is not None or new.python_source.endswith(choosers)
    for bump in (x for x in hidden if x.name in NUMERIC and not was_chosen):
        raise UserError(
            f"{file} moves {bump.name} from {bump.old} to {bump.new} only for another Python or "
            f"platform than Python {new.python} here. Say which Python you use, in .python-version "
            "or with --python."
        )
    return [f"{file} ({x.name} {x.new}, for another Python or platform)" for x in hidden]


def _matching(globs: Sequence[str], places: Iterable[tuple[Path, Path]]) -> set[str]:
    """The files in and above each project's folder, from the top of its repository."""
    folders = [(folder, top) for project, top in places for folder in folders_up(project, top)]
    return {label(x, top) for folder, top in folders for glob in globs for x in folder.glob(glob)}


def _bumps(before: str, after: str, may_fork: bool) -> Iterator[Bump]:
    """With `may_fork`, the old version may stay for some Pythons beside the new one."""
    was, now = _versions(before), _versions(after)
    for name in sorted(was.keys() & now.keys()):
        gone, come = was[name].keys() - now[name].keys(), now[name].keys() - was[name].keys()
        if come and (gone or may_fork):
            new = max([x for x in come if not now[name][x]] or come, key=Version)
            yield Bump(name, max(gone or was[name], key=Version), new, is_floor=now[name][new])


def _versions(text: str) -> dict[str, dict[str, bool]]:
    """The versions that a file gives each package, and whether each is only a lower bound."""
    # Comments are no pins, and URLs and hashes make up most of a lock.
    text = re.sub(r"(?<!\S)#.*|://\S+|sha256:\w+", "", text)
    found: dict[str, dict[str, bool]] = defaultdict(dict)
    for name, sign, version in SETS_A_VERSION.findall(text):
        versions = found[canonicalize_name(name)]
        versions[version] = versions.get(version, True) and bool({">", "~", "^"} & set(sign))
    return found
