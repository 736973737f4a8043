"""The sides that `compare`, `try`, `history` and `upgrade` stand for."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

from boostdrift.running.code import OLDEST_PYTHON, can_fit_on
from boostdrift.sides.environments.finding import share_python_version
from boostdrift.sides.environments.locks import Lock, library_name, move_pins, parse_pin, read_lock
from boostdrift.sides.environments.unjudged import refuse_unjudged_bumps
from boostdrift.sides.files import revision_tree, workspace_tree
from boostdrift.sides.pair import Sides
from boostdrift.sides.request import Request
from boostdrift.sides.revisions import base_revision
from boostdrift.sides.settings import OWN_FILE, PIPELINE_FILE, Settings, read_settings
from boostdrift.sides.side import Side
from boostdrift.study.pipeline import libraries
from boostdrift.study.pipeline.cases import with_defaults
from boostdrift.support.errors import UserError
from boostdrift.support.files import PACKAGE
from boostdrift.support.git import SHORT_COMMIT, git_list
from boostdrift.support.listing import is_excluded
from boostdrift.support.trees import Tree


def revision_and_workspace(revision: str | None, request: Request, scratch: Path) -> Sides:
    commit = base_revision(revision)
    label = revision or commit[:SHORT_COMMIT]
    new = _workspace(request, scratch)
    tree = revision_tree(commit, new.tree, scratch / "revision")
    share_python_version({path: tree.files[path] for path in tree.ignored}, tree.root)
    if not request.command:
        tree = _before_a_move(tree, new.tree, label)
    settings = read_settings(_project(tree), f" at {label}", lenient=True)
    if not settings.declares_anything:
        # The change adds the check itself, so its cases are tried on the old files too.
        settings = replace(settings, project=new.settings.project, commands=new.settings.commands)
    _refuse_hidden_changes(commit, settings, new)
    named = settings.compare.lock or new.settings.compare.lock
    if not (named and (_project(tree) / named).exists()):
        named = None
    try:
        old = Side(tree, _lock(tree, settings, request, named), settings, scratch)
    except UserError as error:
        raise UserError(f"at {label}, {error}") from None
    unjudged = refuse_unjudged_bumps(
        _project(tree), _project(new.tree), tree.root, new.tree.root, old.lock, new.lock
    )
    return Sides(old, new, label, unjudged)


def workspace_with_pins(request: Request, scratch: Path) -> Side:
    side = _workspace(request, scratch)
    return upgraded(side, request.from_pins, ()) if request.from_pins else side


def before_and_after_pins(pins: Sequence[str], request: Request, scratch: Path) -> Sides:
    from_pins = request.from_pins
    names = {library_name(parse_pin(pin).name) for pin in pins}
    old = workspace_with_pins(request, scratch)
    new = upgraded(old, pins, from_pins)
    pinned = {library_name(parse_pin(pin).name) for pin in from_pins}
    for package in old.lock.loose:
        version = old.lock.versions.get(package)
        if library_name(package) in names - pinned and version == new.lock.versions.get(package):
            raise UserError(
                f"{old.lock.source} does not say which release of {package} is in use, so both "
                f"sides would get {version}. Name the one in use with --from."
            )
    if old.lock.key == new.lock.key:
        raise UserError(
            f"the old side already has {' '.join(pins)}, so there is no upgrade to judge. Name "
            "the earlier release with --from, or use `boostdrift compare` to judge a branch."
        )
    return Sides(old, new)


def with_lock_in(side: Side, copy: Path, changed: Mapping[str, Path], request: Request) -> Side:
    """The workspace after some of its files are replaced. `copy` has all that its lock needs."""
    settings = side.settings
    lock = _lock(replace(side.tree, root=copy), settings, request, settings.compare.lock)
    return replace(side, tree=replace(side.tree, files={**side.tree.files, **changed}), lock=lock)


def upgraded(side: Side, pins: Sequence[str], held: Sequence[str]) -> Side:
    """`held` are pins that must stay, unless `pins` moves them."""
    by_library = {library_name(parse_pin(pin).name): pin for pin in (*held, *pins)}
    return side.under(move_pins(side.lock, list(by_library.values())))


def _workspace(request: Request, scratch: Path) -> Side:
    settings = read_settings(Path(), lenient=bool(request.command))
    if not (request.command or settings.declares_anything):
        raise UserError(
            f"there is nothing to judge: no {OWN_FILE} or {PIPELINE_FILE} here declares a command "
            "or a case. Add your training command, as in: boostdrift compare -- python train.py"
        )
    tree = workspace_tree(settings.compare.exclude)
    return Side(tree, _lock(tree, settings, request, settings.compare.lock), settings, scratch)


def _refuse_hidden_changes(commit: str, old: Settings, new: Side) -> None:
    """Neither side gets an excluded file, so a change could hide by excluding what it edits."""
    added = [glob for glob in new.settings.compare.exclude if glob not in old.compare.exclude]
    diff = ("-C", new.checkout, "diff-index", "-z", "--numstat", commit)
    for path in (entry.split("\t", 2)[-1] for entry in (git_list(*diff) if added else ())):
        if is_excluded(path, added, new.tree.project):
            raise UserError(
                f"this change edits {path} and also lists it under compare.exclude, so the edit "
                "cannot be judged. Merge the two apart."
            )


def _before_a_move(old: Tree, new: Tree, label: str) -> Tree:
    """If the change moves the project, the old side is the folder that the settings have left."""
    gone = map(PurePosixPath, sorted(old.tracked - new.files.keys()))
    left = [str(path.parent) for path in gone if path.name in (OWN_FILE, PIPELINE_FILE)]
    for folder in (old.project, *left):
        if read_settings(old.root / folder, f" at {label}", lenient=True).declares_anything:
            return replace(old, project=folder)
    return old


def _project(tree: Tree) -> Path:
    return tree.root / tree.project


def _lock(tree: Tree, settings: Settings, request: Request, named: str | None) -> Lock:
    project = None if request.command else settings.project
    cases = [with_defaults(project, x) for x in project.checked_cases] if project else []
    needed = [line for case in cases for line in case.requirements]
    needed += [name for case in cases for name in libraries.needed_by(case)]
    lock = read_lock(
        _project(tree),
        tree.root,
        python=request.python,
        named=request.lock or named,
        also=list(dict.fromkeys(needed)),
        # Workers bring their own copy of it. Only a command could call the installed one.
        without=[] if request.command or settings.commands else [PACKAGE.name],
    )
    if cases and not can_fit_on(lock.python):
        raise UserError(
            f"{lock.source} is for Python {lock.python}, and the cases of {settings.file} need "
            f"{OLDEST_PYTHON} or later. Add --python {OLDEST_PYTHON}, or give a command."
        )
    return lock
