"""What a worker does with a model's export: run it on the rows that the models were given."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from typing import Any

from boostdrift_recorder.data import portable
from boostdrift_recorder.models import onnx_files


def predict_exported(job: list[str], files: dict[str, Path]) -> dict[str, Any]:
    """By the name of each file of rows that the file `export` takes, what it makes of them."""
    session, inputs = onnx_files.open_export(str(files["export"]))
    predictions = {}
    for name in job:
        # Rows of another model need not fit this one.
        with suppress(Exception):
            table = portable.loads(files[name].read_bytes())["table"]
            predictions[name] = onnx_files.predict(session, inputs, table)
    return predictions
