"""`boostdrift upgrade`, through the command line."""

import json
import signal
import subprocess
from dataclasses import replace
from pathlib import Path
from tempfile import mkdtemp

import pytest

from boostdrift.check import lock_trials
from boostdrift.check.check import collect_and_decide
from boostdrift.check.choosing import workspace_with_pins
from boostdrift.check.findings import Concern
from boostdrift.check.session import open_session
from boostdrift.check.upgrading import Upgrading
from boostdrift.sides.request import Request
from tests.check.behind import REAL, requirements, training
from tests.checkouts import git, put, repository, save
from tests.commands.teams import check, compare
from tests.projects import run, variables
from tests.ranged_locks import assert_accepted, write_ranged_lock

pytestmark = pytest.mark.slow
COMMAND = ("--", "python", "train.py")
TWO_FAULTS = training("""
    import frames, plain, tracker
    tracker.log()
    rows = rows[:, frames.LOST :]
""")


def upgrade(folder, *arguments, status=0):
    return check(folder, "upgrade", *arguments, *COMMAND, status=status)


def held(report):
    return {each["package"]: (each["version"], each["blocked"]) for each in report.json["held"]}


def test_two_culprits_stop_at_their_newest_passing_releases(tmp_path, releases):
    old = dict.fromkeys(["frames", "plain", "tracker", "wire"], "1.0")
    files = requirements(releases, **old) | {"train.py": TWO_FAULTS}
    folder = repository(tmp_path / "team", files)
    (folder / "requirements.txt").chmod(0o640)
    report = upgrade(folder)
    assert held(report) == {"frames": ("1.1", "2.0"), "tracker": ("1.5", "2.0")}
    new = {"frames": "1.1", "plain": "3.0", "tracker": "1.5", "wire": "1.1", "leaf": "1.0"}
    lock = folder / "requirements.txt"
    assert lock.read_text() == requirements(releases, **new)["requirements.txt"]
    assert lock.stat().st_mode & 0o777 == 0o640
    assert git(folder, "status", "--porcelain") == "M requirements.txt"
    for text in (report.text, report.markdown):
        assert "Upgraded 4 of 4 packages in requirements.txt. The check passes." in text
        assert "tracker 1.5: 2.0 stops the command at train.py:10 (RuntimeError)." in text
        assert "higher: 2 columns no longer reach the model." in text
        assert "these stay behind too: wire 1.1." in text
    assert "| plain | 1.0 | 3.0 |" in report.markdown and "row 17" not in report.markdown
    assert "Next: commit requirements.txt" in report.text and "commit" not in report.markdown


@pytest.mark.parametrize("kind", ["requirements", "uv", "pylock", "poetry", "pipenv"])
def test_each_kind_of_lock_is_accepted_by_its_tool_and_passes(tmp_path, releases, kind):
    old = REAL | dict.fromkeys(["plain", "tracker", "wire"], "1.0")
    ranges = {"lightgbm": "", "plain": "<3", "tracker": ""}
    folder = repository(tmp_path / "team", {"train.py": training("import tracker; tracker.log()")})
    file = write_ranged_lock(folder, kind, old, ranges, releases.url)
    save(folder, {})
    report = upgrade(folder)
    moved = {name: new for name, (_, new) in report.json["libraries"].items()}
    assert moved == {"leaf": "1.0", "plain": "2.0", "tracker": "1.5", "wire": "1.1"}
    assert "plain 2.0: <3 leaves out 3.0." in report.text
    assert git(folder, "status", "--porcelain") == f"M {file.name}"
    assert compare(folder, status=0).json["libraries"] == report.json["libraries"]
    assert_accepted(file, kind)


def test_of_a_pair_that_fails_only_together_one_is_held(tmp_path, releases):
    script = training("import left, right; assert '1.0' in (left.VERSION, right.VERSION)")
    files = requirements(releases, left="1.0", right="1.0") | {"train.py": script}
    folder = repository(tmp_path / "team", files)
    report = upgrade(folder, "--dry-run")
    assert held(report).keys() | report.json["libraries"].keys() == {"left", "right"}
    assert "Would upgrade 1 of 2 packages" in report.text
    assert git(folder, "status", "--porcelain") == ""


def test_only_the_named_packages_move_and_an_export_follows(tmp_path, releases):
    old = REAL | {"plain": "1.0", "left": "1.0"}
    folder = repository(tmp_path / "team", {"train.py": training("")})
    write_ranged_lock(folder, "uv", old, {"lightgbm": "", "plain": "", "left": ""}, releases.url)
    save(folder, requirements(releases, plain="1.0", left="1.0"))
    report = upgrade(folder, "Left")
    assert report.json["libraries"] == {"left": ["1.0", "2.0"]}
    assert report.json["files"] == ["requirements.txt", "uv.lock"]
    assert "left==2.0" in (folder / "requirements.txt").read_text()
    assert "already has the newest releases" in upgrade(folder, "left").text


