"""Adding the pull-request check for a team's own training command."""

import re
import shlex
from pathlib import Path

from boostdrift.cli.starter import github, repository
from boostdrift.cli.starter.draft import Draft
from boostdrift.cli.starter.templating import render
from boostdrift.settings.project import RESERVED_EXPERIMENTS
from boostdrift.sides.environments import finding
from boostdrift.sides.environments.pythons import running_python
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
    draft.create(SETTINGS, render(SETTINGS, name=name, command=command))
    github.add_check(draft, top or root, _setup(draft, top or root))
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


def _setup(draft: Draft, top: Path) -> github.Setup:
    """A missing lock or Python does not stop `init`, since the team can add it afterwards."""
    lock, python = None, running_python()
    try:
        lock = finding.find_locks(draft.root, top, None)[0]
        python, source = finding.choose_python(lock, draft.root, top, None)
    except UserError as error:
        draft.notes.append(f"No check can run yet: {error}")
    else:
        if not (draft.root / source).is_file():
            draft.notes.append(
                "The project names no Python, so the workflow uses "
                f"{github.minor_version(python.version)}. If you train on another, write it in a "
                ".python-version file."
            )
    return github.Setup(lock, python.version)
