"""What `init` writes for GitHub, and `init --command`."""

import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from ruamel.yaml import YAML
from typer.testing import CliRunner

from boostdrift.cli.main import app
from boostdrift.cli.starter import github
from boostdrift.cli.starter.templating import render
from tests.projects import CHECKOUT, contents, run

PYTHON = "{}.{}".format(*sys.version_info)
WORKFLOW = ".github/workflows/upgrade-check.yml"


@pytest.fixture(autouse=True)
def repository(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run(".", "git", "init", "-q")


def init(*arguments, status=0):
    result = CliRunner().invoke(app, ["init", *arguments])
    assert result.exit_code == status, result.output
    return result.output


def load(file):
    return YAML(typ="safe").load(Path(file))


def test_a_command_gets_three_files_and_a_plain_account():
    Path("requirements.txt").write_text("numpy\n")
    output = init(".", "--command", "python src/churn.py --seed 1")
    assert "as written, more than once" in output and "`network: true`" in output
    assert f"names no Python, so the workflow uses {PYTHON}" in output
    assert load("boostdrift.yaml")["commands"] == {"churn": {"run": "python src/churn.py --seed 1"}}
    written = run(".", "git", "ls-files", "--others").split()
    assert written == [".github/dependabot.yml", WORKFLOW, "boostdrift.yaml", "requirements.txt"]
    assert "dvc" not in Path(WORKFLOW).read_text()


@given(st.text(st.characters(codec="utf-8"), min_size=1) | st.sampled_from(["no", "1e3", "a: #b"]))
def test_any_command_is_written_as_it_is(command):
    text = render("boostdrift.yaml", name="1", command=command, lock="")
    assert YAML(typ="safe").load(text)["commands"] == {"1": {"run": command}}


@pytest.mark.parametrize(
    ("lock", "ecosystems"),
    [
        ("uv.lock", ["uv"]),
        ("poetry.lock", ["pip"]),
        ("requirements.txt", ["pip"]),
        ("pylock.toml", []),
        ("environment.yml", ["conda"]),
        ("pixi.lock", []),
    ],
)
def test_dependabot_watches_the_projects_lock_where_it_lies(lock, ecosystems):
    Path("ml/train").mkdir(parents=True)
    Path("ml", lock).write_text("# dependencies")
    output = init("ml/train", "--command", "make")
    *packages, _ = load(".github/dependabot.yml")["updates"]
    assert [update["package-ecosystem"] for update in packages] == ecosystems
    assert (lock in output) == (not ecosystems)
    for update in packages:
        assert update["directory"] == "/ml"
        assert update["allow"] == [{"dependency-type": "all"}]


def test_of_two_locks_the_settings_name_the_one_that_dependabot_moves():
    for name in ("uv.lock", "requirements.txt"):
        Path(name).touch()
    assert "If you install from requirements.txt" in init(".", "--command", "make")
    assert load("boostdrift.yaml")["compare"]["lock"] == "uv.lock"
    assert load(".github/dependabot.yml")["updates"][0]["package-ecosystem"] == "uv"


def test_each_project_of_a_monorepo_has_its_own_status_check():
    for folder in ("churn", "prices"):
        Path(folder).mkdir()
        init(folder, "--command", "make")
    workflows = [load(file) for file in Path(".github/workflows").iterdir()]
    jobs = [job for workflow in workflows for job in workflow["jobs"].values()]
    assert len({job["name"] for job in jobs}) == 4
    assert all(job["timeout-minutes"] for job in jobs)
    assert all("merge_group" in workflow["on"] for workflow in workflows)


@pytest.mark.parametrize(
    ("place", "is_pointed_out"),
    [
        ("git+ssh://git@example.org/b@abc", True),
        ("git+file://localhost/src@abc", True),
        ("git+https://example.org/b@abc", False),
    ],
)
def test_an_origin_that_github_cannot_reach_is_pointed_out(place, is_pointed_out, monkeypatch):
    monkeypatch.setattr(github, "own_requirement", lambda: f"boostdrift @ {place}")
    assert ("GitHub cannot install" in init(".", "--command", "make")) == is_pointed_out


def test_dvc_is_installed_for_its_remote_and_given_its_login():
    Path(".dvc").mkdir()
    Path(".dvc/config").write_text("['remote \"store\"']\n    url = s3://bucket/data\n")
    assert "AWS_ACCESS_KEY_ID" in init(".", "--command", "dvc repro")
    steps = {step.get("name"): step for step in load(WORKFLOW)["jobs"]["check"]["steps"]}
    assert "'dvc[s3]'" in steps["Install boostdrift"]["run"]
    assert "AWS_ACCESS_KEY_ID" in steps["Fetch both sides' data with DVC"]["env"]
    assert "env" not in steps["Judge the upgrade"]


def test_the_projects_python_is_used_if_boostdrift_runs_on_it():
    for python, used in (("3.13.1", "3.13"), ("3.9.2", PYTHON)):
        text = github.workflow_text(Path(), ".", github.Setup(None, python), ".")
        assert f'python-version: "{used}"' in text


def test_existing_files_are_left_whole():
    for name in (WORKFLOW, ".github/dependabot.yaml", "params.yaml"):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text("mine")
    before = contents(Path())
    assert init(".", "--command", "make").count("Left your own") == 2
    after = contents(Path())
    assert after == before | {Path("boostdrift.yaml"): after[Path("boostdrift.yaml")]}
    assert "already exists" in init(".", "--command", "python other.py", status=2)
    assert contents(Path()) == after


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([".", "--command", " "], "is empty"),
        ([".", "--command", "python 'train.py"], "No closing quotation"),
        (["absent", "--command", "make"], "is not a folder"),
        ([".", "--command", "make", "--target", "y"], "no table options"),
        (["${{ github.token }}"], "cannot name the folder"),
    ],
)
def test_bad_input_writes_nothing(arguments, message):
    assert message in init(*arguments, status=2)
    assert [path.name for path in Path().iterdir()] == [".git"]


