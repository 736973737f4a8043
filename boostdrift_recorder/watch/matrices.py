"""Follows each DMatrix, Dataset and Pool from its constructor to the fit that uses it."""

from __future__ import annotations

import inspect
import itertools
import os
from dataclasses import dataclass, field, replace
from typing import Any

from boostdrift_recorder.data.matrices import Matrix
from boostdrift_recorder.data.rows import Arguments
from boostdrift_recorder.data.storage import OverBudget, Stored
from boostdrift_recorder.data.tables import as_array, derives_from, length
from boostdrift_recorder.models.calls import parameter_names
from boostdrift_recorder.watch.session import context, note_if_disk_is_full, own_work, scope
from boostdrift_recorder.watch.snapshots import (
    TableNotes,
    built_matrices,
    store,
    without_side_effects,
)
from boostdrift_recorder.watch.wrapping import calling_package, hidden_frame, wrap

# Each of these has a method "set_NAME", and an argument of the constructor by that name.
SETTABLE = (
    "label", "weight", "base_margin", "group", "init_score", "position", "categorical_feature",
    "feature_name", "reference", "pairs", "feature_names", "baseline", "group_id", "group_weight",
    "subgroup_id", "pairs_weight", "timestamp",
)  # fmt: skip
# These take the argument's name and then its value.
FIELD_SETTERS = ("set_float_info", "set_float_info_npy2d", "set_uint_info", "set_field")
LAZY = ("data", "label", "weight", "group", "init_score")

_keys = itertools.count(1)


@dataclass
class Built:
    """What is known of one matrix. It holds no reference to the table, which may be large."""

    # Its arguments are `Stored`, except those that are other matrices.
    matrix: Matrix
    notes: TableNotes | None = None
    # The arguments besides the table, as they were given.
    given: Arguments = field(default_factory=dict)
    why_not_stored: str | None = None

    def reduced(self) -> Any:
        if self.why_not_stored:
            raise ValueError(self.why_not_stored)
        return Matrix, tuple(vars(self.matrix).values())

    def update(self, arguments: Arguments) -> None:
        kept = {}
        for name, value in arguments.items():
            other = built_matrices.get(value)
            try:
                kept[name] = store.keep(value) if other is None else other.matrix
            except Exception as error:
                self.why_not_stored = why_not_stored(error)
            if name != "data" and other is None:
                self.given[name] = value.copy() if hasattr(value, "copy") else value
        self.matrix = replace(self.matrix, arguments={**self.matrix.arguments, **kept})

    def read(self, arguments: Arguments) -> None:
        """`arguments` holds the table too."""
        before = self.matrix.arguments.get("data")
        self.update(arguments)
        stored: Stored | None = self.matrix.arguments.get("data")
        if stored is None or stored != before:
            self.notes = TableNotes.of(arguments["data"], stored)

    def catch_up(self, matrix: Any) -> None:
        """Takes in what has changed without a call of any watched method."""
        if self.matrix.library == "xgboost":
            given = {name: getattr(matrix, name) for name in ("feature_names", "feature_types")}
            self.update({name: value for name, value in given.items() if value is not None})
        elif self.matrix.library == "lightgbm" and self.matrix.parent is None:
            # Until its first use, a Dataset only refers to its rows. Release 4 renamed `handle`.
            if getattr(matrix, "_handle", getattr(matrix, "handle", None)) is None:
                self.read({x: getattr(matrix, x) for x in LAZY if getattr(matrix, x) is not None})
            # A Dataset keeps the bins of the first fit that used it. Its categories are recorded.
            params = matrix.get_params() or {}
            kept = {name: value for name, value in params.items() if not name.startswith("cat")}
            if kept:
                self.update({"params": {**(self.given.get("params") or {}), **kept}})


def adopt(matrix: Any) -> None:
    """Follows a Dataset that no constructor made, such as a tuner's copy for each of its trials."""
    if not derives_from(matrix, "lightgbm", "Dataset") or built_matrices.get(matrix) is not None:
        return
    # Until its first use, it holds its arguments under their own names.
    names = list(inspect.signature(type(matrix).__init__).parameters)[1:]
    arguments = {name: getattr(matrix, name, None) for name in names}
    if length(arguments["data"]) is None or _holds_batches(arguments["data"]):
        return
    adopt(arguments["reference"])
    built = Built(Matrix("lightgbm", "Dataset", {}, next(_keys)))
    with without_side_effects():
        built.read({name: value for name, value in arguments.items() if value is not None})
    built_matrices.set(matrix, built)


