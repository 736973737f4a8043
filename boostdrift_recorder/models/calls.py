"""A call that fits a model, in a form that can be stored and made again."""

from __future__ import annotations

import inspect
from dataclasses import dataclass
from importlib import import_module
from typing import Any, Callable

from boostdrift_recorder.data.matrices import Matrix
from boostdrift_recorder.data.rows import Arguments

# The argument of `train` that holds the training data. That of CatBoost goes through its `fit`.
TRAINING_DATA = ("dtrain", "train_set")


@dataclass
class Call:
    # The estimator before its fit, or the name of the library whose `train` was called.
    subject: Any
    arguments: Arguments
    # The names of the arguments that were given by position.
    positional: list[str]
    # The names of the arguments that hold the table and the target.
    table_name: str
    target_name: str | None

    @classmethod
    def of(cls, subject: Any, function: Any, args: tuple[Any, ...], kwargs: Arguments) -> Call:
        declared = parameter_names(function)
        # Before scikit-learn 1.1, a method that may be unavailable declares `self` even when bound.
        declared = declared[1:] if declared[:1] == ["self"] else declared
        if isinstance(subject, str):
            # XGBoost still takes by position the arguments that it declares as keywords.
            declared = list(inspect.signature(function).parameters)
        names = declared + [f"#{n}" for n in range(len(declared), max(len(args), 2))]
        arguments = {**dict(zip(names, args)), **kwargs}
        if isinstance(subject, str):
            table = next((name for name in TRAINING_DATA if name in arguments), "")
            return cls(subject, arguments, names[: len(args)], table, None)
        table, target = (
            name if name in arguments else usual for name, usual in zip(names, ("X", "y"))
        )
        return cls(subject, arguments, names[: len(args)], table, target)

    @property
    def is_native(self) -> bool:
        return isinstance(self.subject, str)

    def data(self) -> tuple[Any, Any, Arguments]:
        """The table, the target, and the arguments among which the other per-row values are."""
        table = self.arguments[self.table_name]
        if not isinstance(table, Matrix):
            return table, self.arguments.get(self.target_name or ""), self.arguments
        arguments = table.flat().arguments
        return arguments["data"], arguments.get("label"), arguments

    def run(self) -> Any:
        """Fits, and returns the model."""
        built: dict[int, Any] = {}
        training = self.arguments[self.table_name]

        def build(value: Any) -> Any:
            if isinstance(value, Matrix):
                # A validation set must refer to the very matrix that is trained on.
                if isinstance(training, Matrix) and value.key == training.key:
                    value = training
                if value.key not in built:
                    built[value.key] = value.build(build)
                return built[value.key]
            return map_matrices(value, build)

        arguments = {
            name: value if name == self.target_name else build(value)
            for name, value in self.arguments.items()
        }
        args = [arguments.pop(name) for name in self.positional]
        if self.is_native:
            return import_module(self.subject).train(*args, **arguments)
        self.subject.fit(*args, **arguments)
        return self.subject


def map_matrices(value: Any, change: Callable[[Matrix], Any]) -> Any:
    """Changes each matrix in a list of validation sets, and leaves any other value as it is."""
    if isinstance(value, Matrix):
        return change(value)
    if type(value) in (list, tuple) and value and _starts_with_matrix(value):
        return type(value)(map_matrices(item, change) for item in value)
    return value


def parameter_names(function: Any) -> list[str]:
    parameters = inspect.signature(function).parameters.values()
    return [p.name for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]


def _starts_with_matrix(value: Any) -> bool:
    while type(value) in (list, tuple) and value:
        value = value[0]
    return isinstance(value, Matrix)