def test_a_pipeline_below_the_top_uploads_from_its_own_folder():
    init("ml/my check")
    job = load(".github/workflows/upgrade-check-ml-my-check.yml")["jobs"]["check"]
    assert job["defaults"]["run"]["working-directory"] == "ml/my check"
    uploads = {x["with"]["name"]: x for x in job["steps"] if "upload" in x.get("uses", "")}
    paths = uploads["refreshed-metrics"]["with"]["path"].splitlines()
    assert {Path(path).parts[:2] for path in paths} == {("ml", "my check")}
    assert load(".github/dependabot.yml")["updates"][0]["directory"] == "/ml/my check"


def test_private_reports_and_the_write_token_stay_apart_from_the_public():
    init(".", "--command", "make")
    workflow = load(WORKFLOW)
    check, comment = workflow["jobs"].values()
    assert workflow["permissions"] == {"contents": "read"} and "permissions" not in check
    assert not any("checkout" in step.get("uses", "") for step in comment["steps"])
    for step in (step for step in check["steps"] if "upload" in step.get("uses", "")):
        assert step["with"]["path"].endswith(".md") or "repository.private" in step["if"]


def test_namespaces_are_allowed_first_and_a_runner_without_sudo_goes_on(tmp_path):
    init(".", "--command", "make")
    steps = {step.get("name"): step for step in load(WORKFLOW)["jobs"]["check"]["steps"]}
    names = list(steps)
    assert names.index("Allow user namespaces") < names.index("Judge the upgrade")
    script = steps["Allow user namespaces"]["run"]
    assert "sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0" in script
    run(".", "bash", "-ec", f"PATH={tmp_path}/empty; {script}")


def test_this_repository_uses_what_init_writes():
    setup = github.Setup(
        CHECKOUT / "requirements.txt",
        "3.11.0",
        ["uv pip install -r requirements.txt"],
        lock_is_ours=True,
    )
    workflow = github.workflow_text(CHECKOUT, ".", setup, "${{ github.workspace }}")
    assert (CHECKOUT / WORKFLOW).read_text() == workflow
    dependabot = github.dependabot_text(CHECKOUT, setup)
    assert (CHECKOUT / ".github/dependabot.yml").read_text() == dependabot
