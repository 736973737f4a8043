"""The one way to run jobs: many at once, longest first, on this machine or on a cluster."""

import shutil
import uuid
from collections.abc import Iterable, Sequence
from concurrent.futures import Future, as_completed
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from threading import RLock
from typing import TYPE_CHECKING, Any, Self

from boostdrift.running.calls import Call
from boostdrift.running.fits import Fit
from boostdrift.running.machine import require_disk_space, usable_cores
from boostdrift.running.pool import Conditions, journal_of
from boostdrift.running.scheduler import LocalScheduler
from boostdrift.running.worker.failures import Failure
from boostdrift.settings.options import RunOptions
from boostdrift.support import archive
from boostdrift.support.cache import touch
from boostdrift.support.errors import UserError
from boostdrift.support.files import cache_folder, text_digest, write
from boostdrift.support.progress import progress

if TYPE_CHECKING:
    from boostdrift.running.cluster import DaskScheduler


class Runner:
    """Several threads may call `run` at once. With `cache`, outcomes are kept for later runs."""

    def __init__(
        self, options: RunOptions, cache: bool = False, timeout: float | None = None
    ) -> None:
        self.options, self._cache, self._timeout = options, cache, timeout
        self._run_id, self._guard = uuid.uuid4().hex, RLock()
        self._scheduler: LocalScheduler | DaskScheduler | None = None
        self._crashes: dict[str, str] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._scheduler:
            self._scheduler.close()

    @cached_property
    def workers(self) -> int:
        return self.options.workers or max(1, usable_cores() // self.options.threads)

    def run(self, title: str, calls: Sequence[Call]) -> list[Any]:
        """Each call's outcome, or its Failure. Trouble with the machine is raised."""
        unique = {call.key: call for call in calls}
        outcomes = self.recall(key for key, call in unique.items() if call.cacheable)
        if waiting := [call for key, call in unique.items() if key not in outcomes]:
            futures = dict(zip(self._submit(waiting), waiting, strict=True))
            with progress(title, len(waiting)) as advance:
                for future in as_completed(futures):
                    call = futures[future]
                    outcomes[call.key] = self._finish(call, future.result())
                    advance()
        return [outcomes[call.key] for call in calls]

    def run_groups(self, title: str, groups: Sequence[Sequence[Call]]) -> list[list[Any]]:
        outcomes = iter(self.run(title, [call for group in groups for call in group]))
        return [[next(outcomes) for _ in group] for group in groups]

    def crash_of(self, call: Call) -> str | None:
        """How the call's first try crashed, if it did."""
        return self._crashes.get(call.key)

    def recall(self, keys: Iterable[str]) -> dict[str, Any]:
        """The outcomes that the cache holds. A damaged entry is passed over, and computed again."""
        paths, found = {key: self._path(key) for key in keys if self._cache}, {}
        if paths:
            touch(*paths.values())
        for key, path in paths.items():
            with suppress(OSError, ValueError):
                found[key] = archive.unpack(path.read_bytes())
        return found

    def keep(self, key: str, outcome: object) -> None:
        if self._cache:
            # A saved model may be a pickle, and only those made by the same check are ever loaded.
            plain = replace(outcome, files={}) if isinstance(outcome, Fit) else outcome
            write(self._path(key), archive.pack(plain))

    def _path(self, key: str) -> Path:
        return self._folder / key

    @cached_property
    def _folder(self) -> Path:
        # A cluster's processors may round differently from this machine's.
        scheduler = self.options.scheduler
        return cache_folder("fits") / (text_digest(scheduler)[:12] if scheduler else "local")

    def _submit(self, calls: list[Call], alone: bool = False) -> list[Future[Any]]:
        with self._guard:
            self._scheduler = self._scheduler or self._start()
        total = sum(call.cost for call in calls) or 1
        # A search can use the cores that the other jobs leave.
        cores = [max(1, round(self.workers * call.cost / total)) for call in calls]
        conditions = [
            Conditions(self._run_id, self.options.threads, n, self._timeout) for n in cores
        ]
        return self._scheduler.submit(list(zip(calls, conditions, strict=True)), alone)

    def _start(self) -> "LocalScheduler | DaskScheduler":
        if not self.options.scheduler:
            return LocalScheduler(self.workers)
        from boostdrift.running.cluster import DaskScheduler

        return DaskScheduler(self.options.scheduler)

    def _finish(self, call: Call, outcome: Any) -> Any:
        if isinstance(outcome, Failure) and outcome.kind in ("crash", "memory"):
            if outcome.kind == "crash":
                self._crashes[call.key] = outcome.message
            outcome = self._submit([call], alone=True)[0].result()
        if isinstance(outcome, Failure):
            _raise_machine_trouble(outcome)
        repeatable = not isinstance(outcome, Failure) or outcome.kind == "error"
        if repeatable and (journal := journal_of(call)):
            shutil.rmtree(journal, ignore_errors=True)
        worth_keeping = call.cache_errors or not isinstance(outcome, Failure)
        if repeatable and worth_keeping and call.cacheable and not self.crash_of(call):
            self.keep(call.key, outcome)
        return outcome


def _raise_machine_trouble(failure: Failure) -> None:
    if failure.kind == "memory":
        raise UserError(
            f"a fit ran out of memory, even with no other fit beside it ({failure.message})."
        )
    if failure.kind == "machine":
        raise UserError(f"this machine could not run a fit ({failure.message}).")
    require_disk_space()
