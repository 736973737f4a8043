"""An environment holds what the lock's own tool installs, and what a team adds by hand."""

import subprocess
import sys

import pytest

from boostdrift.sides.environments.locks import move_pins, read_lock
from boostdrift.sides.environments.unjudged import refuse_unjudged_bumps
from tests.locks import run_tool, serve_index, uv, write_lock, write_wheel

PROJECT = '[project]\nname = "team"\nversion = "0"\nrequires-python = ">=3.11"\n'
# A namesake from another index shows in its last line.
INSTALLED = """
import importlib.metadata as m
for found in sorted(m.distributions(), key=lambda found: found.name):
    if found.name not in ("pip", "setuptools"):
        print(found.name, found.version, getattr(__import__(found.name), "PLACE", ""))
"""
needs_seed = pytest.mark.skipif(sys.version_info >= (3, 12), reason="venv has no setuptools")


def in_venv(folder):
    command = [folder / ".venv/bin/python", "-c", INSTALLED]
    return subprocess.check_output(command, text=True).strip()


@pytest.mark.upgrades
@pytest.mark.quick
def test_poetrys_own_extras_and_supplemental_sources(top, write, index, run_in, monkeypatch):
    monkeypatch.delenv("UV_CACHE_DIR")
    spare = top.parent / "spare"
    needs = ["other; extra == 'tables'", "arrows[fast]; extra == 'tables'", "leaf; extra == 'fast'"]
    write_wheel(spare / "arrows", "arrows", "1.0", needs)
    write_wheel(spare / "base", "base", "2.0", code="PLACE = 'spare'")
    with serve_index(spare) as supplemental:
        text = f"""[tool.poetry]
package-mode = false
[tool.poetry.dependencies]
python = "^3.11"
arrows = {{version = "*", extras = ["tables"]}}
base = "*"
[[tool.poetry.source]]
name = "spare"
url = "{supplemental.url}"
priority = "supplemental"
[[tool.poetry.source]]
name = "own"
url = "{index.url}"
"""
        unlocked = read_lock(write({"pyproject.toml": text}), top)
        uv(top, "venv", "-p", sys.executable)
        run_tool(top, "poetry", "install", POETRY_VIRTUALENVS_CREATE="true")
        assert run_in(read_lock(top, top), INSTALLED) == in_venv(top)
        assert "leaf" in in_venv(top) and run_in(unlocked, INSTALLED) == in_venv(top)


@pytest.mark.parametrize("is_served", [True, False])
def test_a_flat_index_of_uv(is_served, top, write, index, run_in):
    for version in ("1.0", "1.5"):
        write_wheel(top / "flat", "other", version, code="PLACE = 'flat'")
    with serve_index(top / "flat") as server:
        text = f"""{PROJECT}dependencies = ["other", "leaf"]
[tool.uv.sources]
other = {{index = "flat"}}
[[tool.uv.index]]
name = "flat"
url = "{server.url if is_served else "./flat"}"
format = "flat"
explicit = true
[[tool.uv.index]]
url = "{index.url}"
default = true
"""
        unlocked = read_lock(write({"pyproject.toml": text}), top)
        uv(top, "sync", "-p", sys.executable)
        lock = read_lock(top, top)
        assert run_in(lock, INSTALLED) == run_in(unlocked, INSTALLED) == in_venv(top)
        assert "other 1.0 flat" in run_in(move_pins(lock, ["other==1.0"]), INSTALLED)


@needs_seed
@pytest.mark.parametrize(("kind", "has_it"), [("requirements", "True"), ("uv", "False")])
def test_setuptools_is_there_as_in_a_new_venv(kind, has_it, top, index, run_in):
    write_lock(top, kind, ["leaf==1.0"], "3.11", index.url)
    lock = read_lock(top, top)
    code = "import importlib.util as u; print(bool(u.find_spec('pkg_resources')))"
    assert (run_in(lock, code), lock.versions) == (has_it, {"leaf": "1.0"})


@pytest.mark.parametrize(
    ("files", "is_installed"),
    [
        ({"pyproject.toml": PROJECT, "src/shop/a.py": "", "train.py": "import shop.a"}, True),
        (
            {"setup.py": "import setuptools", "shop/a.py": "", "bin/t.py": "from shop import a"},
            True,
        ),
        ({"pyproject.toml": PROJECT, "shop/a.py": "", "n/t.ipynb": '["import shop"]'}, True),
        ({"pyproject.toml": PROJECT, "shop/a.py": "", "train.py": "import shop.a"}, False),
        ({"pyproject.toml": PROJECT, "shop/a.py": "", "bin/train": "import shop"}, True),
        ({"pyproject.toml": PROJECT, "shop/a.py": "import shop.b"}, False),
        ({"setup.py": "make_database()", "shop/a.py": "", "bin/t.py": "import shop"}, False),
    ],
)
def test_the_project_is_installed_where_code_needs_it(files, is_installed, top, write):
    lock = read_lock(write(files | {"requirements.txt": "leaf==1.0"}), top)
    assert lock.local_projects == ((".",) if is_installed else ())


def test_a_locks_own_source_is_judged_with_it(top, index):
    old, new = top / "old", top / "new"
    write_lock(old, "uv", ["leaf>=1.0", "base<2"], index=index.url)
    write_lock(new, "uv", ["leaf>=1.1", "base<3", "other"], index=index.url)
    locks = read_lock(old, old), read_lock(new, new)
    assert refuse_unjudged_bumps(old, new, old, new, *locks) == []