def test_an_interrupted_search_writes_nothing_and_resumes(tmp_path, releases):
    script = training("import tracker; tracker.log()")
    files = requirements(releases, tracker="1.0", wire="1.0") | {"train.py": script}
    folder = repository(tmp_path / "team", files)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    words = ["boostdrift", "upgrade", *COMMAND]
    with subprocess.Popen(words, cwd=folder, env=variables(), stderr=subprocess.PIPE) as first:
        next(line for line in first.stderr if line.startswith(b"Trial 3"))
        first.send_signal(signal.SIGINT)
        first.communicate()
    assert first.returncode == 130 and git(folder, "status", "--porcelain") == ""
    report = upgrade(folder)
    assert "Resuming an earlier search" in report.text and "Trial 1," not in report.text
    assert held(report) == {"tracker": ("1.5", "2.0")}
    git(folder, "checkout", ".")
    assert "Resuming" not in upgrade(folder, "wire").text


def test_a_saved_model_that_would_break_is_named(tmp_path, releases):
    script = training("import left, pickle") + (
        "class Wrapped:\n"
        "    def __init__(self): self.model, self.made = model, left.VERSION\n"
        "    def __setstate__(self, state):\n"
        "        assert state['made'] == left.VERSION\n"
        "        self.__dict__ = state\n"
        "    def predict(self, rows): return self.model.predict(rows)\n"
        "model.predict(rows)\n"
        "pickle.dump(Wrapped(), open('model.pkl', 'wb'))\n"
    )
    files = requirements(releases, left="1.0") | {"train.py": script}
    folder = repository(tmp_path / "team", files)
    report = upgrade(folder)
    assert "No upgrade passes, so requirements.txt stays as it is." in report.text
    assert "To move to left 2.0, you must retrain: model.pkl." in report.text
    entry = {"id": "*", "upgrade": "left==2.0", "reason": "We retrain daily"}
    put(folder, {"boostdrift.yaml": json.dumps({"compare": {"accept": [entry]}})})
    report = upgrade(folder)
    assert report.json["retrain"] == ["model.pkl"] and "retrain before deploying" in report.text


@pytest.mark.parametrize(
    ("files", "arguments", "message"),
    [
        ({"train.py": "print('Loading')\nopen('rows.csv')"}, (), "output ends with:\n    Loading"),
        ({"train.py": "pass"}, (), "No model was seen in the command"),
        ({}, ("lefty",), "Did you mean 'left'?"),
        (
            {"pyproject.toml": "[project]\nname='a'\nversion='0'"},
            ("--lock=pyproject.toml",),
            "cannot write",
        ),
    ],
)
def test_without_a_passing_lock_nothing_is_written(tmp_path, releases, files, arguments, message):
    folder = repository(tmp_path / "team", requirements(releases, left="1.0") | files)
    assert message in run(folder, "boostdrift", "upgrade", *arguments, *COMMAND, status=2)
    assert git(folder, "status", "--porcelain") == ""


def test_a_release_that_passes_only_on_the_usual_splits_is_not_taken(
    tmp_path, releases, monkeypatch
):
    script = training("import frames\nrows = rows[:, frames.LOST :]").replace(
        '"verbose"', '"lambda_l2": 0.001 * (frames.VERSION == "1.1"), "verbose"'
    )
    files = requirements(releases, frames="1.0") | {"train.py": script}
    monkeypatch.chdir(repository(tmp_path / "team", files))
    scores = {}

    def unlucky(sides, session, first_split):
        observed, gate, ruling = collect_and_decide(sides, session, first_split)
        if sides.new.lock.versions["frames"] == "1.1":
            ((name, judgement),) = ruling.judgements.items()
            scores[first_split] = judgement.deciding.old
            if first_split:
                ruling = replace(ruling, concerns=(Concern(name, "review", "noisy"),))
        return observed, gate, ruling

    monkeypatch.setattr(lock_trials, "collect_and_decide", unlucky)
    request = Request(command=["python", "train.py"])
    present = workspace_with_pins(request, Path(mkdtemp(dir=tmp_path)))
    with open_session(present, request) as session:
        found = Upgrading(present, [], session).run(dry_run=False)
    assert len(set(scores.values())) == 2, "the second look must use other splits"
    assert [(each.version, each.blocked) for each in found.held] == [("1.0", "1.1")]
    assert not found.files
