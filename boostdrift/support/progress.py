"""Messages and progress on standard error: one bar at a terminal, a line now and then in a log."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from boostdrift.support.masking import mask

SECONDS_BETWEEN_LINES = 15.0


def say(message: str) -> None:
    print(mask(message), file=sys.stderr, flush=True)


@dataclass(eq=False)
class Step:
    title: str
    total: int
    done: int = 0


class Steps:
    """The steps that are under way in any thread, as one label and one count."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.active: list[Step] = []

    def combined(self) -> Step:
        with self.lock:
            title = ", ".join(dict.fromkeys(step.title for step in self.active))
            total = sum(step.total for step in self.active)
            return Step(mask(title), total, sum(step.done for step in self.active))


_steps = Steps()
_showing = threading.Lock()


@contextmanager
def progress_bar() -> Iterator[None]:
    """Shows every `progress` inside it on one bar. An inner `progress_bar` adds nothing."""
    if not _showing.acquire(blocking=False):
        yield
        return
    try:
        with _bar() if sys.stderr.isatty() else _lines():
            yield
    finally:
        _showing.release()


@contextmanager
def progress(title: str, total: int) -> Iterator[Callable[[], None]]:
    """Yields the function to call each time that one of `total` things is done."""
    step, alone = Step(title, total), not _showing.locked()

    def advance() -> None:
        with _steps.lock:
            step.done += 1

    with progress_bar():
        with _steps.lock:
            _steps.active.append(step)
        try:
            yield advance
        finally:
            with _steps.lock:
                _steps.active.remove(step)
    if alone and step.done and not sys.stderr.isatty():
        # Nothing else in a stage's log says how much it did.
        say(_line(step))


def _line(step: Step) -> str:
    return f"{step.title}: {step.done}/{step.total}"


@contextmanager
def _lines() -> Iterator[None]:
    ended = threading.Event()

    def report() -> None:
        last = ""
        while not ended.wait(SECONDS_BETWEEN_LINES):
            step = _steps.combined()
            if step.title and _line(step) != last:
                say(last := _line(step))

    reporter = threading.Thread(target=report, daemon=True)
    reporter.start()
    try:
        yield
    finally:
        ended.set()
        reporter.join()


@contextmanager
def _bar() -> Iterator[None]:
    from rich.console import Console
    from rich.live import Live
    from rich.progress_bar import ProgressBar
    from rich.table import Table
    from rich.text import Text

    def draw() -> Table:
        step, row = _steps.combined(), Table.grid(padding=(0, 1))
        # A bar with no total pulses, which shows life while one long thing runs.
        bar = ProgressBar(step.total if step.done else None, step.done, width=24)
        row.add_row(bar, Text(_line(step) if step.title else "Working", no_wrap=True))
        return row

    # Standard output may be a file or a pipe, so it must not be sent to the bar's terminal.
    with Live(
        console=Console(stderr=True), get_renderable=draw, transient=True, redirect_stdout=False
    ):
        yield
