"""Locks as their own tools write them, and a small package index to lock against."""

import base64
import hashlib
import io
import json
import os
import subprocess
import threading
import zipfile
from contextlib import contextmanager
from functools import cache, partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory

from uv import find_uv_bin

from boostdrift.sides.environments.pythons import find_python

FILES = {
    "requirements": "requirements.txt",
    "uv": "uv.lock",
    "pylock": "pylock.toml",
    "poetry": "poetry.lock",
    "pipenv": "Pipfile.lock",
}


def write_lock(folder, kind, pins, python="3.11", index=None):
    """Writes the lock and the file that it is made from, and returns the lock's path.

    Called again with other pins, it updates both as a bot would. All kinds but `requirements`
    state the Python. `index` is a URL to use in place of the public index.
    """
    folder.mkdir(parents=True, exist_ok=True)
    path = find_python(python, "the test").path
    minor = ".".join(python.split(".")[:2])
    project = f'[project]\nname = "team"\nversion = "0"\nrequires-python = "=={minor}.*"\n'
    project += f"dependencies = {json.dumps(list(pins))}\n"
    uv_index = (
        f'[[tool.uv.index]]\nname = "own"\nurl = "{index}"\ndefault = true\n' if index else ""
    )
    if kind == "requirements":
        source = "\n".join([*([f"-i {index}"] if index else []), *pins])
        options = ["--generate-hashes", "--no-header", *(["--emit-index-url"] if index else [])]
        uv(folder, "pip", "compile", "-", "-p", path, "-o", FILES[kind], *options, text=source)
    elif kind in ("uv", "pylock"):
        (folder / "pyproject.toml").write_text(project + uv_index)
        uv(folder, "lock", "-p", path)
        if kind == "pylock":
            uv(folder, "export", "-p", path, "--no-header", "-o", FILES[kind])
            (folder / "uv.lock").unlink()
    elif kind == "poetry":
        source = f'[[tool.poetry.source]]\nname = "own"\nurl = "{index}"\n' if index else ""
        (folder / "pyproject.toml").write_text(
            f"{project}[tool.poetry]\npackage-mode = false\n{source}"
        )
        run_tool(folder, "poetry", "lock")
    else:
        source = f'[[source]]\nname = "own"\nurl = "{index}"\nverify_ssl = false\n' if index else ""
        packages = "".join('"{}" = "=={}"\n'.format(*pin.split("==")) for pin in pins)
        requires = f'[requires]\npython_version = "{minor}"\n'
        (folder / "Pipfile").write_text(f"{source}[packages]\n{packages}{requires}")
        run_tool(folder, "pipenv", "--python", path, "lock")
    return folder / FILES[kind]


def uv(folder, *arguments, text="", variables=None):
    finished = subprocess.run(
        [find_uv_bin(), *map(str, arguments)],
        cwd=folder,
        input=text,
        capture_output=True,
        text=True,
        env=variables,
    )
    assert finished.returncode == 0, finished.stdout + finished.stderr


@cache
def _tools_home():
    return TemporaryDirectory(prefix="lock-tools-")


def run_tool(folder, tool, *arguments, **settings):
    """Runs Poetry or Pipenv from an environment of its own. `tool` may have a version."""
    home = Path(_tools_home().name)
    variables = {k: v for k, v in os.environ.items() if k not in ("VIRTUAL_ENV", "PIP_FIND_LINKS")}
    variables |= {
        "POETRY_CACHE_DIR": str(home / "poetry"),
        "POETRY_KEYRING_ENABLED": "false",
        "POETRY_VIRTUALENVS_CREATE": "false",
        "WORKON_HOME": str(home / "pipenv"),
        "PIPENV_CACHE_DIR": str(home / "pipenv-cache"),
        "PIPENV_IGNORE_VIRTUALENVS": "1",
        **settings,
    }
    # The project's own uv settings must not decide where the tool comes from.
    start = ("tool", "run", "--no-config", "--from", tool, tool.partition("==")[0])
    uv(folder, *start, *arguments, variables=variables)


def write_wheel(folder, name, version, needs=(), code="", python=None):
    """A wheel with one package, whose `VERSION` says which release was imported."""
    module = name.replace("-", "_")
    info = f"{module}-{version}.dist-info"
    metadata = [f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}"]
    metadata += [f"Requires-Dist: {need}" for need in needs]
    metadata += [
        f"Provides-Extra: {x.split('extra == ')[1][1:-1]}" for x in needs if "extra ==" in x
    ]
    metadata += [f"Requires-Python: {python}"] if python else []
    files = {
        f"{module}/__init__.py": f'VERSION = "{version}"\n{code}',
        f"{info}/METADATA": "\n".join(metadata) + "\n",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    record = [f"{info}/RECORD,,"]
    for path, text in files.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(text.encode()).digest()).decode()
        record.append(f"{path},sha256={digest.rstrip('=')},{len(text.encode())}")
    folder.mkdir(parents=True, exist_ok=True)
    wheel = folder / f"{module}-{version}-py3-none-any.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        for path, text in (files | {f"{info}/RECORD": "\n".join(record)}).items():
            archive.writestr(zipfile.ZipInfo(path), text)
    return wheel


class _Index(SimpleHTTPRequestHandler):
    def send_head(self):
        self.server.asked.append(self.path)
        login = self.server.login
        expected = login and f"Basic {base64.b64encode(login.encode()).decode()}"
        if login and self.headers.get("Authorization") != expected:
            return self.send_error(401)
        return super().send_head()

    def list_directory(self, path):
        links = [
            f'<a href="{x.name}#sha256={hashlib.sha256(x.read_bytes()).hexdigest()}">{x.name}</a>'
            for x in sorted(Path(path).glob("*.*"))
        ]
        page = f"<!DOCTYPE html><html><body>{''.join(links)}</body></html>".encode()
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.send_header("Content-Length", str(len(page)))
        self.send_header("Cache-Control", self.server.cache_control)
        self.end_headers()
        return io.BytesIO(page)

    def log_message(self, *arguments):
        pass


@contextmanager
def serve_index(folder, login=None):
    """Serves `folder/NAME/*.whl`. The server has `url`, and `asked`, the paths of its requests."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Index, directory=folder)) as server:
        server.login, server.asked, server.folder = login, [], folder
        server.cache_control = "no-store"
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
