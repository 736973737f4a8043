import os
import subprocess

import pytest

from boostdrift.sides.environments import building
from tests.locks import serve_index, write_wheel

RELEASES = {
    "base": {"1.0": [], "1.5": [], "2.0": []},
    "trees": {"1.0": ["base<2"], "2.0": ["base>=2", "leaf"]},
    "leaf": {"1.0": [], "1.1": []},
    "other": {"1.0": [], "2.0": []},
    "frames": {"1.0": ["leaf; extra == 'plots'"]},
    "pytest": {"1.0": [], "2.0": []},
    "numpy": {"1.0": [], "2.0": [], "2.1": []},
    "xgboost": {"2.0": [], "3.0": []},
    "xgboost-cpu": {"2.0": [], "3.0": []},
    "wrapper": {"1.0": ["xgboost"]},
}


@pytest.fixture(scope="session")
def packages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("index")
    for name, releases in RELEASES.items():
        for version, needs in releases.items():
            write_wheel(folder / name, name, version, needs)
    write_wheel(folder / "modern", "modern", "1.0")
    write_wheel(folder / "modern", "modern", "2.0", python=">=3.99")
    return folder


@pytest.fixture
def index(packages, tmp_path, monkeypatch):
    """The only index, with caches of its own, since tests damage them."""
    for name in [x for x in os.environ if x.startswith(("UV_", "PIP_")) and "INDEX" in x]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("BOOSTDRIFT_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("UV_CACHE_DIR", str(tmp_path / "uv"))
    monkeypatch.setenv("UV_PYTHON_DOWNLOADS", "never")
    monkeypatch.setenv("UV_HTTP_RETRIES", "0")
    with serve_index(packages) as server:
        # This is the weakest way to name an index, so a project's own still comes first.
        monkeypatch.setenv("PIP_INDEX_URL", server.url)
        yield server


@pytest.fixture
def top(tmp_path, index):
    (folder := tmp_path / "top").mkdir()
    return folder


@pytest.fixture
def write(top):
    def write(files, folder=top):
        for name, text in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)
        return folder

    return write


@pytest.fixture
def run_in():
    """Runs code in a lock's environment, which is checked as a new process would check it."""

    def run_in(lock, code):
        building._checked.clear()
        command = [building.interpreter(lock), "-c", code]
        return subprocess.check_output(command, text=True).strip()

    return run_in
