"""Each kind of lock, written by its own tool."""

import pickle
import platform

import pytest

from boostdrift.sides.environments.locks import move_pins, read_lock
from boostdrift.sides.environments.unjudged import refuse_unjudged_bumps
from boostdrift.support.errors import UserError
from tests.locks import FILES, run_tool, serve_index, uv, write_lock, write_wheel

PYTHON = ".".join(platform.python_version_tuple()[:2])
SLOW = [pytest.mark.upgrades, pytest.mark.quick]
KINDS = [pytest.param(x, marks=SLOW if x in ("poetry", "pipenv") else []) for x in FILES]
SOURCES = {"uv": "pyproject.toml", "poetry": "pyproject.toml", "pylock": "pyproject.toml"}
PROJECT = '[project]\nname = "team"\nversion = "0"\nrequires-python = ">=3.9"\n'


@pytest.fixture
def tools(monkeypatch):
    """Poetry and Pipenv are installed once, in uv's usual cache."""
    monkeypatch.delenv("UV_CACHE_DIR")


def own_index(index):
    return f'[[tool.uv.index]]\nurl = "{index.url}"\ndefault = true\n'


@pytest.mark.parametrize("kind", KINDS)
def test_a_bump_is_read_and_installed(kind, top, index, run_in, monkeypatch):
    if kind in ("poetry", "pipenv"):
        monkeypatch.delenv("UV_CACHE_DIR")
    old_top, new_top = top / "old", top / "new"
    write_lock(old_top, kind, ["trees==1.0"], PYTHON, index.url)
    write_lock(new_top, kind, ["trees==2.0"], PYTHON, index.url)
    files = sorted(top.rglob("*"))
    old, new = read_lock(old_top, old_top), read_lock(new_top, new_top)
    assert old.versions == {"base": "1.5", "trees": "1.0"}
    assert new.versions == {"base": "2.0", "leaf": "1.1", "trees": "2.0"}
    assert (new.source, new.loose, new.python) == (FILES[kind], set(), platform.python_version())
    assert all(pin.hashes for pin in new.pins)
    assert run_in(pickle.loads(pickle.dumps(new)), "import trees; print(trees.VERSION)") == "2.0"
    assert move_pins(old, ["trees==2.0"]).versions == new.versions
    assert refuse_unjudged_bumps(old_top, new_top, old_top, new_top, old, new) == []
    assert sorted(top.rglob("*")) == files
    if kind != "requirements":
        source = old_top / SOURCES.get(kind, "Pipfile")
        source.write_text(source.read_text().replace("==1.0", "==2.0"))
        with pytest.raises(UserError, match=f"{FILES[kind]} is out of date.*trees.*has 1.0"):
            read_lock(old_top, old_top)


@pytest.mark.upgrades
@pytest.mark.quick
@pytest.mark.parametrize("kind", FILES)
def test_locks_of_the_public_index(kind, tmp_path, run_in):
    write_lock(tmp_path, kind, ["python-dateutil==2.8.2", "six==1.16.0"], PYTHON)
    lock = move_pins(read_lock(tmp_path, tmp_path), ["six==1.17.0"])
    code = "import dateutil, six; print(dateutil.__version__, six.__version__)"
    assert run_in(lock, code) == "2.8.2 1.17.0"


@pytest.mark.upgrades
@pytest.mark.quick
@pytest.mark.parametrize("kind", ["uv", "pylock", "poetry"])
def test_a_lock_is_tried_on_a_python_that_it_was_not_written_for(kind, tmp_path, run_in):
    write_lock(tmp_path, kind, ["markupsafe==3.0.2"], "3.11")
    lock = read_lock(tmp_path, tmp_path, python="3.12")
    assert lock.versions == {"markupsafe": "3.0.2"}
    assert run_in(lock, "import sys, markupsafe._speedups; print(sys.version_info[1])") == "12"


@pytest.mark.parametrize("kind", ["uv.lock", "poetry.lock", "Pipfile.lock", "pylock.toml"])
def test_a_lock_with_a_merge_conflict_is_named(kind, top, write):
    write({kind: "<<<<<<< HEAD\n", "pyproject.toml": PROJECT})
    with pytest.raises(UserError, match=kind) as error:
        read_lock(top, top)
    assert "\n" not in str(error.value)


def test_uv_installs_its_default_groups_and_keeps_the_versions_of_extras(top, index, write):
    text = f"""{PROJECT}dependencies = ["base==1.0", "other; python_version < '3.10'"]
optional-dependencies = {{train = ["xgboost==2.0"]}}
[dependency-groups]
dev = ["pytest"]
docs = ["leaf"]
{own_index(index)}"""
    uv(write({"pyproject.toml": text}), "lock")
    assert read_lock(top, top).versions == {"base": "1.0", "pytest": "2.0"}
    lock = read_lock(top, top, also=["xgboost", "base>=2", "numpy"], without=["pytest"])
    assert lock.versions == {"base": "1.0", "xgboost": "2.0", "numpy": "2.1"}
    assert lock.loose == {"numpy"}
    write({"pyproject.toml": text.replace('["pytest"]', '["pytest>=3"]')})
    with pytest.raises(UserError, match="out of date"):
        read_lock(top, top)


