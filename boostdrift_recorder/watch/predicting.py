"""Records what the command asks a model to predict, and the answers."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

from boostdrift_recorder.data.checksums import checksum
from boostdrift_recorder.data.hashes import mixed, row_hashes
from boostdrift_recorder.data.rows import OFFSETS, Arguments
from boostdrift_recorder.data.tables import SAMPLE_ROWS, as_array, is_sparse, length, spread, take
from boostdrift_recorder.models import structure
from boostdrift_recorder.models.predictions import Features
from boostdrift_recorder.watch import asked_rows, models, snapshots
from boostdrift_recorder.watch.models import Origin
from boostdrift_recorder.watch.session import context, log, own_work, scope
from boostdrift_recorder.watch.snapshots import built_matrices, store, without_side_effects
from boostdrift_recorder.watch.wrapping import calling_package, hidden_frame

# A model's later calls leave only a digest of their output, as a loop may predict row by row.
DETAILED_CALLS = 20
OUTPUT_CELLS = 100_000
TABLE_NAMES = ("X", "data", "x", "raw_documents", "y")


@hidden_frame
def predict(method: Any, model: Any, name: str, /, *args: Any, **kwargs: Any) -> Any:
    if context.inside or (name == "score" and not _scores_unseen(model)):
        return method(*args, **kwargs)
    entry, table, inputs = models.known.get(model), table_argument(args, kwargs), None
    if isinstance(entry, Origin):
        origin, entry = entry, None
        if models.is_in_order(origin):
            models.known.set(model, None)
            with own_work("describing a model that no recorded fit made"):
                entry = _record_without_fit(model, origin, table)
    if entry is None:
        # It gets no scope, since it may hold recorded models whose predictions count as theirs.
        return noted_as_other(model, name, method(*args, **kwargs))
    is_detailed = entry.calls < DETAILED_CALLS and models.is_in_order(entry)
    asked = None
    if is_detailed and id(model) not in entry.later_steps:
        with own_work("reading the rows of a prediction"):
            inputs = _inputs(table)
            asked = _asked(entry, name, args, kwargs)
    if name == "score":
        # The predictions are recorded when the pipeline asks its last step for them.
        if inputs is not None:
            log(
                "call", key=entry.key, method=name, inputs=inputs, asked=asked, digest="", arrays={}
            )
        return method(*args, **kwargs)
    with scope():
        output = method(*args, **kwargs)
    with own_work("noting a prediction"):
        entry.calls += is_detailed
        # A switch such as `output_margin` asks for something that a refit does not predict.
        if not any(value is True for value in (*args, *kwargs.values())):
            asked = asked_rows.with_output(asked, output)
        fields = _output(output, is_detailed)
        log("call", key=entry.key, method=name, inputs=inputs, asked=asked, **fields)
    return output


@hidden_frame
def noted_as_other(model: Any, name: str, output: Any) -> Any:
    """For a model that is not recorded, such as a copy, one from another process or a clusterer."""
    # A library's own calls are steps of a larger one, as when a forest asks each of its trees.
    if calling_package() not in structure.MODEL_PACKAGES:
        with own_work("noting a prediction"), without_side_effects():
            method = f"{structure.class_name(model)}.{name}"
            log("other prediction", method=method, checksum=checksum(output))
    return output


def _record_without_fit(model: Any, origin: Origin, table: Any) -> models.Recorded | None:
    """The rows of the model's first prediction take the place of training rows."""
    if not structure.is_booster(model) and not structure.predicts(model):
        return None
    with without_side_effects():
        snapshots.note_definitions()
        fields = {**models.position(), **models.describe_model(model)}
        built, arrays = built_matrices.get(table), {}
        notes = built.notes if built else None
        if not built and length(table):
            notes = snapshots.TableNotes.of(table, None)
        if notes:
            options = Features.of(None, built.given if built else {}).options
            # Offsets belong to all the rows, and these are a sample.
            sample = Features(notes.sample, {k: v for k, v in options.items() if k not in OFFSETS})
            fields.update(inputs=notes.inputs, rows=snapshots.keep_rows(sample))
            # If this fails, the command's own call is about to fail too.
            with suppress(Exception):
                arrays["predictions"] = models.extra_predictions(model, sample, fields["classes"])
        fields.update(why_not=origin.why_not, loaded_from=origin.loaded_from)
        return models.add(model, fields, arrays)


def table_argument(args: tuple[Any, ...], kwargs: Arguments) -> Any:
    return args[0] if args else next((kwargs[n] for n in TABLE_NAMES if n in kwargs), None)


def _inputs(table: Any) -> dict[str, Any] | None:
    built = built_matrices.get(table)
    if built is not None:
        return built.notes.inputs if built.notes else None
    with without_side_effects():
        return snapshots.describe_inputs(table, for_pairing=False) if length(table) else None


def _scores_unseen(model: Any) -> bool:
    """Any other model's `score` calls its own `predict` and then a metric, which are both seen."""
    return structure.is_pipeline(model) or structure.library(model) == "catboost"


def _asked(entry: models.Recorded, name: str, args: tuple[Any, ...], kwargs: Arguments) -> Any:
    table, labels = table_argument(args, kwargs), None
    if name == "score":
        labels = args[1] if args[1:] else kwargs.get("y")
    elif entry.target is not None:
        labels = entry.target.labels_of(table)
    return asked_rows.keep(table, labels, kwargs)


def _output(output: Any, is_detailed: bool) -> dict[str, Any]:
    import numpy as np

    # A classifier of several labels gives an array for each.
    has_parts = isinstance(output, (list, tuple)) and output and length(output[0]) is not None
    parts = list(output) if has_parts else [output]
    if len({length(part) for part in parts}) > 1 or isinstance(output, dict):
        parts = [checksum(output)]
    parts = [np.atleast_1d(part) if length(part) is None else part for part in parts]
    hashes = np.concatenate([row_hashes(part) for part in parts])
    digest = f"{int(mixed(hashes + np.arange(len(hashes), dtype=np.uint64)).sum()):x}"
    if not is_detailed:
        return {"digest": digest}
    if is_sparse(parts[0]) or not len(hashes):
        return {"digest": digest, "arrays": {}}
    array = as_array(parts[0]) if len(parts) == 1 else np.column_stack(parts)
    most = min(SAMPLE_ROWS, max(1, OUTPUT_CELLS * len(array) // max(array.size, 1)))
    array = take(array, spread(len(array), most))
    if array.dtype.hasobject:
        array = array.astype(str)
    return {"digest": digest, "arrays": {"output": store.put_array(array)}}
