import os
import subprocess
import sys

import pytest
import typer
from typer.testing import CliRunner

from boostdrift.cli.cache import cache
from boostdrift.support.cache import in_use, prune, touch
from boostdrift.support.errors import UserError

OTHER_CHECK = """
import pathlib, sys
from boostdrift.support.cache import in_use, touch
with in_use():
    touch(pathlib.Path(sys.argv[1]))
    print(flush=True)
    input()
"""


@pytest.fixture
def files(tmp_path, monkeypatch):
    """Entries of a megabyte each, oldest first."""
    monkeypatch.setenv("BOOSTDRIFT_CACHE", str(tmp_path))
    tmp_path = tmp_path / "boostdrift-cache"
    names = [
        "environments/a/lib/x",
        "fits/place/b",
        "tables/c",
        "fits/place/d",
        "scratch/e",
        "mine",
    ]
    for number, name in enumerate(names):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(bytes(1_000_000))
        os.utime(tmp_path / name.removesuffix("/lib/x"), (number, number))
    return [tmp_path / name.removesuffix("/lib/x") for name in names]


def left(files):
    return [file.name for file in files if file.exists()]


def test_a_check_prunes_the_least_recently_used(files, monkeypatch):
    with in_use():
        pass
    assert len(left(files)) == 6
    monkeypatch.setenv("BOOSTDRIFT_CACHE_GB", "0.002")
    with in_use():
        touch(files[0])
    assert left(files) == ["a", "d", "e", "mine"]


def test_what_a_check_used_stays_even_beyond_the_bound(files, monkeypatch):
    monkeypatch.setenv("BOOSTDRIFT_CACHE_GB", "0")
    with in_use():
        touch(files[1])
    assert left(files) == ["b", "e", "mine"]


def test_a_running_check_is_protected_and_a_killed_one_is_not(files):
    command = [sys.executable, "-c", OTHER_CHECK, files[0]]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        other.stdout.readline()
        prune(0)
        assert left(files) == ["a", "e", "mine"]
        other.kill()
    prune(0)
    assert left(files) == ["e", "mine"]


def test_the_command_shows_and_clears(files):
    (app := typer.Typer()).command()(cache)
    assert "It holds 4.0 MB" in CliRunner().invoke(app).output
    assert "Removed 4.0 MB" in CliRunner().invoke(app, ["--clear"]).output
    assert left(files) == ["e", "mine"]


@pytest.mark.parametrize("text", ["lots", "-1", "nan"])
def test_a_bad_bound_is_named(text, monkeypatch):
    monkeypatch.setenv("BOOSTDRIFT_CACHE_GB", text)
    with pytest.raises(UserError, match="BOOSTDRIFT_CACHE_GB"), in_use():
        pass