def test_a_member_of_a_uv_workspace_gets_its_own_packages(top, index, write):
    member = PROJECT.replace("team", "churn") + 'dependencies = ["leaf==1.0", "shared"]\n'
    shared = PROJECT.replace("team", "shared") + 'dependencies = ["base==1.0"]\n'
    root = f"""{PROJECT}dependencies = ["other"]
[tool.uv]
workspace = {{members = ["parts/*"]}}
sources = {{shared = {{workspace = true}}}}
{own_index(index)}"""
    write({"parts/churn/pyproject.toml": member, "parts/shared/pyproject.toml": shared})
    uv(write({"pyproject.toml": root}), "lock")
    lock = read_lock(top / "parts/churn", top)
    assert (lock.source, lock.versions) == ("../../uv.lock", {"base": "1.0", "leaf": "1.0"})
    assert lock.local_projects == ("parts/shared",)


def test_a_package_stays_with_the_index_that_it_is_tied_to(top, index, write, run_in, monkeypatch):
    for version in ("1.0", "2.0"):
        write_wheel(top.parent / "private/other", "other", version, code="PRIVATE = True")
    monkeypatch.setenv("UV_INDEX_IN_HOUSE_USERNAME", "team")
    monkeypatch.setenv("UV_INDEX_IN_HOUSE_PASSWORD", "made/up")
    with serve_index(top.parent / "private", "team:made/up") as private:
        text = f"""{PROJECT}dependencies = ["other==1.0", "leaf"]
[tool.uv.sources]
other = {{index = "in-house"}}
[[tool.uv.index]]
name = "in-house"
url = "{private.url}"
explicit = true
{own_index(index)}"""
        unlocked = read_lock(write({"pyproject.toml": text}), top)
        uv(top, "lock")
        locked = read_lock(top, top)
        for lock in (unlocked, locked, move_pins(locked, ["other==2.0"])):
            assert run_in(lock, "import other, leaf; print(other.PRIVATE)") == "True"
    assert not any("other" in path for path in index.asked)


def test_a_pylock_without_indexes_is_installed_from_its_urls(top, index, run_in, monkeypatch):
    write_wheel(top.parent / "private/rare", "rare", "1.0")
    with serve_index(top.parent / "private") as private:
        uv(top, "pip", "compile", "-", "-i", private.url, "-o", "pylock.toml", text="rare")
        lock = move_pins(read_lock(top, top), ["leaf==1.0"])
        assert run_in(lock, "import rare, leaf; print(rare.VERSION)") == "1.0"


POETRY = """
[tool.poetry]
name = "team"
version = "0"
description = ""
authors = []
[tool.poetry.dependencies]
python = "^3.9"
base = "^1.0"
frames = {version = "*", extras = ["plots"]}
other = [{version = "1.0", python = ">=3.10"}, {version = "2.0", python = "<3.10"}]
modern = {version = "1.0", markers = "sys_platform == 'plan9'"}
numpy = {version = "2.0", optional = true}
[tool.poetry.extras]
fast = ["numpy"]
[tool.poetry.group.dev.dependencies]
pytest = "~1.0"
[tool.poetry.group.docs]
optional = true
[tool.poetry.group.docs.dependencies]
xgboost = "*"
"""
BY_POETRY = {"base": "1.5", "frames": "1.0", "leaf": "1.1", "other": "1.0", "pytest": "1.0"}


def test_the_ranges_of_poetry_are_resolved_without_a_lock(top, write):
    lock = read_lock(write({"pyproject.toml": POETRY}), top)
    assert (lock.versions, lock.local_projects) == (BY_POETRY, ())
    assert lock.loose == {"base", "frames", "leaf", "pytest"}
    assert read_lock(write({"team/__init__.py": ""}), top).local_projects == (".",)


@pytest.mark.upgrades
@pytest.mark.parametrize("tool", [pytest.param("poetry", marks=SLOW), "poetry==1.8.5"])
def test_a_poetry_lock_gives_what_poetry_would_install(tool, top, index, tools, write):
    write({"pyproject.toml": f'{POETRY}[[tool.poetry.source]]\nname = "own"\nurl = "{index.url}"'})
    run_tool(top, tool, "lock")
    lock = read_lock(top, top)
    assert (lock.source, lock.versions) == ("poetry.lock", BY_POETRY)


def test_a_pyproject_or_pipfile_is_resolved_without_a_lock(top, write):
    groups = '[dependency-groups]\ndev = [{include-group = "test"}]\ntest = ["pytest<2"]'
    write({"pyproject.toml": f'{PROJECT}dependencies = ["trees<2"]\n{groups}'})
    assert read_lock(top, top).versions == {"base": "1.5", "pytest": "1.0", "trees": "1.0"}
    write(
        {"Pipfile": '[packages]\nleaf = "*"\nbase = {version = "<2"}\n[dev-packages]\nother = "*"'}
    )
    assert read_lock(top, top).versions == {"base": "1.5", "leaf": "1.1"}
