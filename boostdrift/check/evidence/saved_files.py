"""Loading a team's own model files on the other side."""

import posixpath
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from boostdrift.check.evidence.closeness import (
    closeness,
    farthest,
    message_of,
    relative_move,
    status_of,
)
from boostdrift.check.evidence.commands import CommandObservation
from boostdrift.check.evidence.exports import ROUNDING_GAP
from boostdrift.check.evidence.observations import SavedObservation
from boostdrift.check.evidence.saved_values import load_file
from boostdrift.check.evidence.values import Runs, SavedEvidence, SavedRole
from boostdrift.check.findings import Direction, SavedFormat
from boostdrift.commands.recording.models import Recording
from boostdrift.commands.run import CommandRun
from boostdrift.running.runner import Runner
from boostdrift.running.worker.failures import Failure
from boostdrift.sides.pair import Sides
from boostdrift.support.threads import map_at_once


@dataclass(frozen=True)
class ModelFile:
    # From the repository's top.
    path: str
    # None where a deployed file is gone from the new side.
    content: Path | None
    direction: Direction
    role: SavedRole


def transfer_files(
    seen: CommandObservation, sides: Sides, runner: Runner
) -> list[SavedObservation]:
    if not seen.runs or seen.runs[0].error:
        return []

    def transfer(file: ModelFile) -> SavedObservation | None:
        return _transfer(file, seen, sides, runner)

    # A command may write its committed file again. The committed copy counts if it can be used.
    kept = [x for x in map_at_once(transfer, _kept_files(seen, sides)) if x]
    usable = {
        x.evidence.id for x in kept if x.evidence.role == "deployed" or _is_usable(x.evidence.runs)
    }
    written = [x for x in _written_files(*seen.runs) if _id(x, seen, sides) not in usable]
    fresh = [x for x in map_at_once(transfer, written) if x]
    return list({x.evidence.key: x for x in (*kept, *fresh)}.values())


def _is_usable(runs: Runs) -> bool:
    """False for a stale file, which the old side cannot load or has no rows for."""
    return runs.old == "ran" and (runs.new != "ran" or runs.closeness is not None)


def _kept_files(seen: CommandObservation, sides: Sides) -> Iterator[ModelFile]:
    """Deployed files, and the copies in Git or DVC of the files that the command uses."""
    assert seen.runs
    old, new = sides.old.tree, sides.new.tree
    deployed = seen.command.deployed_files(sides, seen.runs[0].models)
    used = {x for run in seen.runs for x in (*run.models, *run.recording.read_models)}
    for path in sorted(deployed | {x for x in used if sides.new.is_versioned(x)}):
        before, after = old.files.get(path), new.files.get(path)
        if sides.keeps(path):
            yield ModelFile(path, after, "forward", "deployed" if path in deployed else "in use")
        elif after:
            yield ModelFile(path, after, "rollback", "deployed" if path in deployed else "replaced")
        elif path in deployed and before:
            yield ModelFile(path, None, "forward", "deployed")


def _written_files(old: CommandRun, new: CommandRun) -> Iterator[ModelFile]:
    yield from (ModelFile(x, kept, "forward", "written") for x, kept in old.models.items())
    yield from (ModelFile(x, kept, "rollback", "written") for x, kept in new.models.items())


def _transfer(
    file: ModelFile, seen: CommandObservation, sides: Sides, runner: Runner
) -> SavedObservation | None:
    assert seen.runs
    path, name = posixpath.relpath(file.path, sides.new.tree.project), _id(file, seen, sides)
    if file.content is None:
        gone = SavedEvidence(name, "forward", "pickle", "deployed", Runs("ran", "absent"))
        return SavedObservation(gone, path=path)
    is_forward = file.direction == "forward"
    old, new = seen.runs
    saver, loader = (old, new) if is_forward else (new, old)
    recording = (old if saver.error else saver).recording

    def load(run: CommandRun, rows: dict[str, str], rows_from: Recording = recording) -> Any:
        assert file.content
        return load_file("predict_saved", file.content, file.path, run, rows_from, runner, rows)

    on_saver, on_loader = map_at_once(lambda run: load(run, {}), [saver, loader])
    if not isinstance(on_saver, Failure):
        if not (on_saver["predictions"] or on_saver["unmatched"] or file.role == "deployed"):
            return None  # It holds data, and no model.
        if isinstance(on_loader, Failure) or on_loader["rows"] != on_saver["rows"]:
            on_loader = load(loader, on_saver["rows"])
        if is_forward and seen.prepares_rows_differently and _runs(on_saver, on_loader).agree:
            # Wherever it is deployed, it will get its rows as the new side prepares them.
            on_new_rows = load(loader, {}, new.recording)
            if file.role != "written" or not _is_rounding(on_saver, on_new_rows):
                on_loader = on_new_rows
    loaded = [x for x in (on_saver, on_loader) if not isinstance(x, Failure)]
    form: SavedFormat = loaded[0]["format"] if loaded else "pickle"
    runs = _runs(on_saver, on_loader)
    if isinstance(on_saver, Failure) and file.role == "written":
        # A file that has just been written cannot be stale, so this fault may hide another.
        runs = Runs() if sides.library_changes or on_saver.kind != "error" else runs
    evidence = SavedEvidence(name, file.direction, form, file.role, runs)
    return SavedObservation(evidence, message_of(on_loader) or message_of(on_saver), path)


def _is_rounding(on_old_rows: Any, on_new_rows: Any) -> bool:
    """Inputs that differ in their last digits are no reason to retrain."""
    if isinstance(on_new_rows, Failure):
        return False
    before, after = on_old_rows["predictions"], on_new_rows["predictions"]
    return before.keys() == after.keys() and all(
        relative_move(before[place], after[place]) <= ROUNDING_GAP for place in before
    )


def _runs(on_saver: Any, on_loader: Any) -> Runs:
    if isinstance(on_saver, Failure) or isinstance(on_loader, Failure):
        return Runs(status_of(on_saver), status_of(on_loader))
    before, after = on_saver["predictions"], on_loader["predictions"]
    found = farthest(
        closeness(x, after[k]) if k in after else "different" for k, x in before.items()
    )
    # A model for which the command has no rows loads, but nothing shows what it predicts.
    return Runs("ran", "ran", None if on_saver["unmatched"] and found != "different" else found)


def _id(file: ModelFile, seen: CommandObservation, sides: Sides) -> str:
    return f"saved/{seen.command.id_of(posixpath.relpath(file.path, sides.new.tree.project))}"
