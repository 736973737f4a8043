"""Moving this process into Linux namespaces of its own, where it can do no lasting harm.

The process must have a single thread. Its children inherit the namespaces, and all that was
mounted in them disappears with the last of them.
"""

from __future__ import annotations

import ctypes
import fcntl
import os
import socket
import struct
from contextlib import ExitStack, suppress
from typing import Any, NamedTuple, Sequence

CLONE_NEWNS, CLONE_NEWIPC, CLONE_NEWUSER, CLONE_NEWNET = 0x20000, 0x8000000, 0x10000000, 0x40000000
MS_REC, MS_PRIVATE = 0x4000, 0x40000
# The C library has no functions for these calls. Their numbers are the same on every processor.
OPEN_TREE, MOVE_MOUNT, MOUNT_SETATTR = 428, 429, 442
AT_FDCWD, AT_EMPTY_PATH, AT_RECURSIVE = -100, 0x1000, 0x8000
OPEN_TREE_CLONE, MOVE_MOUNT_F_EMPTY_PATH, MOUNT_ATTR_RDONLY = 1, 4, 1
SIOCSIFFLAGS, IFF_UP = 0x8914, 1

_libc = ctypes.CDLL(None, use_errno=True)


class Mount(NamedTuple):
    """Shows `source` at `target`. The kinds are:

    - "read-only" and "writable", which show the source itself;
    - "overlay", which shows the source and sends every write to `upper`;
    - "memory", which is an empty folder;
    - "socket", which is read-only, and is passed over if the socket has gone.
    """

    kind: str
    target: str
    source: str = ""
    upper: str = ""
    # An empty folder on the same disk as `upper`, which the kernel needs.
    work: str = ""


def enter(mounts: Sequence[Sequence[str]], network: bool) -> None:
    """Afterwards only what `mounts` makes writable is writable. They are made in their order."""
    _unshare(network)
    _check(_libc.mount(None, b"/", None, MS_REC | MS_PRIVATE, None), "/")
    planned = [Mount(*fields) for fields in mounts]
    with ExitStack() as descriptors:
        # A mount may cover the source of a later one, so every source is opened first.
        sources = [_open_sources(mount, descriptors) for mount in planned]
        writable = []
        for mount, opened in zip(planned, sources):
            _mount(mount, opened)
            if mount.kind in ("writable", "overlay", "memory"):
                writable.append(_open(mount.target, descriptors))
        _set_read_only(_open("/", descriptors), True)
        for descriptor in writable:
            _set_read_only(descriptor, False)
    if not network:
        with socket.socket() as handle:
            fcntl.ioctl(handle, SIOCSIFFLAGS, struct.pack("16sh22x", b"lo", IFF_UP))


def _unshare(network: bool) -> None:
    flags = CLONE_NEWNS | CLONE_NEWIPC | (0 if network else CLONE_NEWNET)
    user, group = os.geteuid(), os.getegid()
    # Root needs no user namespace, in which it would lose its rights to other users' files.
    if _libc.unshare(flags) == 0:
        return
    _check(_libc.unshare(flags | CLONE_NEWUSER), "a user namespace")
    settings = {"setgroups": "deny", "uid_map": f"{user} {user} 1", "gid_map": f"{group} {group} 1"}
    for name, text in settings.items():
        with open(f"/proc/self/{name}", "w") as file:  # noqa: PTH123
            file.write(text)


def _open_sources(mount: Mount, descriptors: ExitStack) -> list[int]:
    if mount.kind == "memory":
        return []
    if mount.kind == "overlay":
        return [_open(folder, descriptors) for folder in (mount.source, mount.upper, mount.work)]
    flags = OPEN_TREE_CLONE | AT_RECURSIVE | os.O_CLOEXEC
    clone = _syscall(OPEN_TREE, AT_FDCWD, os.fsencode(mount.source), flags)
    if clone < 0 and mount.kind == "socket":
        return []
    _check(clone, mount.source)
    descriptors.callback(os.close, clone)
    return [clone]


def _mount(mount: Mount, sources: list[int]) -> None:
    target = os.fsencode(mount.target)
    if mount.kind == "socket":
        for source in sources:
            _syscall(MOVE_MOUNT, source, b"", AT_FDCWD, target, MOVE_MOUNT_F_EMPTY_PATH)
        return
    # A target that lies in an earlier mount, such as a cache inside the checkout, may be missing.
    with suppress(FileExistsError):
        os.makedirs(target)  # noqa: PTH103
    if mount.kind == "memory":
        result = _libc.mount(b"tmpfs", target, b"tmpfs", 0, None)
    elif mount.kind == "overlay":
        # Descriptors stand in for the paths, which may hold the commas and colons of this syntax.
        lower, upper, work = (f"/proc/self/fd/{source}" for source in sources)
        options = f"lowerdir={lower},upperdir={upper},workdir={work},userxattr,index=off,volatile"
        result = _libc.mount(b"overlay", target, b"overlay", 0, options.encode())
    else:
        result = _syscall(MOVE_MOUNT, sources[0], b"", AT_FDCWD, target, MOVE_MOUNT_F_EMPTY_PATH)
    _check(result, mount.target)


def _set_read_only(descriptor: int, read_only: bool) -> None:
    """Read-only reaches every mount below. Writable is for the one mount alone."""
    to_set, to_clear = (MOUNT_ATTR_RDONLY, 0) if read_only else (0, MOUNT_ATTR_RDONLY)
    attributes = struct.pack("4Q", to_set, to_clear, 0, 0)
    flags = AT_EMPTY_PATH | (AT_RECURSIVE if read_only else 0)
    _check(_syscall(MOUNT_SETATTR, descriptor, b"", flags, attributes, len(attributes)), "mounts")


def _open(path: str, descriptors: ExitStack) -> int:
    descriptor = os.open(path, os.O_PATH)
    descriptors.callback(os.close, descriptor)
    return descriptor


def _syscall(*arguments: Any) -> int:
    words = [ctypes.c_long(value) if isinstance(value, int) else value for value in arguments]
    return int(_libc.syscall(*words))


def _check(result: int, subject: str) -> None:
    if result < 0:
        number = ctypes.get_errno()
        raise OSError(number, f"cannot isolate {subject}: {os.strerror(number)}")
