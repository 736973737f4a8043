"""Tells threads, forks and joblib's tasks which fit or loop they belong to."""

from __future__ import annotations

import os
import threading
import time
from contextlib import suppress
from typing import Any

from boostdrift_recorder.watch import seeds, session
from boostdrift_recorder.watch.session import Scope, context
from boostdrift_recorder.watch.wrapping import hidden_frame, wrap


def follow_threads_and_forks() -> None:
    wrap(threading.Thread, "start", _start_thread)
    os.register_at_fork(after_in_child=lambda: setattr(context, "pooled", True))


def follow_joblib(module: Any) -> None:
    wrap(module.Parallel, "__call__", _run_loop)


@hidden_frame
def _start_thread(start: Any, thread: Any) -> Any:
    with suppress(Exception):
        session.inherited.set(thread, (context.scope, [] if context.inside else session.callers()))
    return start(thread)


class _Loop:
    """What the tasks of one call of `Parallel` inherit. It goes to other processes with them."""

    def __init__(self, is_parallel: bool) -> None:
        self.process = os.getpid()
        self.scope = context.scope if context.inside else None
        self.callers = [] if context.inside else session.callers()
        self.order = [*context.task, time.monotonic_ns()]
        self.pooled, self.process_started = context.pooled, context.process_started
        self.seed = seeds.next_loop_seed() if is_parallel and not context.inside_ours else 0


@hidden_frame
def _run_loop(call: Any, parallel: Any, iterable: Any) -> Any:
    # The workers of another backend may be on other machines, without the recorder.
    backend = type(getattr(parallel, "_backend", None)).__module__
    if not backend.startswith("joblib._parallel_backends"):
        return call(parallel, iterable)
    loop = _Loop(is_parallel=parallel.n_jobs not in (None, 1))
    tasks = (
        (_Task(function, loop, place), args, kwargs)
        for place, (function, args, kwargs) in enumerate(iterable)
    )
    # joblib prints its progress in another way if it knows the number of tasks.
    return call(parallel, list(tasks) if hasattr(iterable, "__len__") else tasks)


class _Task:
    def __init__(self, function: Any, loop: _Loop, place: int) -> None:
        self.function, self.loop, self.place = function, loop, place

    @hidden_frame
    def _run_task(self, /, *args: Any, **kwargs: Any) -> Any:
        loop = self.loop
        before = dict(vars(context))
        scope = loop.scope
        if loop.process != os.getpid():
            # Which worker gets which task is a matter of chance, so the task decides the stream.
            seeds.reseed(seeds.derived(loop.seed, self.place))
            scope = scope and Scope(scope.is_ours)
        context.scope, context.callers = scope, loop.callers
        context.task, context.pooled = [*loop.order, self.place], loop.pooled
        context.process_started = loop.process_started
        try:
            return self.function(*args, **kwargs)
        finally:
            vars(context).update(before)
            if scope is not None and scope is not loop.scope:
                scope.is_open = False

    __call__ = _run_task
