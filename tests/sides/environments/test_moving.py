import tarfile

import pytest

from boostdrift.sides.environments.locks import move_pins, parse_pin, read_lock, with_package_of
from boostdrift.sides.environments.releases import releases_between
from boostdrift.support.errors import UserError
from tests.locks import serve_index, write_lock, write_wheel
from tests.projects import CHECKOUT


@pytest.fixture
def lock(top, index):
    pins = ["trees==1.0", "base==1.0", "other==1.0", "xgboost==2.0", "wrapper==1.0"]
    write_lock(top, "requirements", pins, index=index.url)
    return read_lock(top, top)


def test_only_what_must_move_with_a_pin_moves(lock):
    moved = move_pins(lock, ["trees==2.0"])
    assert moved.versions == lock.versions | {"trees": "2.0", "base": "2.0", "leaf": "1.1"}
    assert moved.moved == {"base": ["1.0", "2.0"]}
    assert moved.pin("other").hashes == lock.pin("other").hashes != ()
    assert moved.key != lock.key == move_pins(lock, ["trees==1.0"]).key


def test_a_companion_rises_as_little_as_it_can(top, write):
    folder = top.parent / "own"
    for version in ("1.0", "1.1", "1.2", "2.0"):
        write_wheel(folder / "helper", "helper", version)
        write_wheel(folder / "forecast", "forecast", version, [f"helper>={version}"])
    with serve_index(folder) as own:
        write({"requirements.txt": f"-i {own.url}\nforecast==1.0\nhelper==1.0"})
        lock = read_lock(top, top)
        assert move_pins(lock, ["forecast==1.1"]).moved == {"helper": ["1.0", "1.1"]}
        # A package that is taken from the other side brings the companion that it has there.
        new = move_pins(lock, ["forecast==1.1", "helper==1.2"])
        assert with_package_of(lock, new, "forecast").versions == new.versions


def test_twins_replace_each_other(lock):
    moved = move_pins(lock, ["xgboost-cpu==3.0"])
    assert moved.versions.keys() ^ lock.versions.keys() == {"xgboost", "xgboost-cpu"}
    assert "xgboost" not in move_pins(moved, ["other==2.0"]).versions
    assert move_pins(moved, ["xgboost==2.0"]).versions == lock.versions


def test_one_package_is_taken_from_the_other_side(lock):
    new = move_pins(lock, ["trees==2.0", "other==2.0", "leaf==1.0"])
    assert with_package_of(lock, new, "other").versions == lock.versions | {"other": "2.0"}
    assert with_package_of(lock, new, "trees").versions == new.versions | {"other": "1.0"}
    assert "leaf" not in with_package_of(new, lock, "leaf").versions


def test_the_ranges_of_the_project_do_not_hold_a_pin_back(top, write):
    write({"pyproject.toml": '[project]\nname = "team"\nversion = "0"\ndependencies = ["base<2"]'})
    lock = read_lock(write({"requirements.txt": "-e .\nbase==1.0"}), top)
    assert move_pins(lock, ["base==2.0"]).versions == {"base": "2.0"}


def test_a_package_does_not_move_back_to_a_source_build(top, write):
    folder = top.parent / "own"
    write_wheel(folder / "compiled", "compiled", "2.0", ["base<2"])
    write({"compiled-1.0/PKG-INFO": "Metadata-Version: 2.2\nName: compiled\nVersion: 1.0"})
    with tarfile.open(folder / "compiled/compiled-1.0.tar.gz", "w:gz") as archive:
        archive.add(top / "compiled-1.0", "compiled-1.0")
    with serve_index(folder) as own:
        write({"requirements.txt": f"--extra-index-url {own.url}\ncompiled==2.0"})
        with pytest.raises(UserError, match=r"base==2\.0"):
            move_pins(read_lock(top, top), ["base==2.0"])


@pytest.mark.parametrize(
    ("pins", "message"),
    [
        (["base==9"], "base==9 is not on the package index"),
        (["trees==2.0", "base==1.0"], "trees==2.0 base==1.0 cannot be installed together"),
        (["modern==2.0"], "Add --python 3.99"),
        (["xgboost==3.0", "xgboost-cpu==3.0"], "pinned twice"),
    ],
)
def test_a_pin_that_cannot_be_had_is_named(lock, pins, message):
    with pytest.raises(UserError, match=message):
        move_pins(lock, pins)


@pytest.mark.parametrize("text", ["base", "base>=1", "base==1.*", "base=1", ""])
def test_a_pin_must_be_exact(text):
    with pytest.raises(UserError, match="not an exact pin"):
        parse_pin(text)


def test_releases_come_from_the_index_of_the_project(top, write, monkeypatch):
    for version in ("0.9", "1.0", "1.1rc1", "1.2", "1.10", "2.0"):
        write_wheel(top.parent / "private/rare", "rare", version)
    with serve_index(top.parent / "private", "team:made-up") as server:
        write(
            {"requirements.txt": f"--extra-index-url {server.url.replace('//', '//team:made-up@')}"}
        )
        lock = read_lock(top, top)
        assert releases_between(lock, "Rare", "1.10", "1.0") == ["1.0", "1.2", "1.10"]
        assert releases_between(lock, "base", "1", "1.9") == ["1.0", "1.5"]
        with pytest.raises(UserError, match="unheard is not on the package index"):
            releases_between(lock, "unheard", "1", "2")
        with pytest.raises(UserError, match="fewer than two"):
            releases_between(lock, "rare", "2", "3")
        server.login = "team:another"
        with pytest.raises(UserError, match=r"refused the login \(401") as error:
            releases_between(lock, "rare", "1", "2")
    assert "made-up" not in str(error.value)


@pytest.mark.upgrades
@pytest.mark.quick
@pytest.mark.parametrize(
    ("python", "pins"),
    [
        ("3.12", "xgboost==3.3.0"),
        ("3.11", "xgboost==1.7.6 numpy==1.26.4 scipy==1.13.1 pandas==2.2.3 scikit-learn==1.5.2"),
    ],
)
def test_the_pins_of_this_repository_move(python, pins):
    lock = read_lock(CHECKOUT, CHECKOUT, python=python, without=["boostdrift"])
    moved = move_pins(lock, pins.split())
    assert dict(pin.split("==") for pin in pins.split()).items() <= moved.versions.items()
    assert moved.versions["lightgbm"] == lock.versions["lightgbm"]


@pytest.mark.upgrades
@pytest.mark.quick
@pytest.mark.parametrize(
    ("python", "pins", "remedy"),
    [
        ("3.11", "xgboost==3.3.0", "Add --python 3.12"),
        ("3.11", "xgboost==0.0.99", "not on the package index"),
        ("3.11", "numpy==1.24.4 scipy==1.17.1", "cannot be installed together"),
        ("3.13", "numpy==1.26.4", "Choose another with --python"),
    ],
)
def test_real_pins_that_cannot_be_had(python, pins, remedy):
    lock = read_lock(CHECKOUT, CHECKOUT, python=python, without=["boostdrift"])
    with pytest.raises(UserError, match=remedy):
        move_pins(lock, pins.split())
