"""Refuses Python's writes outside a run's own folders, and its connections to the outside.

This is the protection where a machine forbids namespaces. Native code and other programs pass it.
"""

from __future__ import annotations

import errno
import os
import stat
import sys
from typing import Any, Collection

WRITE_REFUSED = "boostdrift does not let this code write outside its copy of the project"
CONNECTION_REFUSED = "boostdrift runs this code without the network"
WRITING_FLAGS = os.O_WRONLY | os.O_RDWR | os.O_APPEND | os.O_CREAT | os.O_TRUNC
# For each event that changes a file, the places of the path and of its folder's descriptor.
CHANGES = {
    "os.mkdir": [(0, 2)], "os.remove": [(0, 1)], "os.rmdir": [(0, 1)], "os.chmod": [(0, 2)],
    "os.utime": [(0, 3)], "os.rename": [(0, 2), (1, 3)], "os.symlink": [(1, 2)],
    "os.link": [(0, 2), (1, 3)],
}  # fmt: skip
NETWORK_EVENTS = ("socket.connect", "socket.sendto", "socket.getaddrinfo", "socket.gethostbyname")
THIS_MACHINE = ("", "localhost", "0.0.0.0", "::", "::1", "::ffff:127.0.0.1")
# In /proc/net, the states of a TCP socket that listens and of a UDP socket that is bound.
WAITING = {"tcp": "0A", "tcp6": "0A", "udp": "07", "udp6": "07"}

_rules: dict[str, Any] = {}


def install(rules: dict[str, Any]) -> None:
    """`rules` has the `writable` folders, whether `network` is on, and the ports of `services`."""
    if not _rules:
        _rules.update(rules)
        _guard_sqlite()
        sys.addaudithook(_audit)


def check_write(path: Any, follow: bool = True) -> None:
    if _rules and not isinstance(path, int) and not _is_writable(os.fsdecode(path), follow):
        raise PermissionError(errno.EACCES, WRITE_REFUSED, path)


def outside_address(
    event: str, arguments: tuple[Any, ...], services: Collection[int]
) -> str | None:
    """The address in one of NETWORK_EVENTS, unless it is one that the run itself may have opened.

    `services` are the ports on which this machine listened before the run began.
    """
    is_lookup = event in ("socket.getaddrinfo", "socket.gethostbyname")
    address = (*arguments, None)[:2] if is_lookup else arguments[1]
    if isinstance(address, (str, bytes)):
        return os.fsdecode(address) if _is_socket_of_service(os.fsdecode(address)) else None
    if not isinstance(address, tuple) or not isinstance(address[0], (str, bytes)):
        return None
    host, port = os.fsdecode(address[0]), address[1]
    is_local = host in (*THIS_MACHINE, os.uname().nodename) or host.startswith("127.")
    if is_local and (is_lookup or port not in services):
        return None
    return f"{host}:{port}" if port else host


def listening_ports() -> set[int]:
    ports = set()
    for protocol, state in WAITING.items():
        if os.path.exists(f"/proc/net/{protocol}"):
            with open(f"/proc/net/{protocol}") as table:
                rows = [line.split() for line in table]
            ports |= {int(row[1].rpartition(":")[2], 16) for row in rows if row[3] == state}
    return ports


def _audit(event: str, arguments: tuple[Any, ...], is_finalizing: Any = sys.is_finalizing) -> None:
    if is_finalizing():
        return
    if event == "os.truncate" or (event == "open" and arguments[2] & WRITING_FLAGS):
        check_write(arguments[0])
    elif event in CHANGES:
        for path_place, descriptor_place in CHANGES[event]:
            _check_change(event, arguments[path_place], arguments[descriptor_place])
    elif event in NETWORK_EVENTS and not _rules["network"]:
        address = outside_address(event, arguments, _rules["services"])
        if address:
            raise OSError(errno.ENETUNREACH, CONNECTION_REFUSED, address)


def _check_change(event: str, path: Any, folder_descriptor: int | None) -> None:
    if isinstance(path, int):
        return
    if folder_descriptor is not None and folder_descriptor >= 0:
        path = os.path.join(f"/dev/fd/{folder_descriptor}", os.fsdecode(path))
    # Programs make folders that may be there already, and expect to be told so.
    if not (event == "os.mkdir" and os.path.isdir(path)):
        check_write(path, follow=event in ("os.chmod", "os.utime"))


def _is_socket_of_service(path: str) -> bool:
    """In namespaces, a service's socket file is covered by a file of another kind."""
    if not os.path.exists(path):
        return False
    return not _is_writable(path, True) if _rules else not stat.S_ISSOCK(os.stat(path).st_mode)


def _is_writable(path: str, follow: bool) -> bool:
    folder, name = os.path.split(os.path.abspath(path))
    real = os.path.realpath(path) if follow else os.path.join(os.path.realpath(folder), name)
    folders = (*_rules["writable"], "/dev", "/proc")
    return (real + os.sep).startswith(tuple(each + os.sep for each in folders))


def _guard_sqlite() -> None:
    """SQLite writes without telling Python, so a database outside is opened for reading alone."""
    try:
        import sqlite3.dbapi2
    except ImportError:
        return
    connect = sqlite3.connect

    def guarded(database: Any, *args: Any, **kwargs: Any) -> Any:
        path = sqlite_file(database)
        is_outside = path is not None and not _is_writable(path, True)
        if path is not None and not os.path.exists(path):
            check_write(path)
        connection = connect(database, *args, **kwargs)
        if is_outside:
            connection.execute("PRAGMA query_only = ON")
        return connection

    sqlite3.connect = sqlite3.dbapi2.connect = guarded


def sqlite_file(database: Any) -> str | None:
    """None for a database in memory."""
    name = os.fsdecode(database)
    path = name[len("file:") :].partition("?")[0] if name.startswith("file:") else name
    return None if path in ("", ":memory:") or "mode=memory" in name else path
