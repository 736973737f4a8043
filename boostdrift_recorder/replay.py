"""What a worker does with a recording: fit a model again, or predict with a saved one.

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
from boostdrift_recorder.data.tables import length, spread
from boostdrift_recorder.formats import model_format
from boostdrift_recorder.models import changes, saved, slicing
from boostdrift_recorder.models.predictions import Features, predict
from boostdrift_recorder.models.settings import effective_settings


def refit(job: dict[str, Any], files: dict[str, Path]) -> dict[str, Any]:
    """Fits on the rows `train`, and predicts the rows `test` in the order given."""
    files = {name: Path(path).resolve() for name, path in files.items()}
    _enter(job["process"])
    recorded = storage.load("call", files)
    call = recorded["call"]
    count = length(call.data()[0]) or 0
    test = spread(count) if job["test"] is None else np.asarray(job["test"], dtype=np.int64)
    features = slicing.features(call, test)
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
        "predictions": predict(model, features, job["classes"]),
        "fit_seconds": seconds,
        "settings": effective_settings(model) if job["describe"] else {},
    }


def predict_saved(job: dict[str, Any], files: dict[str, Path]) -> dict[str, Any]:
    """Predicts with each model in the file `saved`, on the recorded rows that suit it.

    `predictions` and `rows` go by a model's place in the file. `unmatched` lists the models that no
    recorded rows suit. A file holds no model if both it and `predictions` are empty.
    """
    files = {name: Path(path).resolve() for name, path in files.items()}
    if job["process"] is not None:
        _enter(job["process"])
    for name, file in job["definitions"].items():
        # The file may not need this definition, and its loading says so if it does.
        with suppress(Exception):
            setattr(sys.modules["__main__"], name, storage.load(file, files))
    file_format = model_format(files["saved"], job["path"]) or "pickle"
    result: dict[str, Any] = {"predictions": {}, "rows": {}, "unmatched": []}
    for place, model in saved.models_in(saved.load(str(files["saved"]), file_format)):
        pinned = job["rows"].get(place)
        names = (
            [pinned] if pinned else [c["file"] for c in saved.suitable(model, job["candidates"])]
        )
        errors = []
        for name in names:
            features = Features(**portable.loads(files[name].read_bytes()))
            _seed(0)
            try:
                result["predictions"][place] = saved.output(model, features)
            except Exception as error:
                errors.append(error)
            else:
                result["rows"][place] = name
                break
        else:
            if len(errors) == 1 or (errors and saved.says_what_it_takes(model)):
                raise errors[0]
            if errors or saved.is_model(model):
                result["unmatched"].append(place)
    return {**result, "format": "pickle" if file_format == "pickle" else "native"}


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
