"""What the isolation kept a command from doing, and what to tell the user about that."""

import errno
import os
import re
from collections.abc import Iterator, Sequence

from boostdrift.commands.command import PairedCommand
from boostdrift.commands.run import CommandRun
from boostdrift.running.mounts import namespaces_work
from boostdrift.sides.pair import Sides
from boostdrift.support.errors import UserError
from boostdrift.support.lists import some
from boostdrift_recorder.guard import WRITE_REFUSED, listening_ports

# How the system, the guard and SQLite say that a place cannot be written.
NOT_WRITABLE = (os.strerror(errno.EROFS), WRITE_REFUSED, "attempt to write a readonly database")
NETWORK_ADVICE = (
    "If it only reads there, add --network, or `network: true` to the command in boostdrift.yaml. "
    "With the network on, whatever it uploads is uploaded several times."
)


def require_unhindered(command: PairedCommand, old: CommandRun, new: CommandRun) -> None:
    """A failure that the isolation may have caused says nothing of the upgrade."""
    failed = old if _has_failed(old) else new
    if not _has_failed(failed) or (failed.finished.signal and not failed.finished.timed_out):
        return
    error = failed.error or failed.recording.errors[0][0]
    # What the old side survived is not what stopped the new one.
    survived = set() if failed is old else _addresses(command, old)
    if wanted := _addresses(command, failed) - survived:
        raise UserError(
            f"the command tried to reach {some(sorted(wanted), 3)} while the network was off, and "
            f"failed: {error}\n{NETWORK_ADVICE}"
        )
    if failed is old and any(map(failed.finished.printed, NOT_WRITABLE)):
        allowed = (
            "the repository and its own view of the home and temporary folders"
            if namespaces_work()
            else "its copy of the repository, $HOME and $TMPDIR, since this machine forbids "
            "Linux namespaces"
        )
        raise UserError(
            f"the command failed where it could not write: {error}\nA check lets it write only to "
            f"{allowed}. Have it use a path relative to the project."
        )


def notes_on_isolation(command: PairedCommand, runs: Sequence[CommandRun]) -> Iterator[str]:
    addresses = {address for run in runs for address in run.refused}
    if addresses:
        yield (
            f"The network was off, so {command.id} could not reach {some(sorted(addresses), 3)}. "
            "If it needs to read from there, add --network."
        )
    elif any(run.finished.tried_network for run in runs):
        yield f"{command.id} looked for the network, which was off. If it needs it, add --network."


def files_read_in_checkout(runs: Sequence[CommandRun], sides: Sides) -> list[str]:
    """Without namespaces, an absolute path gives both sides the new version of a changed file."""
    top, found = f"{sides.new.checkout}/", set()
    for run in runs:
        for whole in run.recording.outside:
            path = whole.removeprefix(top)
            is_changed = path in sides.new.tree.files and not sides.keeps(path)
            if whole.startswith(top) and (
                is_changed or (path.endswith(".pyc") and sides.code_differs)
            ):
                found.add(path)
    return sorted(found)


def _has_failed(run: CommandRun) -> bool:
    return bool(run.error or run.recording.errors)


def _addresses(command: PairedCommand, run: CommandRun) -> set[str]:
    if command.network or run.refused:
        return set(run.refused)
    if run.finished.tried_network:
        return {"another machine"}
    # Only Python's connections are seen. Other clients name a local server's port in their error.
    refusals = re.findall(r"port (\d+)\b.*(?:refused|connect)", run.finished.stderr)
    return {f"localhost:{port}" for port in refusals if int(port) in listening_ports()}
