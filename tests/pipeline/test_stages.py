"""Projects whose dvc.yaml has fewer stages than the study's, or comes from an earlier release."""

import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

from boostdrift import load_model
from boostdrift.cli.starter.pipeline import stages_text
from boostdrift.pipeline.stages import TRAINING_STAGES, Stages
from tests.projects import make_project, read_json, run, write_params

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
    (tmp_path / "dvc.yaml").write_text(stages_text(own_table=True))
    return tmp_path


def test_a_case_without_a_stage_is_fitted_and_the_notice_leads_to_its_own_stage(project):
    stages = run(project, "dvc", "stage", "list", "--name-only").split()
    assert not {"fetch", "generate", "train@other", "search"} & set(stages)
    assert "add `search` to the `foreach` list of `train`" in run(project, "dvc", "repro")
    before = read_json(project / "metrics/main/grid.json")
    assert (project / "models/scikit-learn/main/grid").is_dir()
    assert load_model(project / "models/search/main/grid").estimator
    assert not (project / "metrics/probes").exists()

    pipeline = project / "dvc.yaml"
    pipeline.write_text(pipeline.read_text().replace("catboost]", "catboost, search]"))
    assert "dvc.yaml has no" not in run(project, "dvc", "repro")
    assert read_json(project / "metrics/main/grid.json") == before
    assert len(load_model(project / "models/search/main/grid").predict(project / "t.csv")) == 60
    assert not (project / "models/scikit-learn/main/grid").exists()


def test_a_table_without_a_stage_is_refused(project):
    write_params(project, PARAMS | {"generate": {"g": {"generator": "savanna"}}})
    output = run(project, sys.executable, "-m", "boostdrift.stage", "environment", status=2)
    assert "dvc.yaml has no `generate` stage" in output


def test_the_first_releases_pipeline_still_runs(project):
    shutil.copy(Path(__file__).parent / "stored/first_release.yaml", project / "dvc.yaml")
    assert "dvc.yaml has no" not in run(project, "dvc", "repro")
    assert (project / "models/search/main/grid").is_dir()
    assert "Running stage 'train" not in run(project, "dvc", "repro")


def test_a_loop_over_a_variable_counts_as_every_stage(project, monkeypatch):
    monkeypatch.chdir(project)
    listed = "[scikit-learn, xgboost, lightgbm, catboost]"
    Path("dvc.yaml").write_text(stages_text(own_table=True).replace(listed, "${libraries}"))
    assert Stages.read().training == list(TRAINING_STAGES)
