"""Checks on machines with and without namespaces, and a server that a command might upload to."""

import os
import subprocess
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from tests.commands.teams import check
from tests.projects import run

HAS_NAMESPACES = subprocess.run(["unshare", "-Urmn", "true"], check=False).returncode == 0
# As in a container, the kernel itself refuses every new namespace.
FORBID = 'for kind in user mnt; do echo 0 > /proc/sys/user/max_${kind}_namespaces; done; exec "$@"'
STARTS = {
    "namespaces": [],
    "guard": ["unshare", "-Ur", "sh", "-c", FORBID, "-"] if HAS_NAMESPACES else [],
    # It has no privileges, and every file of another group is foreign to it.
    "not root": ["unshare", "--map-user=1234", "--map-group=1234"],
}
needs_namespaces = pytest.mark.skipif(not HAS_NAMESPACES, reason="This machine forbids namespaces.")
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="It needs root.")


def protections(*names):
    marks = {name: [] if name == "guard" else needs_namespaces for name in names}
    return pytest.mark.parametrize("protection", [pytest.param(x, marks=marks[x]) for x in names])


def compare_under(protection, folder, *arguments, status, **variables):
    """The report, or the message where there is none. The command is `python train.py`."""
    words = [*arguments, *([] if "--" in arguments else ["--", "python", "train.py"])]
    start = STARTS[protection]
    if status == 2:
        return run(folder, *start, "boostdrift", "compare", *words, status=2, **variables)
    return check(folder, "compare", *words, status=status, start=start, **variables)


@contextmanager
def mock_server():
    """Gives its address, and the paths that it was asked for."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_response(200)
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_port}", requests
        finally:
            server.shutdown()
