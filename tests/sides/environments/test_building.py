import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from boostdrift.sides.environments.building import dependencies, interpreter
from boostdrift.sides.environments.integrity import damaged_packages, file_states
from boostdrift.sides.environments.locks import move_pins, read_lock
from tests.locks import uv

SHOW = "import base, importlib.util as u; print(base.VERSION, u.find_spec('other'))"


@pytest.fixture
def lock(top, write):
    return read_lock(write({"requirements.txt": "base==1.0"}), top)


def site(lock):
    return next(interpreter(lock).parents[1].glob("lib/*/site-packages"))


def test_threads_build_an_environment_once_and_later_processes_reuse_it(lock, run_in, capfd):
    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(interpreter, [lock] * 4))) == 1
    assert run_in(lock, SHOW) == run_in(lock, SHOW) == "1.0 None"
    assert capfd.readouterr().err.count("Building") == 1


DAMAGE = {
    "deleted": lambda site: (site / "base/__init__.py").unlink(),
    "truncated": lambda site: (site / "base/__init__.py").write_text(""),
    "edited": lambda site: (site / "base/__init__.py").write_text('VERSION = "6.6"\n'),
    "added": lambda site: (site / "other.py").write_text(""),
    "bytecode": lambda site: os.truncate(next((site / "base/__pycache__").iterdir()), 30),
    "interpreter": lambda site: (site.parents[2] / "bin/python").unlink(),
    "record": lambda site: (site.parents[3] / "built.json").write_text("[]"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_environment_is_mended(damage, lock, run_in):
    run_in(lock, SHOW)
    DAMAGE[damage](site(lock))
    assert run_in(lock, SHOW) == "1.0 None"


def test_a_package_that_a_command_installed_is_removed(lock, top, index, run_in):
    uv(top, "pip", "install", "-p", interpreter(lock), "-i", index.url, "other", "base==2.0")
    assert run_in(lock, SHOW) == "1.0 None"


def test_an_edit_does_not_reach_a_new_environment_through_hard_links(lock, run_in):
    DAMAGE["edited"](site(lock))
    assert run_in(move_pins(lock, ["leaf==1.0"]), SHOW) == "1.0 None"


def test_a_package_with_a_file_named_like_uvs_lock_is_whole(lock):
    folder = site(lock)
    (folder / "base/.lock").touch()
    with next(folder.glob("base-*/RECORD")).open("a") as record:
        record.write("\nbase/.lock,sha256=47DEQpj8HBSa-_TImW-5JCeuQeRkm5NMpJWZG3hSuFU,0\n")
    assert "base" not in damaged_packages(folder, file_states(folder))


def test_bytecode_is_compiled_once_for_all_environments(lock, top, run_in, monkeypatch):
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    code = "import base, os; print(os.stat(base.__spec__.cached).st_ino)"
    assert run_in(lock, code) == run_in(move_pins(lock, ["leaf==1.0"]), code)
    shutil.rmtree(top.parent / "cache/boostdrift-cache/bytecode")
    assert run_in(lock, code).isdigit()


def test_dependencies_follow_extras_and_need_no_environment_the_second_time(top, write):
    lock = read_lock(write({"requirements.txt": "trees==1.0\nframes[plots]"}), top)
    expected = {"base": [], "frames": ["leaf"], "leaf": [], "trees": ["base"]}
    assert dependencies(lock) == expected
    shutil.rmtree(top.parent / "cache/boostdrift-cache/environments")
    assert dependencies(lock) == expected
    assert not (top.parent / "cache/boostdrift-cache/environments").exists()


@pytest.mark.parametrize(
    ("pins", "asks_again"),
    [("trees==1.0\nbase==1.0", False), ("trees==1.0", True), ("trees==1.0\nbase<2", True)],
)
def test_only_exact_pins_do_without_the_index(pins, asks_again, top, write, index, run_in):
    index.cache_control = "max-age=0"
    write({"requirements.txt": pins})
    for _ in range(2):
        shutil.rmtree(os.environ["BOOSTDRIFT_CACHE"], ignore_errors=True)
        index.asked.clear()
        assert run_in(read_lock(top, top), "import trees; print(trees.VERSION)") == "1.0"
    assert bool(index.asked) == asks_again
