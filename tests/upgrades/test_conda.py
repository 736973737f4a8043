"""Whole checks of Conda projects, with real packages from conda-forge."""

import os
import shutil

import pytest
from packaging.version import Version

from boostdrift.sides.environments.locks import read_lock
from tests.conda_locks import FILES, tools_folder, write_conda
from tests.projects import CHECKOUT, commit, read_json, run

pytestmark = pytest.mark.upgrades
FLIGHTS = {
    "python": "3.11.*", "pandas": "==2.3.3", "lightgbm": "==4.6.0", "scikit-learn": "==1.7.2",
    "joblib": "==1.5.1",
}  # fmt: skip
TRAIN = ("--", "python", "train.py")


def flights(folder, kind, pins=FLIGHTS):
    folder.mkdir()
    for name in ("train.py", "flights.py", ".gitignore"):
        shutil.copy(CHECKOUT / "examples/flight-delays" / name, folder)
    write_conda(folder, kind, pins, ["iniconfig==2.0.0"])
    run(folder, "git", "init", "-qb", "main")
    commit(folder)
    return folder


@pytest.mark.parametrize(
    "kind", [pytest.param(x, marks=[pytest.mark.quick] * (x == "pixi")) for x in FILES]
)
def test_pandas_3_fails_and_a_harmless_bump_passes(kind, tmp_path):
    project = flights(tmp_path / "project", kind)
    write_conda(project, kind, FLIGHTS | {"pandas": "==3.0.0"}, ["iniconfig==2.0.0"])
    output = run(project, "boostdrift", "compare", "HEAD", *TRAIN, status=1)
    print(output)
    assert "FAIL" in output and "pandas 2.3.3 -> 3.0.0" in output
    assert "no longer reach the model" in output
    assert ("Not pinned exactly" in output) == (kind == "environment")

    run(project, "git", "checkout", ".")
    write_conda(project, kind, FLIGHTS | {"joblib": "==1.5.2"}, ["iniconfig==2.1.0"])
    output = run(project, "boostdrift", "compare", "HEAD", "--json=../check.json", *TRAIN)
    print(output)
    assert read_json(tmp_path / "check.json")["decision"] == "pass"
    assert "1.5.2" in output and "2.1.0" in output and "not judged" not in output.lower()


@pytest.mark.parametrize("start", ["pixi run train", "conda run -n team python train.py"])
def test_a_command_may_go_through_its_tool(start, tmp_path, monkeypatch):
    project = flights(tmp_path / "project", "pixi")
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}:{tools_folder()}")
    run(project, "pixi", "task", "add", "train", "python train.py")
    output = run(project, "boostdrift", "try", "pandas==3.0.0", "--", *start.split(), status=1)
    assert "no longer reach the model" in output


@pytest.mark.parametrize("kind", FILES)
def test_upgrade_holds_pandas_back_and_moves_the_rest(kind, tmp_path):
    project = flights(tmp_path / "project", kind, FLIGHTS | {"pandas": "==2.3.2"})
    if kind != "environment":
        # A true lock is upgraded within the ranges of its source.
        source = project / ("pixi.toml" if kind == "pixi" else "environment.yml")
        source.write_text(source.read_text().replace("==", ">="))
        commit(project)
    output = run(project, "boostdrift", "upgrade", *TRAIN)
    print(output)
    versions = read_lock(project, project).versions
    assert versions["pandas"] == "2.3.3" and "Held back" in output
    assert all(Version(versions[x]) > Version(FLIGHTS[x][2:]) for x in ("joblib", "scikit-learn"))
    assert Version(versions["iniconfig"]) > Version("2.0.0")
    assert "PASS" in run(project, "boostdrift", "compare", "HEAD", *TRAIN)


def test_try_and_history_move_conda_packages(tmp_path):
    project = flights(tmp_path / "project", "pixi")
    assert "FAIL" in run(project, "boostdrift", "try", "pandas==3.0.0", *TRAIN, status=1)
    history = ("boostdrift", "history", "pandas", "2.3.2", "3.0.0", "--json=../history.json")
    run(project, *history, *TRAIN)
    assert read_json(tmp_path / "history.json")["newest_passing"] == "2.3.3"
    assert run(project, "git", "status", "--porcelain") == ""
