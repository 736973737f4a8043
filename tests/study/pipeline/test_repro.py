"""The real DVC on small projects."""

import os
import re
import shutil
import signal
import sys
from copy import deepcopy

import pytest

from tests.processes import held_in_a_fit, interrupt_when_fitting
from tests.projects import CHECKOUT, SMALL, contents, make_project, read_json, run, write_params


@pytest.fixture
def project(small_study, tmp_path):
    return shutil.copytree(small_study, tmp_path / "project")


def stages_run(folder, **variables):
    output = run(folder, "dvc", "repro", **variables)
    return set(re.findall(r"Running stage '(.*)'", output)) - {"environment"}, output


def trained(stages):
    return {stage for stage in stages if stage.startswith(("train", "search"))}


def test_nothing_reruns_when_nothing_changed(project):
    assert stages_run(project)[0] <= {"report"}


def test_a_forced_run_on_one_worker_gives_the_same_bytes(project):
    before = contents(project / "metrics"), (project / "dvc.lock").read_text()
    run(project, "dvc", "repro", "-f", LOKY_MAX_CPU_COUNT="1")
    assert (contents(project / "metrics"), (project / "dvc.lock").read_text()) == before


def test_an_upgrade_reruns_its_own_stage_and_going_back_reruns_none(project, other_lightgbm):
    stages, output = stages_run(project, PYTHONPATH=other_lightgbm)
    assert trained(stages) == {"train@lightgbm"}
    assert "notice: lightgbm 4.0.0 is installed" in output
    assert re.search(r"libraries.lightgbm +\S+ +4.0.0", run(project, "dvc", "params", "diff"))
    assert trained(stages_run(project)[0]) == set()
    assert run(project, "git", "status", "--short") == ""


def test_a_setting_reruns_its_own_stage_and_shows_in_the_diff(project):
    params = deepcopy(SMALL)
    params["experiments"]["animals"]["cases"]["catboost"] = {"params": {"depth": 2}}
    write_params(project, params)
    assert trained(stages_run(project)[0]) == {"train@catboost"}
    assert set(re.findall(r"metrics/\S+", run(project, "dvc", "metrics", "diff"))) == {
        "metrics/animals/catboost.json"
    }


def test_an_edit_reruns_the_stages_that_use_the_file(project):
    for name in ("boostdrift", "stages"):
        shutil.copytree(CHECKOUT / name, project / name)

    def after_editing(path):
        (project / path).write_text((project / path).read_text() + "\n# edited\n")
        return stages_run(project)[0]

    assert after_editing("boostdrift/report/metrics.py") == {"plan", "evaluate", "report"}
    assert trained(after_editing("boostdrift/study/models/adapters/xgboost.py")) == {
        "train@xgboost"
    }


def test_edits_that_no_fit_depends_on_reach_the_metrics_and_the_page(project):
    params = deepcopy(SMALL)
    params["generate"]["unused"] = {"generator": "savanna", "seed": 1}
    params["published"]["leaves/tree"]["test"] = 7.4321
    write_params(project, params)
    assert trained(stages_run(project)[0]) == set()
    assert (project / "metrics/data/unused.json").exists()
    assert "7.4321" in (project / "report/index.html").read_text()


def test_another_platform_shows_in_the_metrics_diff(project):
    recorded = read_json(project / "environment.json")["platform"]
    (project / "site").mkdir()
    (project / "site/sitecustomize.py").write_text(
        "import platform\nplatform.machine = lambda: 'aarch64'\n"
    )
    run(project, sys.executable, "-m", "boostdrift.stage", "evaluate", PYTHONPATH="site")
    diff = run(project, "dvc", "metrics", "diff")
    assert re.search(rf"metrics/platform.json +digest +{recorded} +\w+-aarch64", diff)


def test_the_graph_fits_160_columns():
    lines = run(CHECKOUT, "dvc", "dag").splitlines()
    assert max(map(len, lines)) <= 160
    order = ["environment", "fetch", "split", "plan", "train@lightgbm", "evaluate", "report"]
    assert [x for line in lines for x in order if f"| {x} |" in line] == order


def test_a_misspelt_model_setting_stops_the_run_before_any_fit(project):
    text, before = (project / "params.yaml").read_text(), contents(project / "metrics")
    (project / "params.yaml").write_text(text.replace("num_leaves", "num_leafs"))
    output = run(project, "dvc", "repro", status=255)
    assert re.search(
        r"line \d+: experiments.leaves.cases.lightgbm.sweep.params.num_leafs: .*'num_leaves'",
        output,
    )
    assert "train@" not in output
    assert contents(project / "metrics") == before


def test_a_missing_library_names_the_interpreter_and_the_remedy(project):
    command = (sys.executable, "-S", "-m", "boostdrift.stage", "environment")
    output = run(project, *command, status=2, PYTHONPATH=str(CHECKOUT))
    assert f"{sys.executable} -m pip install -r requirements.txt" in output


def test_metrics_plots_and_a_folder_as_remote(project, tmp_path):
    row = read_json(project / "metrics/animals/lightgbm.json")
    assert row.keys() == {"metric", "test", "accuracy", "mean", "sd", "digest"}
    run(project, "dvc", "plots", "show")
    page = (project / "dvc_plots/index.html").read_text()
    assert "animals.xgboost" in page
    assert "leaves.lightgbm" in page
    run(project, "dvc", "remote", "add", "-d", "shared", str(tmp_path / "remote"))
    run(project, "dvc", "push")
    run(tmp_path, "git", "clone", "-q", "project", "clone")
    shutil.copy(project / ".dvc/config", tmp_path / "clone/.dvc")
    run(tmp_path / "clone", "dvc", "pull")
    assert contents(tmp_path / "clone/models") == contents(project / "models")
    assert trained(stages_run(tmp_path / "clone")[0]) == set()


def test_a_run_that_is_stopped_leaves_no_worker_and_no_trace(tmp_path, monkeypatch):
    marks = tmp_path / "marks"
    case = {"model": "estimators:Moody", "params": {"marks": str(marks)}}
    experiments = {"main": {"data": "categorical", "cases": {"own": case}}}
    folder = make_project(tmp_path / "project", SMALL | {"experiments": experiments})
    shutil.copy(CHECKOUT / "tests/estimators.py", folder)
    command = ("dvc", "repro", "--no-run-cache")

    with held_in_a_fit(folder, marks, *command) as (process, worker):
        os.kill(worker, signal.SIGKILL)
    assert process.returncode == 0
    expected = contents(folder / "metrics")
    # DVC runs stages through $SHELL. Bash gives way to its command, and Debian's sh does not.
    for shell, sent, send in (
        ("sh", signal.SIGINT, os.killpg),
        ("sh", signal.SIGKILL, os.kill),
        ("bash", signal.SIGKILL, os.kill),
    ):
        monkeypatch.setenv("SHELL", shutil.which(shell))
        shutil.rmtree(folder / "metrics", ignore_errors=True)
        forced = (*command, "-fs", "train@other")
        assert interrupt_when_fitting(folder, marks, *forced, sent=sent, send=send) != 0
    run(folder, *command)
    assert contents(folder / "metrics") == expected
