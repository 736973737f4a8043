"""The base of everything that is stored or sent to a worker."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

# The metadata of a field that is stored only where it is set, so that it changes no other digest.
ONLY_IF_SET = {"only_if_set": True}


@dataclass(frozen=True)
class Record:
    """Stored under its class name: renaming a subclass or a field changes the file format."""

    kinds: ClassVar[dict[str, type[Record]]] = {}

    def __init_subclass__(cls) -> None:
        Record.kinds[cls.__name__] = cls
