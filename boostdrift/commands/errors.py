"""Reading what went wrong from the output of a command that failed."""

import re
from pathlib import Path

from boostdrift.commands.process.running import COLOURS, LONGEST_MESSAGE, Finished

# Without this, Hydra catches the exception, and may print neither its traceback nor its class.
FULL_ERRORS = {"HYDRA_FULL_ERROR": "1"}
FRAME = re.compile(r'^\s*File "(.+)", line (\d+)', re.MULTILINE)
EXCEPTION = re.compile(r"([A-Za-z_][\w.]*(?:Error|Exception))(: .*)?$", re.ASCII)
# How programs mark the line that matters. Advice and thanks often follow it.
MARKED = re.compile(r"(\S+:? )?(error|fatal)\b", re.IGNORECASE)
# `make` and DVC end with a line of their own, which says only that a step failed.
WRAPPER = re.compile(r"make(\[\d+\])?: |ERROR: failed to reproduce .*exited with")
LAST_LINES, LONGEST_LINE = 12, 200


def last_error(finished: Finished, top: Path) -> tuple[str, str | None]:
    """What went wrong, and the last place in the project's own code, such as "train.py:21"."""
    if finished.timed_out:
        return f"no result after {finished.seconds:.0f} s", None
    if finished.signal:
        return f"the process died ({finished.signal})", None
    # A logger may send the traceback to standard output.
    streams = [COLOURS.sub("", text) for text in (finished.stderr, finished.stdout)]
    text = next((text for text in streams if "Traceback (most recent" in text), streams[0])
    message = _message(text) or f"exit status {finished.status}"
    # An error from a child process has its own traceback before the parent's.
    places = [_place(file, line, top) for file, line in FRAME.findall(text)]
    place = next(filter(None, reversed(places)), None)
    return message.strip().replace(f"{top}/", "")[:LONGEST_MESSAGE], place


def error_class(message: str | None) -> str | None:
    """Such as "ValueError". Unlike the rest of a message, it cannot quote the user's rows."""
    exception = EXCEPTION.match(message or "")
    return exception[1].rpartition(".")[2] if exception else None


def last_lines(finished: Finished) -> list[str]:
    """The end of what it printed. Errors count for more, so they come last."""
    lines = _lines(COLOURS.sub("", f"{finished.stdout}\n{finished.stderr}"))
    return [line[:LONGEST_LINE] for line in lines[-LAST_LINES:]]


def _message(text: str) -> str | None:
    _, has_traceback, rest = text.rpartition("Traceback (most recent")
    lines = _lines(rest)
    if has_traceback:
        unindented = [line for line in lines[1:] if not line[0].isspace()]
        if exception := next(filter(EXCEPTION.match, unindented), None) or "".join(unindented[:1]):
            return exception
    telling = [line for line in reversed(lines) if not WRAPPER.match(line)]
    marked = [line for line in telling[:LAST_LINES] if EXCEPTION.match(line) or MARKED.match(line)]
    return next(iter(marked or telling), None)


def _lines(text: str) -> list[str]:
    return [line for line in text.splitlines() if line.strip()]


def _place(file: str, line: str, top: Path) -> str | None:
    # Python 3.8 names the script as it was typed, and Cython names files that do not exist.
    path = (top / file).resolve()
    if path.is_relative_to(top.resolve()) and (Path(file).is_absolute() or path.is_file()):
        return f"{path.relative_to(top.resolve()).as_posix()}:{line}"
    return None
