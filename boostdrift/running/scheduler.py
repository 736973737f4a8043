"""Sharing this machine's cores among the calls of any number of threads."""

from concurrent.futures import Future
from dataclasses import dataclass, field
from threading import Condition, Thread
from typing import Any

from boostdrift.running.calls import Call
from boostdrift.running.pool import Conditions, Pool


@dataclass(eq=False)
class Waiting:
    call: Call
    conditions: Conditions
    alone: bool
    future: Future[Any] = field(default_factory=Future)


class LocalScheduler:
    def __init__(self, slots: int) -> None:
        self._pool, self._changed = Pool(), Condition()
        self._waiting: list[Waiting] = []
        self._running: list[Waiting] = []
        self._closed = False
        self._threads = [Thread(target=self._serve, daemon=True) for _ in range(slots)]
        for thread in self._threads:
            thread.start()

    def submit(
        self, calls: list[tuple[Call, Conditions]], alone: bool = False
    ) -> list[Future[Any]]:
        """With `alone`, each call has the machine's memory to itself."""
        entries = [Waiting(call, conditions, alone) for call, conditions in calls]
        with self._changed:
            if self._closed:
                raise InterruptedError
            self._waiting = sorted([*self._waiting, *entries], key=lambda x: -x.call.cost)
            self._changed.notify_all()
        return [entry.future for entry in entries]

    def close(self) -> None:
        with self._changed:
            self._closed = True
            for entry in self._waiting:
                entry.future.set_exception(InterruptedError())
            self._waiting = []
            self._changed.notify_all()
        self._pool.close()

    def _serve(self) -> None:
        while True:
            with self._changed:
                while not (entry := self._next()):
                    if self._closed:
                        return
                    self._changed.wait()
                self._waiting.remove(entry)
                self._running.append(entry)
            try:
                if entry.alone:
                    self._pool.release_idle()
                entry.future.set_result(self._pool.execute(entry.call, entry.conditions))
            except BaseException as error:
                entry.future.set_exception(error)
            with self._changed:
                self._running.remove(entry)
                self._changed.notify_all()

    def _next(self) -> Waiting | None:
        if any(entry.alone for entry in self._running):
            return None
        if lone := next((entry for entry in self._waiting if entry.alone), None):
            return None if self._running else lone
        # Starting a worker takes longer than most fits, so one that is idle goes first.
        idle = self._pool.idle_keys()
        busy = {entry.call.worker_key for entry in self._running}
        return (
            next((x for x in self._waiting if x.call.worker_key in idle - busy), None)
            or next((x for x in self._waiting if x.call.worker_key not in busy), None)
            or next((x for x in self._waiting if x.call.worker_key in idle), None)
            or next(iter(self._waiting), None)
        )
