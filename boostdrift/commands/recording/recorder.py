"""Turns the recorder on for a command, and makes jobs from what it recorded."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from boostdrift.commands.recording.models import Job, Recording
from boostdrift.support.files import write
from boostdrift_recorder.formats import model_format

# Past this many bytes, a recording keeps predictions and no longer what a refit needs.
DISK_BUDGET = 4 << 30
# Files in the folder of a recording. The recorder removes the first if the disk is full.
HAS_ROOM, RECORDED_PROCESS = "has-room", "recorded-process"


@dataclass(frozen=True)
class Replay:
    """A run whose models answer as they did in an earlier recording."""

    recording: Path
    # For a control, the seed that picks the rows which its fits leave out.
    control: int = 0


def recorder_variables(
    folder: Path,
    top: Path,
    checkout: Path,
    site: Path | None = None,
    segments: Iterable[str] = (),
    budget: int = DISK_BUDGET,
    copy: Path | None = None,
    services: Iterable[int] | None = None,
    replay: Replay | None = None,
) -> dict[str, str]:
    """The environment variables that record a command into `folder`, which must be new or empty.

    `top` is the top of the scratch copy as the command sees it, and `copy` as the host does.
    `checkout` is the user's own, and `site` a folder of further installs. `services` are the
    ports of this machine's servers, and None where the command may use the network.
    """
    write(folder / HAS_ROOM, "")
    write(folder / RECORDED_PROCESS, "A process that is recorded maps this file.")
    settings = {
        "folder": str(folder.resolve()),
        "top": str(top.resolve()),
        "copy": str((copy or top).resolve()),
        "services": None if services is None else sorted(services),
        "replay": replay and str(replay.recording),
        "control": replay and replay.control,
        "checkout": str(checkout.resolve()),
        "site": site and str(site.resolve()),
        "segments": list(segments),
        "budget": budget,
    }
    # Without a fixed seed, a set of column names has another order in every run.
    return {"BOOSTDRIFT_RECORD": json.dumps(settings), "PYTHONHASHSEED": "0"}


def found_disk_full(folder: Path) -> bool:
    return not (folder / HAS_ROOM).exists()


def refused_addresses(folder: Path) -> list[str]:
    return _lines(folder / "refused")


def read_from_models(folder: Path) -> bool:
    """Whether the command's code asked any model anything. A training log is only printed."""
    return any(not answer.name.startswith("log-") for answer in folder.glob("answers/*"))


def unmatched_questions(folder: Path) -> list[str]:
    """What a replay asked of a model and got no old answer for, as in "`predict` at a.py:9"."""
    return _lines(folder / "unmatched")


def _lines(file: Path) -> list[str]:
    text = file.read_text("utf-8", "replace") if file.exists() else ""
    return list(dict.fromkeys(text.splitlines()))


def is_model_file(path: Path) -> bool:
    return model_format(path) is not None


def saved_model_job(
    recording: Recording,
    file: Path,
    path: str | None = None,
    loading: Recording | None = None,
    rows: dict[str, str] | None = None,
) -> tuple[Job, dict[str, Path]]:
    """The job and the files for `replay.predict_saved`.

    The rows come from `recording`, so pass the same one for both sides. `path` is the file's own
    path from the top. `loading` is the recording of the side that runs the job, whose script may
    define classes that the file needs. `rows` from one side's result makes the other use the same.
    """
    path, loading = path or file.name, loading or recording
    candidates: dict[Path, Job] = {}
    for given in recording.rows:
        candidate = candidates.setdefault(
            given.file,
            {"file": given.file.name, "names": given.names, "width": given.width, "classes": []},
        )
        candidate["classes"] = sorted({*candidate["classes"], given.class_name})
        candidate["for_model"] = candidate.get("for_model", False) or given.for_model
        candidate["saved_here"] = candidate.get("saved_here", False) or path in given.model_files
    job = {
        "path": path,
        "candidates": list(candidates.values()),
        "rows": rows or {},
        "definitions": {name: files[0].name for name, files in loading.definitions.items()},
        "process": loading.process,
    }
    needed = [*candidates, *(part for files in loading.definitions.values() for part in files)]
    return job, {"saved": file} | {part.name: part for part in needed}
