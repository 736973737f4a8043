"""Reads what the recorder wrote, without unpickling anything."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from boostdrift.commands.recording.held_out import with_test_sets
from boostdrift.commands.recording.model_ids import Event, model_ids
from boostdrift.commands.recording.models import (
    Access,
    AskedRows,
    Column,
    Inputs,
    PredictCall,
    RecordedModel,
    Recording,
    Rows,
    Score,
    Search,
    SegmentFiles,
)
from boostdrift_recorder.formats import model_format

LATER_CALLS = "later calls"
INCOMPLETE = "The recorder could not write all that it saw. The disk may be full."
# The fields that an event and a RecordedModel share.
PLAIN_FIELDS = (
    "class_name", "library", "estimator_name", "kind", "params", "objective", "settings", "classes",
    "gives_probabilities", "best_iteration", "fit_seconds", "warnings", "loaded_from", "process",
    "prefix", "source_columns", "generators", "packages", "continues",
)  # fmt: skip


def read_recording(folder: Path) -> Recording:
    """The scratch copy must still exist, since a file's bytes tell whether it holds a model."""
    events, is_whole = _events(folder)
    data = folder / "data"

    @cache
    def columns(name: str) -> tuple[Column, ...]:
        return tuple(Column(*column) for column in json.loads((data / name).read_bytes()))

    def inputs(given: dict[str, Any]) -> Inputs:
        arrays = _paths(given["arrays"], data)
        found = columns(given["columns"])
        return Inputs(given["rows"], given["width"], found, tuple(given["key_columns"]), arrays)

    top = Path(events["start"][0]["top"]) if events["start"] else folder
    saved_to = _saved_to(events, top)
    calls = defaultdict(list)
    for call in events["call"]:
        calls[call["key"]].append(call)
    other_predictions: dict[str, float] = defaultdict(float)
    for call in events["other prediction"]:
        other_predictions[call["method"]] += call["checksum"]
    fits = {event["key"]: event for event in events["model"]}
    tables = {
        key: inputs(fit["inputs"]) if "inputs" in fit else Inputs() for key, fit in fits.items()
    }
    ids = model_ids(events["model"], tables)
    problems = [event["text"] for event in events["problem"]] + [INCOMPLETE] * (not is_whole)
    models = []
    for key, name in ids.items():
        fit = fits[key]
        model = _model(
            name, fit, tables[key], _calls(calls[key], inputs, data), saved_to[key], data
        )
        validation = [_asked(rows, fit, inputs, data) for rows in fit.get("validation", ())]
        models.append(
            replace(model, validation=validation, start_id=ids.get(fit.get("start_key", "")))
        )
    scores = [
        Score(tuple(event["metrics"]), _paths(event["arrays"], data), event["log_line"])
        for event in events["score"]
    ]
    return Recording(
        models=with_test_sets(models, scores),
        written_models=_model_files(events["file"], "writes", top),
        read_models=_model_files(events["file"], "reads", top),
        inside=_accesses(events["file"]),
        outside=_accesses(events["outside"]),
        errors=[(event["message"], event["place"]) for event in events["error"]],
        imported=frozenset(name for event in events["imported"] for name in event["modules"]),
        problems=list(dict.fromkeys(problems)),
        other_predictions=other_predictions,
        ignored_assignments=list(dict.fromkeys(x["place"] for x in events["ignored assignment"])),
        rows=[
            Rows(
                data / event["rows"]["file"],
                event["rows"]["names"],
                event["rows"]["width"],
                event["class_name"],
                for_model="key" in event,
                model_id=ids.get(event.get("key", ""), ""),
                model_files=[
                    *saved_to[event.get("key", "")],
                    *filter(None, [event.get("loaded_from")]),
                ],
            )
            for event in (*(fits[key] for key in ids), *events["transformer"])
            if event.get("rows")
        ],
        definitions={
            name: [data / file for file in files]
            for event in events["definitions"]
            for name, files in event["definitions"].items()
        },
        process=_merged([event["process"] for event in events["definitions"]]),
    )


