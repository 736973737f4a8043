"""Projects whose dvc.yaml has fewer stages than the study's, or comes from an earlier release."""

import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

from boostdrift import load_model
from boostdrift.cli.starter.pipeline import study_stages, table_stages
from boostdrift.study.pipeline.stages import GROUPS, Stages
from tests.projects import make_project, run, write_params

SEARCH = {"model": "tree", "search": {"method": "grid", "space": {"max_depth": [1, 3]}}}
PARAMS = {
    "read": {"t": {"file": "t.csv", "target": "y"}},
    "experiments": {"main": {"data": "t", "cases": {"tree": {}, "grid": SEARCH}}},
    "run": {"probes": "checks"},
}


@pytest.fixture
def project(tmp_path):
    rows = np.random.default_rng(0).normal(size=(60, 2))
    np.savetxt(tmp_path / "t.csv", rows, fmt="%.3f", delimiter=",", header="x,y", comments="")
    make_project(tmp_path, PARAMS)
    (tmp_path / "dvc.yaml").write_text(table_stages(is_large=False))
    return tmp_path


@pytest.mark.parametrize(
    ("is_large", "training"),
    [
        (False, ["train"]),
        (True, ["train@xgboost", "train@lightgbm", "train@catboost", "train_others"]),
    ],
)
def test_a_tables_pipeline_has_few_stages_and_the_studys_folders(project, is_large, training):
    (project / "dvc.yaml").write_text(table_stages(is_large))
    stages = run(project, "dvc", "stage", "list", "--name-only").split()
    assert stages == ["environment", "read@t", "split", "plan", *training, "evaluate", "report"]
    run(project, "dvc", "repro")
    assert {folder.name for folder in project.glob("models/[!.]*")} == set(GROUPS)
    assert (project / "models/search/index.txt").read_text() == "main/grid\n"
    for folder in ("search/main/grid", "scikit-learn/main/tree"):
        assert len(load_model(project / "models" / folder).predict(project / "t.csv")) == 60
    assert not (project / "metrics/probes").exists()


def test_a_case_without_a_stage_is_refused(project):
    (project / "dvc.yaml").write_text(study_stages().replace("[scikit-learn, ", "["))
    output = run(project, sys.executable, "-m", "boostdrift.stage", "environment", status=2)
    assert "Add `scikit-learn` to the `foreach` list of `train`" in output


def test_a_table_without_a_stage_is_refused(project):
    write_params(project, PARAMS | {"generate": {"g": {"generator": "savanna"}}})
    output = run(project, sys.executable, "-m", "boostdrift.stage", "environment", status=2)
    assert "dvc.yaml has no `generate` stage" in output


def test_the_first_releases_pipeline_still_runs(project):
    shutil.copy(Path(__file__).parent / "stored/first_release.yaml", project / "dvc.yaml")
    run(project, "dvc", "repro")
    assert (project / "models/search/main/grid").is_dir()
    assert "Running stage 'train" not in run(project, "dvc", "repro")


def test_a_loop_over_a_variable_counts_as_every_stage(project, monkeypatch):
    monkeypatch.chdir(project)
    listed = "[scikit-learn, xgboost, lightgbm, catboost, other]"
    Path("dvc.yaml").write_text(study_stages().replace(listed, "${libraries}"))
    assert Stages.read().training == list(GROUPS)
