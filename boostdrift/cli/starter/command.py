"""Adding the pull-request check for a team's own training command."""

import re
import shlex
from pathlib import Path

from boostdrift.cli.starter import github, repository
from boostdrift.cli.starter.draft import Draft
from boostdrift.cli.starter.templating import render
from boostdrift.settings.project import RESERVED_EXPERIMENTS
from boostdrift.sides.environments import finding
from boostdrift.sides.environments.pythons import Python, running_python
from boostdrift.support.errors import UserError

SETTINGS = "boostdrift.yaml"


def add_command(folder: Path, command: str) -> None:
    root, name = folder.resolve(), _name(command)
    if not root.is_dir():
        raise UserError(f"{folder} is not a folder. Name the one that your command runs in.")
    if (root / SETTINGS).exists():
        raise UserError(
            f"{folder / SETTINGS} already exists. Add the command under `commands` there."
        )
    top, draft = repository.enclosing(root), Draft(root)
    setup, chosen_lock = _setup(draft, top or root)
    draft.create(SETTINGS, render(SETTINGS, name=name, command=command, lock=chosen_lock))
    github.add_check(draft, top or root, setup)
    summary = (
        f"Each check will run this command as written, more than once: {command}\n"
        "It runs in a scratch copy of the repository, without the network. If it must download "
        f"its data, set `network: true` on it in {SETTINGS}."
    )
    repository.write(draft, top, summary)
    move = "" if root == Path.cwd() else f"cd {shlex.quote(str(folder))} && "
    print(f"Commit the new files. To try the check here, run: {move}boostdrift compare")


def _name(command: str) -> str:
    """The command's name in reports, which is that of its script or module if it shows one."""
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise UserError(f"--command cannot be read as a shell command: {error}.") from None
    if not words:
        raise UserError("--command is empty. Write it like: --command 'python train.py'")
    found = re.search(r"(\w[\w-]*)\.(?:py|ipynb|sh)\b|\s-m\s+(?:\w+\.)*(\w+)", command, re.ASCII)
    name = (found[1] or found[2]) if found else "train"
    return f"{name}_command" if name in RESERVED_EXPERIMENTS else name


def _setup(draft: Draft, top: Path) -> tuple[github.Setup, str]:
    """Also the lock that the settings must name, where there are several.

    A missing lock or Python does not stop `init`, since the team can add it afterwards.
    """
    lock, chosen, python = None, "", running_python()
    try:
        lock, *others = finding.find_locks(draft.root, top, None)
        if others:
            # A bot moves one file at a time, and the check would then stop to ask which counts.
            chosen = finding.label(lock, draft.root)
            draft.notes.append(
                f"Upgrades are judged by {chosen}. If you install from "
                f"{' or '.join(other.name for other in others)}, change `lock` in {SETTINGS}, and "
                "Dependabot's settings with it."
            )
        # A Conda environment brings its own Python.
        if not finding.is_conda(lock):
            python = _python_for(lock, draft, top)
    except UserError as error:
        draft.notes.append(f"No check can run yet: {error}")
    return github.Setup(lock, python.version), chosen


def _python_for(lock: Path, draft: Draft, top: Path) -> Python:
    python, source = finding.choose_python(lock, draft.root, top, None)
    if not (draft.root / source).is_file():
        draft.notes.append(
            "The project names no Python, so the workflow uses "
            f"{github.minor_version(python.version)}. If you train on another, write it in a "
            ".python-version file."
        )
    return python
