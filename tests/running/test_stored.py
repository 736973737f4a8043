"""Files of format 1 must open in every release. Never regenerate them."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import boostdrift
from boostdrift.settings.project import Project
from boostdrift.study.pipeline.results import load_results
from tests.branches import FEWEST_PACKAGES, check, compare, edit, pins_of
from tests.projects import CHECKOUT, commit, read_json, run

STORED = Path(__file__).with_name("stored")
PROJECT = STORED / "project"


def test_params():
    case = Project(STORED).cases["main/lightgbm"]
    assert (case.early_stopping.patience, case.search.space["num_leaves"].choices) == (30, [2, 3])


def test_results():
    (result,) = load_results(STORED / "results.npz").cases["main/lightgbm"]
    assert (round(result.scores["test"], 4), result.fit.stop.rounds) == (0.4865, 5)
    assert result.fit.search.winner.params == {"num_leaves": 3}


def test_a_model():
    model = boostdrift.load_model(STORED / "model")
    rows = pd.DataFrame({"size": [2, -2], "colour": ["red", "blue"]})
    assert model.predict(rows).tolist() == ["yes", "no"]
    assert model.predict_proba(rows)[:, 1] == pytest.approx([0.71700299, 0.32863528])


@pytest.mark.parametrize(
    ("name", "chances"),
    [
        ("xgboost", [0.57769144, 0.68321157, 0.33932132]),
        ("catboost", [0.54648207, 0.66338855, 0.39799084]),
    ],
)
def test_a_classifier_of_numbers_categories_and_dates(name, chances):
    model = boostdrift.load_model(PROJECT / "models" / name)
    rows = pd.read_csv(PROJECT / "data/t.csv", nrows=3)
    assert model.predict_proba(rows)[:, 1] == pytest.approx(chances)


def test_a_pickle_of_our_own_booster():
    model = boostdrift.load_model(PROJECT / "models/scratch")
    assert model.predict(pd.read_csv(PROJECT / "data/t.csv", nrows=1)) == pytest.approx([0.1155001])


@pytest.fixture
def project(tmp_path):
    """What the first release's `init` wrote, with smaller models."""
    folder = shutil.copytree(PROJECT, tmp_path / "p", ignore=shutil.ignore_patterns("models"))
    (folder / "requirements.txt").write_text(pins_of(*FEWEST_PACKAGES, "xgboost", "catboost"))
    run(folder, "git", "init", "-qb", "main")
    return folder


@pytest.mark.slow
def test_a_pipeline_gives_the_figures_that_it_gave(project):
    (project / ".dvc").mkdir()
    shutil.copy(CHECKOUT / ".dvc/config", project / ".dvc")
    run(project, "dvc", "repro")
    scores = {"xgboost": 0.545, "catboost": 0.5725, "scratch": 0.9737}
    assert {x: read_json(project / f"metrics/main/{x}.json")["test"] for x in scores} == scores


@pytest.mark.upgrades
def test_a_project_can_be_checked(project):
    commit(project)
    assert check(project, "try", "catboost==1.2.9").verdicts["catboost"] == "identical"
    edit(project / "params.yaml", "max_depth: 2}}", "max_depth: 2, learning_rate: 0.001}}")
    assert compare(project, status=1).verdicts["xgboost"] == "worse"
