"""The pins that a new pipeline needs, chosen so that they work beside the team's own."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from boostdrift.cli.starter.draft import Draft
from boostdrift.cli.starter.github import Setup, can_run_on, minor_version
from boostdrift.cli.starter.origin import OWN, own_requirement
from boostdrift.cli.starter.releases import has_the_extra, pipeline_needs, preferred_releases
from boostdrift.sides.environments import finding
from boostdrift.sides.environments.indexes import Indexes
from boostdrift.sides.environments.locks import Lock, library_name, read_lock
from boostdrift.sides.environments.names import TWINS
from boostdrift.sides.environments.pythons import running_python
from boostdrift.sides.environments.resolving import Request, resolve
from boostdrift.sides.environments.uv import UvError, explain
from boostdrift.study.pipeline.libraries import OPTIONAL
from boostdrift.support import layout
from boostdrift.support.errors import UserError

USUAL, SPARE = layout.REQUIREMENTS.name, "requirements-boostdrift.txt"
HEADING = "# Change a pin, and `boostdrift compare` judges the change."
UNKNOWN_ORIGIN = "# boostdrift is not on PyPI. Add: boostdrift @ git+URL@COMMIT, or a wheel's path."
# How each kind of lock is installed into the active environment, keeping what is there.
INSTALLERS = {
    "uv.lock": "uv sync --frozen --inexact --active",
    "poetry.lock": "uvx poetry install",
    "Pipfile.lock": "uvx pipenv sync",
}
INSTEAD = "To check your own training code in its own environment, use `init --command`."


def add_pins(draft: Draft, top: Path) -> Setup:
    """The team's own lock, here or above, is the one to judge. Ours only adds to it."""
    try:
        theirs = finding.find_locks(draft.root, top, None)[0]
        if finding.is_conda(theirs):
            raise UserError(
                f"{finding.label(theirs, draft.root)} describes a Conda environment, and a "
                f"pipeline is installed with pip. {INSTEAD}"
            )
    except UserError as error:
        if not isinstance(error, finding.NoLock):
            draft.notes.append(
                f"warning: upgrades are judged by the new {USUAL}, and not by your own packages, "
                f"because {error}"
            )
        return _pin_alone(draft, top)
    # The project's folder may not exist yet.
    lock = read_lock(theirs.parent, top, without=[OWN])
    versions, path = _resolved_beside(lock), finding.label(theirs, draft.root)
    if theirs.name not in finding.LOCKS:
        # The team has only ranges, and a check needs to know the releases in use.
        _write(draft, USUAL, versions)
        draft.notes.append(
            f"Upgrades are judged by {USUAL}, whose pins agree with {path}. Install it with: "
            f"pip install -r {USUAL}"
        )
        return _own_setup(draft, lock.python)
    if not _can_be_included(theirs, lock):
        _write(draft, SPARE, versions)
        install = [_installer(draft.root / SPARE, draft.root), _installer(theirs, draft.root)]
        draft.notes.append(
            f"Upgrades are judged by {path}, so add the model libraries that it lacks to it. "
            f"{SPARE} has what the pipeline needs, at releases that agree with it. Install both "
            f"with: {' && '.join(install)}"
        )
        return Setup(theirs, lock.python, install)

    fixed = {library_name(pin.name) for pin in lock.pins if pin.name not in lock.loose}
    added = {name: version for name, version in versions.items() if name not in fixed}
    if theirs.parent == draft.root:
        _write(draft, SPARE, added)
        draft.notes.append(
            f"{USUAL} was left as it is. Upgrades are judged by its pins, so add this line to it "
            f"and install it again: -r {SPARE}"
        )
        return Setup(theirs, lock.python, [f"uv pip install -r {USUAL} -r {SPARE}"])
    _write(draft, USUAL, added, f"-r {path}")
    draft.notes.append(
        f"{USUAL} includes {path}, so that its upgrades are judged. Install it with: "
        f"pip install -r {USUAL}"
    )
    return _own_setup(draft, lock.python)


def _pin_alone(draft: Draft, top: Path) -> Setup:
    if has_the_extra():
        versions = {name: version for name, (version, _) in preferred_releases().items()}
    else:
        # The study's lock also holds the tools for developing boostdrift, which this leaves out.
        nothing = Lock(USUAL, running_python(), "", (), Indexes().on_this_machine())
        versions = _resolved_beside(nothing, also=OPTIONAL)
    _write(draft, USUAL, versions)
    python = running_python().version
    # Without this file, Dependabot would guess the Python and offer releases for the wrong one.
    if not any((x / ".python-version").exists() for x in finding.folders_up(draft.root, top)):
        draft.create(".python-version", f"{minor_version(python)}\n")
    return _own_setup(draft, python)


def _own_setup(draft: Draft, python: str) -> Setup:
    file = draft.root / USUAL
    return Setup(file, python, [_installer(file, draft.root)], lock_is_ours=True)


def _can_be_included(file: Path, lock: Lock) -> bool:
    """pip wants hashes for all packages or none, and reads a folder's path from where it runs."""
    if file.name != USUAL:
        return False
    declared = finding.read_declared(file, file.parent, lock.interpreter)
    is_local = any((x.url or "").startswith("file:") for x in declared.requirements)
    return not (declared.hashes or declared.folders or declared.unnamed or is_local)


def _installer(file: Path, root: Path) -> str:
    command = INSTALLERS.get(file.name, f"uv pip install -r {file.name}")
    folder = finding.label(file.parent, root)
    return command if folder == "." else f"(cd {shlex.quote(folder)} && {command})"


def _resolved_beside(lock: Lock, also: Sequence[str] = ()) -> dict[str, str]:
    """The preferred releases, moved as far as the team's pins and Python make it necessary.

    pyarrow is left to the team, since it does not declare the NumPy that it needs.
    """
    if not can_run_on(lock.python):
        raise UserError(
            f"the pipeline cannot run on this project's Python {lock.python}. {INSTEAD}"
        )
    ours = [f"{need.name}{need.specifier}" for need in pipeline_needs(lock.interpreter)]
    theirs = [
        pin.name + lock.ranges.get(pin.name, "") if pin.name in lock.loose else pin.requirement
        for pin in lock.pins
    ]
    closure = preferred_releases()
    request = Request(
        lock.interpreter,
        lock.indexes,
        [*ours, *also, *theirs],
        overrides=lock.overrides,
        excluded=[*lock.left_out, *(TWINS[x.name] for x in lock.pins if x.name in TWINS)],
        preferred={name: version for name, (version, _) in closure.items()},
        index_of={pin.name: pin.index for pin in lock.pins if pin.index},
        files=[url for pin in lock.pins for url in pin.files],
    )
    try:
        pins = resolve(request)
    except UvError as error:
        reason = explain(error, f"{lock.source} and the pipeline's packages", lock.python)
        raise UserError(f"{reason} {INSTEAD}") from None
    return {pin.name: pin.version for pin in pins if pin.name in closure and not pin.url}


def _write(draft: Draft, name: str, versions: dict[str, str], *includes: str) -> None:
    closure = preferred_releases()
    lines = [f"{package}=={versions[package]}{closure[package][1]}" for package in sorted(versions)]
    own = own_requirement() or UNKNOWN_ORIGIN
    draft.create(name, "\n".join([HEADING, *includes, own, *lines, ""]))
