"""A DMatrix, Dataset or Pool as the arguments that build it, since none of them can be pickled."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from importlib import import_module
from typing import Any, Callable

from boostdrift_recorder.data.rows import Arguments, take_arguments


@dataclass(frozen=True)
class Matrix:
    library: str
    class_name: str
    arguments: Arguments
    # Equal in all copies and slices of one matrix of the command's.
    key: int = 0
    # The arguments of `Pool.quantize`, if it was called.
    quantized: Arguments | None = None
    # For a matrix that the library cut from another: that one, and the rows.
    parent: Matrix | None = None
    rows: Any = field(default=None, compare=False)

    def flat(self) -> Matrix:
        """The same rows, without a parent."""
        if self.parent is None:
            return self
        cut = self.parent.take(self.rows)
        return replace(cut, key=self.key, arguments={**cut.arguments, **self.arguments})

    def take(self, rows: Any) -> Matrix:
        whole = self.flat()
        return replace(whole, arguments=take_arguments(whole.arguments, "data", rows))

    def build(self, build_other: Callable[[Matrix], Any]) -> Any:
        if self.parent is not None and not self.arguments:
            cut = "subset" if self.library == "lightgbm" else "slice"
            return getattr(build_other(self.parent), cut)(self.rows.tolist())
        whole = self.flat()
        arguments = {
            name: build_other(value) if isinstance(value, Matrix) else value
            for name, value in whole.arguments.items()
        }
        built = getattr(import_module(self.library), self.class_name)(**arguments)
        if whole.quantized is not None:
            built.quantize(**whole.quantized)
        return built
