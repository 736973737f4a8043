"""A call: one job, and everything that a worker needs to run it."""

import sys
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from boostdrift.running.code import Code, code_digest
from boostdrift.support import archive
from boostdrift.support.files import text_digest

if TYPE_CHECKING:
    from boostdrift.running.folders import ProjectFolder
    from boostdrift.sides.environments.locks import Lock

FIT_HANDLER = "boostdrift.study.fitting.handlers:run_job"


@dataclass(frozen=True)
class Environment:
    """A Python, its packages, and the part of our code that its workers run."""

    code: Code = field(repr=False)
    # Without a lock, workers use the Python that runs boostdrift, which must have these versions.
    lock: "Lock | None" = None
    versions: dict[str, str] = field(default_factory=dict)

    @cached_property
    def key(self) -> str:
        return text_digest([code_digest(self.code), self.lock and self.lock.key, self.versions])

    def interpreter(self) -> Path:
        if self.lock is None:
            return Path(sys.executable)
        from boostdrift.sides.environments.building import interpreter

        return interpreter(self.lock)


@dataclass(frozen=True, kw_only=True)
class Call:
    environment: Environment
    job: Any
    files: dict[str, Path]
    # The worker calls this `module:function` with the job and the files.
    handler: str = FIT_HANDLER
    # A digest of everything but the job that can affect the outcome.
    fingerprint: str
    # False where the fingerprint may miss something, as with a team's code, which can read any
    # file or variable. Such an outcome is not kept for later runs.
    cacheable: bool = True
    # Whether an error may be kept too. A case that failed is always tried again.
    cache_errors: bool = False
    # Where a team's code runs. Other jobs need none of the project's files.
    folder: "ProjectFolder | None" = None
    # Whether the job starts at the top of the repository, and finds its own way from there.
    from_top: bool = False
    # The libraries that a worker imports before the job.
    imports: list[str] = field(default_factory=list)
    # A rough guess at its time in microseconds, so that the longest calls can start first.
    cost: float = 0

    @cached_property
    def key(self) -> str:
        return archive.digest([self.fingerprint, self.handler, self.job])[:32]

    @property
    def worker_key(self) -> tuple[str, bool]:
        """A worker that has run fits itself may hold threads, and so cannot fork safely."""
        return self.environment.key, self.folder is not None
