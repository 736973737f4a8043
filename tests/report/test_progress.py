import io
import queue
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from boostdrift.support import progress as module
from boostdrift.support.progress import progress, progress_bar, say


def test_a_quick_check_writes_nothing_to_a_log(capsys, monkeypatch):
    monkeypatch.setattr(module, "SECONDS_BETWEEN_LINES", 3600)
    with progress_bar():
        for title in ("Installing", "Fitting"):
            with progress(title, 1) as advance:
                advance()
    assert not capsys.readouterr().err


def test_a_step_alone_says_how_much_it_did(capsys):
    with progress("Fitting", 2) as advance:
        advance()
        advance()
    assert capsys.readouterr().err.endswith("Fitting: 2/2\n")


def test_steps_in_several_threads_share_one_count(monkeypatch):
    lines, seen = queue.Queue(), threading.Event()
    monkeypatch.setattr(module, "SECONDS_BETWEEN_LINES", 0.01)
    monkeypatch.setattr(module, "say", lines.put)

    def work():
        with progress("Fitting", 5) as advance:
            advance()
            seen.wait()

    with progress_bar(), ThreadPoolExecutor(3) as pool:
        for _ in range(3):
            pool.submit(work)
        try:
            while (line := lines.get(timeout=300)) != "Fitting: 3/15":
                assert line.startswith("Fitting: ")
        finally:
            seen.set()


def test_a_terminal_has_one_bar_that_ends_with_the_check(monkeypatch, capsys):
    terminal = io.StringIO()
    terminal.isatty = lambda: True
    monkeypatch.setattr(sys, "stderr", terminal)
    monkeypatch.setenv("TERM", "xterm")
    with pytest.raises(KeyboardInterrupt), progress_bar():
        for title in ("Installing", "Fitting"):
            with progress(title, 1):
                say("a notice")
        print("a result")
        raise KeyboardInterrupt
    hide_cursor, show_cursor = "\x1b[?25l", "\x1b[?25h"
    assert terminal.getvalue().count(hide_cursor) == terminal.getvalue().count(show_cursor) == 1
    assert terminal.getvalue().count("a notice") == 2
    assert capsys.readouterr().out == "a result\n"