def _events(folder: Path) -> tuple[dict[str, list[Event]], bool]:
    """The events by their kind, and whether that is all of them."""
    events, is_whole = defaultdict(list), not (folder / "incomplete").exists()
    log = folder / "events.jsonl"
    for number, line in enumerate(log.read_bytes().splitlines() if log.exists() else ()):
        try:
            event = json.loads(line)
        except ValueError:
            is_whole = False
        else:
            events[event["event"]].append(event | {"log_line": number})
    return events, is_whole


def _model(
    id: str, event: Event, inputs: Inputs, calls: list[PredictCall], saved_to: list[str], data: Path
) -> RecordedModel:
    return RecordedModel(
        id=id,
        location="{}:{}".format(*event["callers"][0]) if event["callers"] else "",
        inputs=inputs,
        wider_digest=event.get("digest"),
        calls=calls,
        search=Search(**event["search"]) if event.get("search") else None,
        saved_to=saved_to,
        call_file=data / event["call"] if "call" in event else None,
        data_files=tuple(data / name for name in event.get("files", ()) if name != event["call"]),
        why_not_refittable=event["why_not"],
        arrays=_paths(event["arrays"], data),
        segment_files=_segment_files(event, data),
        **{name: event[name] for name in PLAIN_FIELDS if name in event},
    )


def _segment_files(fields: Event, data: Path) -> SegmentFiles:
    return {
        name: (segment["levels"], data / segment["places"])
        for name, segment in fields.get("segments", {}).items()
    }


def _asked(fields: Event, event: Event, inputs: Callable[[Any], Inputs], data: Path) -> AskedRows:
    return AskedRows(
        files=tuple(data / name for name in fields["files"]),
        total=fields["total"],
        inputs=inputs(fields["inputs"]),
        arrays=_paths(fields["arrays"], data),
        segment_files=_segment_files(fields, data),
        log_line=event["log_line"],
        is_for_score=event.get("method") == "score",
    )


def _calls(events: list[Event], inputs: Callable[[Any], Inputs], data: Path) -> list[PredictCall]:
    calls = [
        PredictCall(
            event["method"],
            event["inputs"] and inputs(event["inputs"]),
            event["digest"],
            _paths(event["arrays"], data),
            event["asked"] and _asked(event["asked"], event, inputs, data),
        )
        for event in events
        if "arrays" in event
    ]
    # Threads may make these calls in any order.
    if later := sorted(event["digest"] for event in events if "arrays" not in event):
        calls.append(PredictCall(LATER_CALLS, None, hashlib.sha1(repr(later).encode()).hexdigest()))
    return calls


def _paths(names: dict[str, str], data: Path) -> dict[str, Path]:
    return {role: data / name for role, name in names.items()}


def _saved_to(events: dict[str, list[Event]], top: Path) -> dict[str, list[str]]:
    """By each model's key, the model files that it went into, and their copies."""
    held = defaultdict(set)
    for event in events["saved"]:
        held[event["path"]].add(event["key"])
    for source, destination in (event["paths"] for event in events["copied"]):
        held[destination] |= held[source]
    saved_to = defaultdict(list)
    for path, keys in sorted(held.items()):
        if keys and model_format(top / path):
            for key in keys:
                saved_to[key].append(path)
    return saved_to


def _model_files(events: list[Event], how: str, top: Path) -> list[str]:
    paths = {event["path"] for event in events if event[how]}
    # Git and DVC keep their own copies of files.
    own = (path for path in paths if not {".git", ".dvc"} & set(Path(path).parts))
    return sorted(path for path in own if model_format(top / path))


def _accesses(events: list[Event]) -> dict[str, Access]:
    found: dict[str, Access] = {}
    for event in events:
        before = found.get(event["path"], Access("read" if event["reads"] else "write", False))
        found[event["path"]] = Access(before.first, before.written or event["writes"])
    return found


def _merged(processes: list[dict[str, Any]]) -> dict[str, Any] | None:
    path = dict.fromkeys(entry for process in processes for entry in process["path"])
    return processes[0] | {"path": list(path)} if processes else None
