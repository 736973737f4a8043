"""Starts the recorder in any Python of a side's environment that a command's run has started.

Every built environment imports a copy of this file. A command can clear its variables, but it
cannot change its ancestors, and the first of them names the file to run among its arguments.
"""

import os

OPTION = b"--start-with="


def _start_file() -> bytes:
    pid = os.getppid()
    while pid > 1:
        with open(f"/proc/{pid}/cmdline", "rb") as file:
            for word in file.read().split(b"\0"):
                if word.startswith(OPTION) and word.endswith(b"/boostdrift_start.py"):
                    return word[len(OPTION) :]
        with open(f"/proc/{pid}/stat", "rb") as file:
            pid = int(file.read().rpartition(b")")[2].split()[1])
    return b""


def _start() -> None:
    try:
        path = _start_file()
    except OSError:
        # If this Python goes on to load a model library unrecorded, the check says so.
        return
    if path:
        with open(path, "rb") as file:
            exec(file.read(), {})


if __name__ == "boostdrift_hook":
    _start()
