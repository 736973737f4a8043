"""What a worker does with a recording: fit a model again, or look into a saved one.

Each handler runs in a process of its own, with a side's scratch copy as the working folder.
"""

from __future__ import annotations

import os
import random
import sys
import time
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from boostdrift_recorder.data import portable, storage
from boostdrift_recorder.data.checksums import checksum
from boostdrift_recorder.data.tables import length, spread
from boostdrift_recorder.formats import model_format
from boostdrift_recorder.models import changes, saved, slicing
from boostdrift_recorder.models.contents import value_lines
from boostdrift_recorder.models.predictions import Features, predict
from boostdrift_recorder.models.settings import effective_settings


def refit(job: dict[str, Any], files: dict[str, Path]) -> dict[str, Any]:
    """Fits on the rows `train`, and predicts the rows `test` in the order given.

    It also predicts the rows that `asked` lists, from kept tables or the training table.
    """
    files = _resolved(files)
    _enter(job["process"])
    recorded = storage.load("call", files)
    call = recorded["call"]
    count = length(call.data()[0]) or 0
    test = spread(count) if job["test"] is None else np.asarray(job["test"], dtype=np.int64)
    features = slicing.features(call, test if len(test) else spread(count, 1))
    asked = [
        slicing.asked_features(storage.load(name, files), rows)
        if name
        else slicing.features(call, np.asarray(rows, dtype=np.int64))
        for name, rows in job["asked"]
    ]
    if job["winner"] is not None:
        changes.use_winner(call, job["winner"])
    if job["train"] is not None:
        slicing.keep_rows(call, np.asarray(job["train"], dtype=np.int64), test)
    changes.override(call, job["settings"])
    changes.prepare(call, job["replicate"])
    _restore_state(recorded, job["replicate"])
    started = time.perf_counter()
    model = call.run()
    seconds = time.perf_counter() - started
    model = changes.with_winner_fitted(call, model)
    return {
        "predictions": predict(model, features, job["classes"]) if len(test) else None,
        "asked": [predict(model, rows, job["classes"]) for rows in asked],
        "fit_seconds": seconds,
        "settings": effective_settings(model) if job["describe"] else {},
    }


def predict_saved(job: dict[str, Any], files: dict[str, Path]) -> dict[str, Any]:
    """Predicts with each model in the file `saved`, on the recorded rows that suit it.

    `predictions` and `rows` go by a model's place in the file. `unmatched` lists the models that no
    recorded rows suit. A file holds no model if both it and `predictions` are empty.
    """
    file = _SavedFile(job, files)
    result: dict[str, Any] = {"predictions": {}, "rows": {}, "unmatched": []}
    for place, model in saved.models_in(file.content):
        if found := file.predict(place, model):
            result["rows"][place], result["predictions"][place] = found
        elif saved.is_model(model) or saved.suitable(model, job["candidates"]):
            result["unmatched"].append(place)
    return {**result, "format": "pickle" if file.format == "pickle" else "native"}


def describe_saved(job: dict[str, Any], files: dict[str, Path]) -> str:
    """The values in the file `saved`, and the classes and predictions of its models, as text."""
    top = os.getcwd()
    file = _SavedFile(job, files)
    lines = value_lines(file.content, top)
    for place, model in saved.models_in(file.content):
        facts = {"classes_": getattr(model, "classes_", None)}
        # `predict_saved` reports a model that cannot predict.
        with suppress(Exception):
            if saved.is_model(model) and (found := file.predict(place, model)):
                facts["predictions checksum"] = checksum(found[1])
                if facts["classes_"] is not None:
                    # A classifier may have a threshold of its own.
                    facts["labels checksum"] = checksum(model.predict(file.rows(found[0]).table))
        for name, fact in facts.items():
            lines += [] if fact is None else value_lines(fact, top, f"{place or 'model'}.{name}")
    return "\n".join(lines)


class _SavedFile:
    def __init__(self, job: dict[str, Any], files: dict[str, Path]) -> None:
        self.job, self.files = job, _resolved(files)
        if job["process"] is not None:
            _enter(job["process"])
        for name, file in job["definitions"].items():
            # The file may not need this definition, and its loading says so if it does.
            with suppress(Exception):
                setattr(sys.modules["__main__"], name, storage.load(file, self.files))
        self.format = model_format(self.files["saved"], job["path"]) or "pickle"
        self.content = saved.load(str(self.files["saved"]), self.format)

    def rows(self, name: str) -> Features:
        return Features(**portable.loads(self.files[name].read_bytes()))

    def predict(self, place: str, model: Any) -> tuple[str, Any] | None:
        """The name of the first rows that the model takes, and what it makes of them."""
        pinned = self.job["rows"].get(place)
        errors = []
        for name in [pinned] if pinned else saved.suitable(model, self.job["candidates"]):
            features = self.rows(name)
            _seed(0)
            try:
                return name, saved.output(model, features)
            except Exception as error:
                errors.append(error)
        if len(errors) == 1 or (errors and saved.says_what_it_takes(model)):
            raise errors[0]
        return None


def _resolved(files: dict[str, Path]) -> dict[str, Path]:
    """Whole paths, which still hold once the job has changed its folder."""
    return {name: Path(path).resolve() for name, path in files.items()}


def _enter(process: dict[str, Any]) -> None:
    """Paths inside the scratch copy are recorded from its top, since it may have moved."""
    top, sys.argv = os.getcwd(), process["argv"]
    sys.path[:0] = [os.path.normpath(os.path.join(top, entry)) for entry in process["path"]]
    with suppress(FileNotFoundError):
        # The command may have made that folder for itself, and removed it.
        os.chdir(os.path.join(top, process["folder"]))


def _restore_state(recorded: dict[str, Any], replicate: int) -> None:
    for library, config in recorded["configs"].items():
        import_module(library).set_config(**config)
    if replicate:
        _seed(replicate)
    else:
        random.setstate(recorded["generators"]["random"])
        np.random.set_state(recorded["generators"]["numpy.random"])


def _seed(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)
