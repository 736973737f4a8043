"""Where a fit runs: an interpreter, the packages that it must have, and our code."""

import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from boostdrift.pipeline.own_code import own_code
from boostdrift.running.code import IN_WORKERS, Code, code_digest, package_code
from boostdrift.running.venvs import Lock, build
from boostdrift.settings.cases import Recipe
from boostdrift.support.files import text_digest


@dataclass(frozen=True)
class Environment:
    python: str
    versions: dict[str, str]
    code: Code = field(repr=False)
    # Without one, fits use the interpreter that boostdrift runs in.
    lock: Lock | None = None

    @cached_property
    def key(self) -> str:
        lock = self.lock and [self.lock.python, self.lock.lines]
        return text_digest([self.python, self.versions, code_digest(self.code), lock])

    def interpreter(self) -> Path:
        return build(self.lock) if self.lock else Path(sys.executable)


def installed_environment(
    python: str, versions: dict[str, str], recipes: Iterable[Recipe]
) -> Environment:
    return Environment(python, versions, package_code(IN_WORKERS) | own_code(recipes, Path()))
