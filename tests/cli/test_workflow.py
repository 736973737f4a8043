"""The workflow's shell steps on a real merge commit, with a stand-in for `gh`."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from tests.cli.lfs import serve_lfs
from tests.conda_locks import tools_folder
from tests.projects import commit, read_json, run, variables

pytestmark = pytest.mark.upgrades
BOT = {"login": "github-actions[bot]"}
OTHERS = [
    {"id": 0, "user": {"login": "someone"}, "body": "<!-- boostdrift upgrade-check-ml --> Quoted"},
    {"id": 1, "user": BOT, "body": "Coverage is 90%."},
]
EXPRESSIONS = {"${{ github.token }}": "made-up", "${{ github.event.pull_request.number }}": "7"}
TRAIN = """
from sklearn.datasets import make_regression
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.model_selection import train_test_split

import team

X, y = make_regression(400, 5, random_state=0)
X, X_test, y, y_test = train_test_split(X, y, random_state=0)
model = HistGradientBoostingRegressor(max_iter=team.ROUNDS, random_state=0).fit(X, y)
print(model.score(X_test, y_test))
"""
PYPROJECT = """
[project]
name = "team"
version = "1"
requires-python = ">=3.11"
dependencies = ["scikit-learn==1.7.2", "joblib==1.4.2"]
[build-system]
requires = ["hatchling"]
build-backend = "hatchling.build"
"""


class Runner:
    """Runs the `run` steps of each job as GitHub does, and hands the verdict on between them."""

    def __init__(self, folder, private=False):
        self.folder, self.temp, self.comments = folder, folder / "temp", folder / "comments.json"
        (tools := folder / "bin").mkdir(parents=True)
        (tools / "python").symlink_to(Path(sys.executable).resolve())
        stand_in = Path(__file__).with_name("gh.py").read_text()
        (tools / "gh").write_text(f"#!{sys.executable}\n{stand_in}")
        (tools / "gh").chmod(0o755)
        # A test must not change this machine's kernel settings.
        (tools / "sudo").symlink_to(shutil.which("false"))
        self.comments.write_text(json.dumps(OTHERS))
        # Packages come from this machine's cache, and not from a new download for every test.
        self.fixed = {
            "PATH": f"{tools}:/usr/bin:/bin",
            "UV_CACHE_DIR": run(folder, "uv", "cache", "dir").strip(),
            "RUNNER_TEMP": str(self.temp),
            "GITHUB_WORKSPACE": str(folder / "checkout"),
            "GITHUB_ENV": str(self.temp / "variables"),
            "GITHUB_STEP_SUMMARY": str(self.temp / "summary.md"),
            "GITHUB_REPOSITORY": "team/models",
            "PRIVATE": json.dumps(private),
            "COMMENTS": str(self.comments),
        }

    def pull_request(self, repository):
        """The names of the steps that failed."""
        checkout, elsewhere = self.folder / "checkout", self.folder / "elsewhere"
        for folder in (checkout, elsewhere, self.temp):
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
        (self.temp / "variables").touch()
        run(checkout, "git", "clone", "-qb", "main", repository, ".")
        identity = ("-c", "user.name=t", "-c", "user.email=t@example.org")
        run(checkout, "git", "checkout", "-q", "--detach")
        run(checkout, "git", *identity, "merge", "-q", "--no-ff", "--no-edit", "origin/change")
        jobs = YAML(typ="safe").load(next(checkout.glob(".github/workflows/*")))["jobs"]
        failed = self._run(jobs["check"], checkout)
        shutil.copy(self.temp / "verdict.md", elsewhere)
        return failed + self._run(jobs["comment"], elsewhere)

    def ours(self):
        comments = read_json(self.comments)
        assert comments[:-1] == OTHERS
        return comments[-1]["body"]

    def _run(self, job, folder):
        folder /= job.get("defaults", {}).get("run", {}).get("working-directory", ".")
        failed = []
        for step in (x for x in job["steps"] if "run" in x):
            if failed and "cancelled" not in step.get("if", ""):
                continue
            lines = (self.temp / "variables").read_text().splitlines()
            given = dict(line.split("=", 1) for line in lines)
            given |= {name: EXPRESSIONS.get(x, x) for name, x in step.get("env", {}).items()}
            given |= self.fixed
            command = ["bash", "-ec", step["run"]]
            if subprocess.run(command, cwd=folder, env=variables(**given), check=False).returncode:
                failed.append(step["name"])
        return failed


@pytest.fixture
def repository(tmp_path):
    (tmp_path / "repository/ml").mkdir(parents=True)
    run(tmp_path / "repository", "git", "init", "-qb", "main")
    return tmp_path / "repository"


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


@pytest.mark.quick
@pytest.mark.parametrize("kind", ["uv", "pip"])
def test_a_command_is_judged_against_the_target_branch(kind, repository, tmp_path, capfd):
    project, runner = repository / "ml", Runner(tmp_path / "runner", private=kind == "uv")

    def lock():
        run(project, "uv", "export", "-p", sys.executable, "-o", "requirements.txt")
        (project / ("requirements.txt" if kind == "uv" else "uv.lock")).unlink()

    for name, text in {
        "train.py": TRAIN,
        "team.py": "ROUNDS = 30\n",
        "pyproject.toml": PYPROJECT,
    }.items():
        (project / name).write_text(text)
    lock()
    commit(repository)

    # The first pull request adds the check. It also moves a bound together with its pin.
    run(repository, "git", "checkout", "-qb", "change")
    run(project, "boostdrift", "init", ".", "--command", "python train.py")
    edit(project / "pyproject.toml", "joblib==1.4.2", "joblib==1.5.1")
    lock()
    commit(repository)
    # The target branch moves on meanwhile, which must not count against the pull request.
    run(repository, "git", "checkout", "-q", "main")
    edit(project / "team.py", "30", "4")
    commit(repository)
    assert runner.pull_request(repository) == []
    assert "PASS" in runner.ours() and "1.5.1" in runner.ours()
    assert run(runner.folder / "checkout", "git", "status", "--porcelain", "--ignored") == ""

    run(repository, "git", "checkout", "-q", "change")
    edit(project / "train.py", "model = ", "raise SystemExit('MARKED' + 'CELL')\nmodel = ")
    commit(repository)
    assert runner.pull_request(repository) == ["Judge the upgrade"]
    assert "FAIL" in runner.ours() and "MARKEDCELL" not in runner.ours()
    is_in_the_log = "MARKEDCELL" in "".join(capfd.readouterr())
    assert is_in_the_log == (kind == "uv")


def test_both_sides_get_their_own_data_from_lfs_and_dvc(repository, tmp_path, monkeypatch):
    project, runner = repository / "ml", Runner(tmp_path / "runner")
    (runner.folder / "bin/git-lfs").symlink_to(tools_folder() / "git-lfs")
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}:{tools_folder()}")
    monkeypatch.setenv("DVC_NO_ANALYTICS", "1")
    (project / "requirements.txt").write_text("scikit-learn==1.7.2\n")
    reads = "assert open('lfs.bin').read() == open('dvc.bin').read()\n"
    (project / "train.py").write_text(reads + TRAIN)
    (project / "team.py").write_text("ROUNDS = 5\n")
    run(repository, "git", "lfs", "install", "--local")
    run(repository, "git", "lfs", "track", "lfs.bin")
    run(repository, "dvc", "init", "-q")
    run(repository, "dvc", "remote", "add", "-d", "store", tmp_path / "remote")

    def save(content):
        for name in ("lfs.bin", "dvc.bin"):
            (project / name).write_text(content)
        run(project, "dvc", "add", "dvc.bin")
        run(project, "dvc", "push")
        commit(repository)

    with serve_lfs(repository / ".git/lfs/objects", "x-access-token:made-up") as url:
        (repository / ".lfsconfig").write_text(f"[lfs]\nurl = {url}/lfs\n")
        runner.fixed["GITHUB_SERVER_URL"] = url
        save("old rows")
        run(repository, "git", "checkout", "-qb", "change")
        run(project, "boostdrift", "init", ".", "--command", "dvc --version && python train.py")
        save("newer rows")
        assert runner.pull_request(repository) == []
    assert "PASS" in runner.ours()
    assert "made-up" not in (runner.folder / "checkout/.git/config").read_text()


def test_a_check_that_cannot_be_made_fails_and_says_so(repository, tmp_path):
    runner = Runner(tmp_path / "runner")
    run(repository, "boostdrift", "init", "ml", "--command", "python train.py")
    commit(repository)
    run(repository, "git", "checkout", "-qb", "change")
    (repository / "notes.txt").write_text("The project has no lock.")
    commit(repository)
    assert runner.pull_request(repository) == ["Judge the upgrade"]
    assert "could not be made" in runner.ours()


def test_a_pipeline_gets_refreshed_metrics(repository, tmp_path):
    project, runner = repository / "ml", Runner(tmp_path / "runner")
    (repository / "t.csv").write_text(
        "x,y\n" + "".join(f"{n % 9},{n % 9 + n % 2}\n" for n in range(200))
    )
    run(repository, "boostdrift", "init", "ml", "--data=t.csv", "--target=y", "--task=regression")
    edit(project / "params.yaml", "probes: checks", "probes: false")
    commit(repository)
    run(repository, "git", "checkout", "-qb", "change")
    edit(project / "params.yaml", "      hist:", "      tree: {early_stopping: null}\n      hist:")
    commit(repository)
    assert runner.pull_request(repository) == []
    assert "metrics/main/tree.json" in (runner.temp / "summary.md").read_text()