def why_not_stored(error: Exception) -> str:
    note_if_disk_is_full(error)
    if isinstance(error, OverBudget):
        return "The recording had used up its disk space before this fit."
    return f"The fit could not be stored ({type(error).__name__})."


def watch(library: str, cls: type) -> None:
    wrap(cls, "__init__", _construct, library, cls.__name__)
    for name in (*(f"set_{name}" for name in SETTABLE), *FIELD_SETTERS, "set_info", "quantize"):
        wrap(cls, name, _change, library, name)
    for name in ("slice", "subset"):
        wrap(cls, name, _take_rows)


@hidden_frame
def _construct(
    init: Any, library: str, name: str, matrix: Any, /, *args: Any, **kwargs: Any
) -> Any:
    if context.inside:
        return init(matrix, *args, **kwargs)
    with scope():
        init(matrix, *args, **kwargs)
    with own_work(f"reading a {name}"), without_side_effects():
        arguments = _by_name(init, args, kwargs)
        if length(arguments.get("data")) is None or _holds_batches(arguments["data"]):
            arguments = _read_back(matrix, name, arguments)
        built = Built(Matrix(library, name, {}, next(_keys)))
        if arguments is None:
            built.why_not_stored = f"Its {name} was not made from a table in memory."
        else:
            built.read(arguments)
        built_matrices.set(matrix, built)
    return None


@hidden_frame
def _change(method: Any, library: str, name: str, matrix: Any, /, *args: Any, **kwargs: Any) -> Any:
    built = built_matrices.get(matrix)
    result = method(matrix, *args, **kwargs)
    # The library calls these itself, with values that follow from those it was given.
    if built is not None and not context.inside and calling_package() != library:
        with own_work(f"following {name}"):
            arguments = _by_name(method, args, kwargs)
            values = [arguments.get(parameter) for parameter in parameter_names(method)[1:]]
            if name == "quantize":
                built.matrix = replace(built.matrix, quantized=arguments)
            elif name == "set_info":
                built.update({key: value for key, value in arguments.items() if value is not None})
            elif name not in FIELD_SETTERS:
                built.update({name[len("set_") :]: values[0]})
            elif values[0] == "group_ptr":
                built.update({"group": as_array(values[1])[1:] - as_array(values[1])[:-1]})
            else:
                built.update({values[0]: values[1]})
    return result


@hidden_frame
def _take_rows(method: Any, matrix: Any, /, *args: Any, **kwargs: Any) -> Any:
    parent = None if context.inside else built_matrices.get(matrix)
    if parent is None:
        return method(matrix, *args, **kwargs)
    with scope():
        part = method(matrix, *args, **kwargs)
    with own_work("following a part of a matrix"), without_side_effects():
        rows = as_array(_by_name(method, args, kwargs)[parameter_names(method)[1]]).astype("int64")
        if parent.matrix.library == "lightgbm":
            rows.sort()
        cut = replace(parent.matrix, arguments={}, key=next(_keys), parent=parent.matrix, rows=rows)
        built = Built(cut, why_not_stored=parent.why_not_stored)
        if not built.why_not_stored:
            built.given = store.restore(store.keep(cut)).flat().arguments
            built.notes = TableNotes.of(built.given.pop("data"), None)
        built_matrices.set(part, built)
    return part


def _by_name(method: Any, args: tuple[Any, ...], kwargs: Arguments) -> Arguments:
    # XGBoost still takes by position the arguments that it declares as keywords.
    names = list(inspect.signature(method).parameters)[1:]
    return {**dict(zip(names, args)), **kwargs}


def _holds_batches(data: Any) -> bool:
    """LightGBM also takes a list of whole tables."""
    return isinstance(data, list) and bool(data) and getattr(data[0], "ndim", 1) == 2


def _read_back(matrix: Any, class_name: str, arguments: Arguments) -> Any:
    """XGBoost can give back the table that it read from a file. The others cannot."""
    if class_name != "DMatrix" or not isinstance(arguments.get("data"), (str, os.PathLike)):
        return None
    import numpy as np

    found = {
        "label": matrix.get_label(),
        "weight": matrix.get_weight(),
        "base_margin": matrix.get_base_margin(),
        "group": np.diff(matrix.get_uint_info("group_ptr")),
    }
    read = {name: values for name, values in found.items() if len(values)}
    return {**arguments, **read, "data": matrix.get_data(), "feature_names": matrix.feature_names}
