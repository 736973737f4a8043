"""What the supervisor sees of a command from outside, whatever language that is written in."""

import ctypes
import os
import re
import shutil
import struct
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import psutil

# The compiled parts of the model libraries, as a process that has imported one maps them.
MODEL_LIBRARY = re.compile(rb"/(sklearn/__check_build/|libxgboost|lib_lightgbm|_catboost\.)")
IN_CLOSE_NOWRITE, IN_Q_OVERFLOW, IN_ISDIR = 0x10, 0x4000, 0x40000000
EVENT = struct.Struct("iIII")
# With less room than this, some write has failed or is about to.
LEAST_ROOM = 2**20


class Reads:
    """The files that are read in some folders. An overlay keeps no access times for lent files."""

    def __init__(self, top: str, folders: Iterable[str]) -> None:
        # None once some reads may have been missed.
        self.paths: set[str] | None = set()
        self._folders: dict[int, str] = {}
        self._queue = -1
        libc = ctypes.CDLL(None)
        for folder in folders:
            if self._queue < 0:
                self._queue = libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
            path = Path(top, folder)
            watch = libc.inotify_add_watch(self._queue, bytes(path), IN_CLOSE_NOWRITE)
            if watch < 0 and path.exists():
                self.paths = None
                return
            self._folders[watch] = folder

    def collect(self) -> None:
        with suppress(BlockingIOError):
            while self.paths is not None and self._folders:
                self._add(os.read(self._queue, 2**20))

    def _add(self, events: bytes) -> None:
        offset = 0
        while offset < len(events) and self.paths is not None:
            watch, mask, _, length = EVENT.unpack_from(events, offset)
            offset += EVENT.size + length
            name = os.fsdecode(events[offset - length : offset].rstrip(b"\0"))
            if mask & IN_Q_OVERFLOW:
                self.paths = None
            elif mask & IN_CLOSE_NOWRITE and not mask & IN_ISDIR:
                self.paths.add(f"{self._folders[watch]}/{name}".lstrip("/"))


class Unrecorded:
    """The programs that load a model library without the recorder."""

    def __init__(self, marker: str) -> None:
        self.programs: set[str] = set()
        self._marker = os.fsencode(Path(marker).name)

    def collect(self) -> None:
        for process in psutil.Process().children(recursive=True):
            with suppress(OSError, psutil.Error):
                mapped = Path(f"/proc/{process.pid}/maps").read_bytes()
                # A process that is exiting may have let go of the marker, and of its stack too.
                is_whole = b"[stack]" in mapped and process.status() != psutil.STATUS_ZOMBIE
                if is_whole and self._marker not in mapped and MODEL_LIBRARY.search(mapped):
                    self.programs.add(process.exe())


def disk_is_full(folder: str) -> bool:
    return shutil.disk_usage(folder).free < LEAST_ROOM


def tried_the_network() -> bool:
    """In a network namespace of our own, whether any program has sought a route or a DNS server."""
    lines = [line.split() for line in Path("/proc/net/snmp").read_text().splitlines()]
    counts: dict[str, str] = {}
    for names, values in zip(lines[::2], lines[1::2], strict=True):
        counts.update(zip(names, values, strict=True))
    return counts["OutNoRoutes"] != "0" or counts["NoPorts"] != "0"
