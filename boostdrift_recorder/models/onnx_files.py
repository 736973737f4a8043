"""Running a model that was exported as an ONNX file."""

from __future__ import annotations

from typing import Any

import numpy as np

from boostdrift_recorder.data.tables import as_array, is_frame, is_sparse, named_columns

TYPES = {"float": np.float32, "double": np.float64, "int64": np.int64, "int32": np.int32}


def open_export(path: str) -> tuple[Any, dict[str, Any]]:
    """Something that can run the file, and the type of each of its inputs."""
    try:
        import onnxruntime
    except ImportError:
        # A project that only writes the file has the format's own slower interpreter.
        import onnx.reference

        model, inputs = onnx.load(path), {}
        for given in model.graph.input:
            inputs[given.name] = onnx.helper.tensor_dtype_to_np_dtype(
                given.type.tensor_type.elem_type
            )
        return onnx.reference.ReferenceEvaluator(model), inputs
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    # A type reads "tensor(float)".
    return session, {
        given.name: TYPES.get(given.type[7:-1], object) for given in session.get_inputs()
    }


def predict(session: Any, inputs: dict[str, Any], table: Any) -> Any:
    """Its probabilities, which follow its labels, or else its values."""
    if len(inputs) == 1:
        whole = table.toarray() if is_sparse(table) else as_array(table)
        feeds = {name: whole.astype(kind) for name, kind in inputs.items()}
    else:
        columns = dict(named_columns(table)) if is_frame(table) else {}
        feeds = {
            name: as_array(columns[name]).astype(kind)[:, None] for name, kind in inputs.items()
        }
    output = session.run(None, feeds)[-1]
    if isinstance(output, list):
        output = [list(row.values()) for row in output]
    return np.asarray(output, dtype=np.float64)
