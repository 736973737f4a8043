"""Giving each call a worker, and keeping workers between calls."""

import os
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from threading import Lock
from typing import Any

from boostdrift.running.calls import FIT_HANDLER, Call
from boostdrift.running.folders import Place
from boostdrift.running.workers import Worker
from boostdrift.support import archive
from boostdrift.support.files import cache_folder

MOST_IDLE = 3 * (os.cpu_count() or 1)


@dataclass(frozen=True)
class Conditions:
    """How a call is run. Only `threads` can change its outcome."""

    run: str
    threads: int
    cores: int
    timeout: float | None


class Pool:
    def __init__(self) -> None:
        self._idle: list[Worker] = []
        self._busy: set[Worker] = set()
        self._guard = Lock()
        self._closed = False

    def execute(self, call: Call, conditions: Conditions) -> Any:
        with ExitStack() as stack:
            place = stack.enter_context(call.folder.lease()) if call.folder else None
            files, confinement = {name: path.absolute() for name, path in call.files.items()}, None
            if place and place.sandbox:
                confinement = stack.enter_context(place.sandbox.confine())
                # A file of the checkout is covered by the side's own version of it.
                files = {name: place.sandbox.original(x.resolve()) for name, x in files.items()}
            request = {
                "handler": call.handler,
                "job": archive.pack(call.job),
                "files": {name: str(path) for name, path in files.items()},
                "imports": call.imports,
                "folder": place and _folder(place, call.from_top),
                "confinement": confinement,
                "context": _context(call, conditions),
            }
            worker = self._take(call, conditions.threads)
            stack.callback(self._give_back, worker)
            if place and not hasattr(os, "fork"):
                stack.callback(worker.kill)
            return worker.ask(request, conditions.timeout)

    def idle_keys(self) -> set[tuple[str, bool]]:
        with self._guard:
            return {worker.key[0] for worker in self._idle}

    def release_idle(self) -> None:
        with self._guard:
            workers, self._idle = self._idle, []
        for worker in workers:
            worker.kill()

    def close(self) -> None:
        with self._guard:
            self._closed = True
            self._idle += self._busy
        self.release_idle()

    def _take(self, call: Call, threads: int) -> Worker:
        with self._guard:
            worker = next((x for x in self._idle if x.key == (call.worker_key, threads)), None)
            if worker:
                self._idle.remove(worker)
        worker = worker or Worker(call, threads)
        with self._guard:
            self._busy.add(worker)
            if self._closed:
                worker.kill()
        return worker

    def _give_back(self, worker: Worker) -> None:
        with self._guard:
            self._busy.discard(worker)
            if worker.process.returncode is None:
                self._idle.append(worker)
            if len(self._idle) > MOST_IDLE:
                self._idle.pop(0).kill()


def journal_of(call: Call) -> Path | None:
    """Where a search keeps its finished trials, so that it can resume after an interrupt."""
    recipe = getattr(call.job, "recipe", None)
    resumable = recipe is not None and recipe.search and call.cacheable
    return cache_folder("searches") / call.key if resumable else None


def _folder(place: Place, from_top: bool) -> dict[str, Any]:
    path = [] if from_top else [place.project, place.project / "src"]
    return {
        "folder": str(place.top if from_top else place.project),
        "path": list(map(str, path)),
        "sites": [str(place.site)] if place.site else [],
    }


def _context(call: Call, conditions: Conditions) -> dict[str, Any]:
    if call.handler != FIT_HANDLER:
        return {}
    journal = journal_of(call)
    return {"run": conditions.run, "cores": conditions.cores, "journal": journal and str(journal)}
