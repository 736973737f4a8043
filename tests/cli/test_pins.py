"""The pins that `init` writes, alone and beside a team's own."""

import sys
from importlib import metadata
from pathlib import Path

import pytest
from typer.testing import CliRunner

from boostdrift.cli.main import app
from boostdrift.cli.starter.origin import requirement_from
from boostdrift.sides.environments.locks import read_lock
from tests.projects import run

SPARE = "requirements-boostdrift.txt"
PYTHON = "{}.{}".format(*sys.version_info)
PYPROJECT = f"""
[project]
name = "team"
version = "1"
requires-python = "=={PYTHON}.*"
dependencies = ["numpy==2.1.3", "lightgbm==4.6.0"]
[build-system]
requires = ["hatchling"]
build-backend = "hatchling.build"
"""


@pytest.fixture(autouse=True)
def repository(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run(".", "git", "init", "-q")
    Path("t.csv").write_text("x,y\n" + "".join(f"{n % 7},{n * 0.37}\n" for n in range(80)))


def init(folder, status=0):
    result = CliRunner().invoke(app, ["init", folder, "--data=t.csv", "--target=y"])
    assert result.exit_code == status, result.output
    return result.output


def pins(file):
    lines = Path(file).read_text().splitlines()
    return dict(line.split()[0].split("==") for line in lines if "==" in line)


def judged(folder):
    return read_lock(Path(folder), Path(), without=["boostdrift"]).versions


def test_alone_the_pins_are_what_is_installed():
    init("p")
    found = pins("p/requirements.txt")
    assert not {"pytest", "boostdrift"} & found.keys()
    for name in ("lightgbm", "dvc", "pyarrow", "threadpoolctl"):
        assert found[name] == metadata.version(name)
    # Dependabot reads the project's Python from the second file, or else from such a marker.
    assert "python_version" not in Path("p/requirements.txt").read_text()
    assert Path("p/.python-version").read_text() == f"{PYTHON}\n"


@pytest.mark.upgrades
@pytest.mark.parametrize("folder", [".", "ml/check"])
def test_a_teams_own_pins_are_the_ones_that_are_judged(folder):
    theirs = "LightGBM==4.6.0\nxgboost-cpu==3.0.5\nnumpy>=1\ncatboost<1.2.9\n"
    Path("requirements.txt").write_text(theirs)
    output = init(folder)
    assert Path("requirements.txt").read_text() == theirs
    if folder == ".":
        assert f"-r {SPARE}" in output
        theirs += f"-r {SPARE}\n"
    Path("requirements.txt").write_text(theirs.replace("4.6.0", "4.5.0"))
    found = judged(folder)
    assert (found["lightgbm"], found["catboost"]) == ("4.5.0", "1.2.8")
    assert (found["numpy"], found["dvc"]) == (metadata.version("numpy"), metadata.version("dvc"))
    assert "xgboost" not in found


@pytest.mark.upgrades
@pytest.mark.skipif(sys.version_info >= (3, 13), reason="NumPy 1.26 has no wheel")
def test_the_pipeline_runs_beside_an_old_numpy():
    Path("requirements.txt").write_text("numpy==1.26.4\n")
    init("ml")
    run("ml", "uv", "venv", "-p", sys.executable)
    run("ml", "uv", "pip", "install", "-p", ".venv", "-r", "requirements.txt")
    tools = Path("ml/.venv/bin").absolute()
    run("ml", tools / "dvc", "repro", PATH=f"{tools}:/usr/bin:/bin")
    assert '"numpy": "1.26.4"' in Path("ml/environment.json").read_text()
    assert Path("ml/metrics/main/catboost.json").exists()


@pytest.mark.upgrades
@pytest.mark.parametrize("folder", [".", "ml"])
@pytest.mark.parametrize("lock", ["requirements.txt", "uv.lock"])
def test_beside_hashes_and_a_local_project_the_printed_commands_install(folder, lock):
    Path("pyproject.toml").write_text(PYPROJECT)
    Path("team").mkdir()
    Path("team/__init__.py").touch()
    run(".", "uv", "export", "-p", sys.executable, "-o", "requirements.txt")
    assert "--hash" in Path("requirements.txt").read_text()
    Path("uv.lock" if lock == "requirements.txt" else "requirements.txt").unlink()
    commands = init(folder).partition("Install both with: ")[2].splitlines()[0]

    assert pins(Path(folder, SPARE))["numpy"] == "2.1.3"
    assert read_lock(Path(folder), Path()).source.endswith(lock)
    venv = str(Path(".venv").absolute())
    run(".", "uv", "venv", "-p", sys.executable, venv)
    run(folder, "bash", "-ec", commands, VIRTUAL_ENV=venv)
    run(".", "uv", "pip", "check", "-p", venv)
    installed = run(".", "uv", "pip", "list", "--format=freeze", "-p", venv).split()
    assert {"team==1", "lightgbm==4.6.0", f"dvc=={metadata.version('dvc')}"} <= set(installed)


@pytest.mark.upgrades
def test_a_team_with_only_ranges_gets_a_lock_within_them():
    Path("pyproject.toml").write_text(PYPROJECT.replace("numpy==2.1.3", "numpy>=2,<2.2"))
    init("ml")
    assert pins("ml/requirements.txt")["numpy"] == judged("ml")["numpy"] == "2.1.3"


@pytest.mark.upgrades
def test_pins_that_the_pipeline_cannot_run_on_are_refused():
    Path("requirements.txt").write_text("pydantic==1.10.22\n")
    output = init("p", status=2)
    assert "pydantic" in output and "--command" in output
    assert not Path("p").exists()


GIT = {"vcs_info": {"vcs": "git", "commit_id": "abc"}}


@pytest.mark.parametrize(
    ("url", "details", "line"),
    [
        ("file:///a%20b/b.whl", {"archive_info": {}}, "boostdrift @ file:///a%20b/b.whl"),
        ("file:///src", {"dir_info": {}}, "boostdrift @ file:///src"),
        ("file:///src", {"dir_info": {"editable": True}}, "-e file:///src"),
        ("file:///src", GIT, "boostdrift @ git+file://localhost/src@abc"),
        ("https://me:pw@example.org/b", GIT, "boostdrift @ git+https://example.org/b@abc"),
        ("ssh://git@example.org/b", GIT, "boostdrift @ git+ssh://git@example.org/b@abc"),
        ("https://t@example.org/b.whl?key=1", {}, "boostdrift @ https://example.org/b.whl"),
    ],
)
def test_boostdrift_is_pinned_to_where_it_came_from(url, details, line):
    assert requirement_from({"url": url, **details}) == line


def test_packages_that_cannot_be_judged_are_named():
    assert "warning: upgrades" not in init("before")
    Path("environment.yml").write_text("dependencies: [xgboost=2.1]")
    assert "not by your own packages, because ../environment.yml describes a Conda" in init("after")
