"""An exception or a crash as the result of a job."""

from __future__ import annotations

import re
import traceback
from dataclasses import dataclass
from typing import Literal

from boostdrift.support.records import Record

LONGEST = 400
# XGBoost and LightGBM add clock times, source paths and native stacks, which vary by run.
NOISE = re.compile(r"\[\d\d:\d\d:\d\d\] (WARNING: )?|\S+\.(cc|cpp|h):\d+: | at /\S+, line \d+ \.")
# Native libraries pass on the system's words in exceptions of their own.
NO_MEMORY = re.compile(r"MemoryError|bad_alloc|Cannot allocate memory|failed to map segment")
MACHINE_TROUBLE = re.compile(
    r"No space left on device|Disk quota exceeded|File too large|Too many open files|"
    r"can't start new thread|Input/output error|No usable temporary directory|cannot isolate "
)

# `error` is the only kind that is sure to come again. `access` is a file or a module that could not
# be had, and `machine` is trouble such as a full disk.
Kind = Literal["error", "saving", "access", "crash", "timeout", "memory", "machine"]


class SaveError(Exception):
    """A model was fitted, but could not be saved."""


@dataclass(frozen=True)
class Failure(Record):
    message: str
    kind: Kind = "error"
    traceback: str = ""


def one_line(text: str) -> str:
    line = " ".join(NOISE.sub("", text.split("Stack trace:")[0]).split())
    # An error that quotes another one's traceback has its cause at the end.
    half = LONGEST // 2
    return line if len(line) <= LONGEST else f"{line[:half]} ... {line[-half:]}"


def last_line(error: BaseException) -> str:
    """What a traceback would end on, as one line."""
    return one_line(f"{type(error).__name__}: {error}")


def failure_of(error: BaseException) -> Failure:
    message = last_line(error)
    trace = "".join(traceback.format_exception(type(error), error, error.__traceback__))
    return Failure(message, _kind(error, message), trace)


def _kind(error: BaseException, message: str) -> Kind:
    if NO_MEMORY.search(message):
        return "memory"
    if MACHINE_TROUBLE.search(message):
        return "machine"
    if isinstance(error, SaveError):
        return "saving"
    return "access" if isinstance(error, (OSError, ImportError)) else "error"
