"""Noticing that a cached environment is no longer what was installed."""

import base64
import csv
import hashlib
import os
from collections import defaultdict
from pathlib import Path

from packaging.utils import canonicalize_name

BYTECODE = "__pycache__"
# The size and time of change of every file below a folder, by its relative path.
FileStates = dict[str, tuple[int, int]]


def file_states(folder: Path) -> FileStates:
    """Reads no content, so it takes a fraction of a second for a large environment."""
    found: FileStates = {}
    waiting = [("", str(folder))]
    while waiting:
        prefix, path = waiting.pop()
        with os.scandir(path) as entries:
            for entry in entries:
                # uv keeps a .lock at the top. One further down is a package's own file.
                if entry.name == BYTECODE or prefix + entry.name == ".lock":
                    continue
                if entry.is_dir(follow_symlinks=False):
                    waiting.append((f"{prefix}{entry.name}/", entry.path))
                elif entry.is_file():
                    status = entry.stat()
                    found[prefix + entry.name] = (status.st_size, status.st_mtime_ns)
    return found


def damaged_packages(site: Path, installed: FileStates) -> list[str]:
    """Packages whose files differ from what their wheel recorded.

    uv links files from its own cache, so an edit in any environment on this machine damages
    every later install of that release. Only files changed after the unpacking are read.
    """
    claims = defaultdict(list)
    for record in site.glob("*.dist-info/RECORD"):
        name = canonicalize_name(record.parent.name.partition("-")[0])
        unpacked = installed.get(f"{record.parent.name}/WHEEL", (0, 0))[1]
        for path, digest, size in filter(None, csv.reader(record.read_text("utf-8").splitlines())):
            if digest.startswith("sha256=") and not path.startswith("..") and BYTECODE not in path:
                claims[path].append((name, digest[7:], size, unpacked))

    def is_whole(path: str, digest: str, size: str, unpacked: int) -> bool:
        found = installed.get(path)
        if found is None or (size and found[0] != int(size)):
            return False
        return found[1] <= unpacked or _digest(site / path) == digest.rstrip("=")

    # Two packages may write the same file, and then only one of them finds its own.
    return sorted(
        {
            owner[0]
            for path, owners in claims.items()
            if not any(is_whole(path, *owner[1:]) for owner in owners)
            for owner in owners
        }
    )


def _digest(path: Path) -> str:
    with path.open("rb") as stream:
        digest = hashlib.file_digest(stream, "sha256").digest()
    return base64.urlsafe_b64encode(digest).decode().rstrip("=")
