"""Files of format 1 must open in every release. Never regenerate them."""

from pathlib import Path

import pandas as pd
import pytest

import boostdrift
from boostdrift.pipeline.results import load_results
from boostdrift.settings.project import Project

STORED = Path(__file__).with_name("stored")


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
