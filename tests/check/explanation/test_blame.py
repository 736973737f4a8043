"""What `compare` says of the cause, the next step and the entries to accept."""

import re
import signal
import subprocess

import pytest

from tests.check.behind import requirements, training
from tests.checkouts import put, repository
from tests.commands.teams import compare
from tests.projects import read_json, variables

pytestmark = pytest.mark.slow
OLD = dict.fromkeys(["frames", "left", "plain", "right", "tracker", "wire"], "1.0")
NEW = dict.fromkeys(OLD, "2.0") | {"leaf": "1.0"}


@pytest.fixture
def bumped(tmp_path, releases):
    def bumped(script, **edits):
        files = requirements(releases, **OLD) | {"train.py": script}
        folder = repository(tmp_path / "team", files)
        put(folder, requirements(releases, **NEW) | edits)
        return folder

    return bumped


def paste_entries(folder, text):
    put(
        folder,
        {"boostdrift.yaml": "\n".join(re.findall(r"(?m)^    (compare:| +accept:| +- .*)$", text))},
    )


def test_two_faults_are_told_apart_and_what_is_held_back_passes(bumped, releases):
    folder = bumped(training("import frames, tracker\ntracker.log()\nrows = rows[:, frames.LOST:]"))
    report = compare(folder, status=1)
    assert report.commands["python train.py"]["responsible"] == ["tracker"]
    assert report.json["hold_back"] == {"frames": "1.0", "tracker": "1.0", "wire": "1.0"}
    assert "FAIL  tracker 1.0 -> 2.0 stops the command" in report.text
    assert "Once that is mended: frames 1.0 -> 2.0 makes the RMSE" in report.text
    assert "Or stay on frames 1.0, tracker 1.0 and wire 1.0: the rest was tried" in report.text
    paste_entries(folder, report.text)
    assert 'upgrade: "tracker==2.0 change==' in report.text
    compare(folder, status=0)
    put(folder, requirements(releases, **NEW | report.json["hold_back"]) | {"boostdrift.yaml": ""})
    compare(folder, status=0)


def test_a_package_in_the_traceback_is_not_blamed_for_another(bumped):
    script = training("import frames, right\nif right.VERSION == '2.0':\n    frames.missing()")
    report = compare(bumped(script), status=1)
    assert "module 'frames' has no attribute" in report.text
    assert report.json["hold_back"] == {"right": "1.0"}


def test_the_teams_own_edit_is_a_suspect(bumped):
    folder = bumped(training(""), **{"train.py": training("rows = rows[:, 2:]")})
    report = compare(folder, status=1)
    assert [case["responsible"] for case in report.cases.values()] == [["the code"]]
    assert report.json["hold_back"] is None and "stay on" not in report.text
    assert re.fullmatch(r"change==\w+", report.json["upgrade"])


def test_python_is_a_suspect(tmp_path, releases):
    script = "import left, sys\nassert sys.version_info < (3, 12)"
    files = {"requirements.txt": f"-i {releases.url}\nleft==1.0", ".python-version": "3.11"}
    folder = repository(tmp_path / "team", files | {"train.py": script})
    put(folder, {"requirements.txt": f"-i {releases.url}\nleft==2.0", ".python-version": "3.12"})
    report = compare(folder, status=1)
    assert report.commands["python train.py"]["responsible"] == ["Python"]
    # The command fits no model, so the check would not pass with the old Python either.
    assert report.json["hold_back"] is None


def test_an_old_side_that_cannot_run_comes_first_and_cannot_be_accepted(bumped):
    report = compare(bumped("print('Reading row 17')\nopen('rows.csv')"), status=1)
    assert "FAIL  The old side cannot run the command" in report.text
    assert "output ends with:\n    Reading row 17\n" in report.text
    assert "accept" not in report.text + report.markdown and "row 17" not in report.markdown
    assert report.json["hold_back"] is None and not report.json["culprits"]


def test_an_entry_for_a_model_that_is_saved_under_its_run_works_when_pasted(bumped):
    script = training("import left, os, pickle, time, uuid") + (
        "class Wrapped:\n"
        "    def __init__(self): self.model, self.made = model, left.VERSION\n"
        "    def __setstate__(self, state):\n"
        "        assert state['made'] == left.VERSION\n"
        "        self.__dict__ = state\n"
        "    def predict(self, rows): return self.model.predict(rows)\n"
        "os.makedirs(folder := f'runs/{time.time()}')\n"
        "pickle.dump(Wrapped(), open(f'{folder}/model_{time.time_ns()}.pkl', 'wb'))\n"
    )
    report = compare(folder := bumped(script), status=1)
    assert '{id: "saved/runs/*/model_*.pkl", upgrade: "left==2.0 change==' in report.text
    paste_entries(folder, report.text)
    compare(folder, status=0)


def test_a_check_that_is_stopped_keeps_its_decision(bumped, tmp_path):
    # Every trial holds the tracker back beside some new package, and then hangs.
    script = "import left, time, tracker\ntracker.log()\ntime.sleep(600 * (left.VERSION == '2.0'))"
    folder, output = bumped(script), tmp_path / "check.json"
    signal.signal(signal.SIGINT, signal.default_int_handler)
    words = ["boostdrift", "compare", f"--json={output}", "--", "python", "train.py"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(words, cwd=folder, env=variables(), **pipes) as check:
        next(line for line in check.stderr if line.startswith("The decision is: fail."))
        early = read_json(output)
        check.terminate()
        printed = check.communicate()[0]
    assert (early["decision"], early["is_complete"], early["hold_back"]) == ("fail", False, None)
    assert check.returncode == 1 and read_json(output)["decision"] == "fail"
    assert printed.startswith("FAIL  This change (the move of 7 packages) stops the command")
    assert "Which package is behind this is not known." in printed
