"""The recorder under the oldest and the newest releases that it supports, and between them."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from boostdrift.commands.recording.inputs import input_changes
from boostdrift.commands.recording.recorder import saved_model_job
from tests.recorder.commands import TABLE, Project, refit

pytestmark = pytest.mark.upgrades

RELEASES = {
    "3.8": "xgboost==1.7.6 lightgbm==3.3.5 catboost==1.2 scikit-learn==1.0.2 pandas==1.3.5 "
    "numpy==1.21.6 polars optuna",
    "3.13": "xgboost-cpu lightgbm catboost scikit-learn pandas polars pyarrow papermill ipykernel "
    "optuna",
    "3.12": "lightgbm",
}
COLUMNS = """
import datetime, joblib, polars as pl
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
days = [datetime.datetime(2020, 1, 1 + n % 28, 3) for n in range(300)]
plain = {"a": X.a.tolist(), "text": ["é", None, "b"] * 100, "whole": [1, None, 3] * 100}
plain["day"] = days
table = pd.DataFrame(plain).assign(
    zoned=lambda t: t.day.dt.tz_localize("UTC"),
    nullable=lambda t: t.whole.astype("Int64"),
    level=lambda t: pd.Categorical(t.text, ["é", "b"]),
).set_index(np.arange(300) * 2)

def numbers(t):
    parts = [t.a, t.text.isna(), t.day.dt.day, t.zoned.dt.hour]
    parts += [t.nullable.fillna(0), t.level.cat.codes]
    return np.column_stack([*parts, t.index]).astype(float)

joblib.dump(make_pipeline(FunctionTransformer(numbers), Ridge()).fit(table, y), "model.pkl")
DummyRegressor().fit(pl.DataFrame(plain), pl.Series(y))
"""


@pytest.fixture(scope="module")
def pythons(tmp_path_factory):
    def install(version):
        folder = tmp_path_factory.getbasetemp() / f"recorder-{version}"
        if not folder.exists():
            uv = [sys.executable, "-m", "uv", "-q"]
            subprocess.run([*uv, "venv", "-p", version, folder], check=True)
            pins = RELEASES[version].split()
            subprocess.run([*uv, "pip", "install", "--compile", "-p", folder, *pins], check=True)
        return str(folder / "bin/python")

    return install


@pytest.mark.parametrize("version", ["3.8", "3.13"])
def test_the_recorder_passes_its_own_tests(pythons, version, tmp_path):
    done = subprocess.run(
        [
            sys.executable,
            "-m",
            "pytest",
            "-n0",
            "-q",
            f"--basetemp={tmp_path}",
            Path(__file__).parent,
        ],
        env=os.environ | {"RECORDER_TEST_PYTHON": pythons(version)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout


def test_digests_and_rows_mean_the_same_under_any_pandas_and_polars(pythons, tmp_path):
    projects = [Project(tmp_path / version, pythons(version)) for version in ("3.8", "3.13")]
    old, new = (project.write("train.py", TABLE, COLUMNS).record() for project in projects)
    assert input_changes(old.models[0], new.models[0]) is None
    changes = input_changes(old.models[1], new.models[1])
    assert changes.types["text"] == ("object", "str")
    assert (changes.values, changes.gaps, changes.others) == ([], {}, [])
    from_polars, from_pandas = ([c.digest for c in model.inputs.columns] for model in new.models)
    assert from_polars == from_pandas[:4]
    for project, own, other in zip(projects, (old, new), (new, old), strict=True):
        job = saved_model_job(other, project.top / "model.pkl", loading=own)
        fold = refit(own.models[0], train=np.arange(100), test=np.arange(100, 103))
        saved, refitted = project.replay([("predict_saved", *job), fold])
        assert saved == saved | {"predictions": {"": pytest.approx(own.models[1].predictions)}}
        assert refitted["predictions"] == pytest.approx([own.models[0].target[:100].mean()] * 3)


def test_numpy_and_a_model_library_are_enough(pythons, tmp_path):
    script = """
    import gzip, pickle, lightgbm as lgb, numpy as np
    X = np.random.normal(size=(200, 3))
    booster = lgb.train({"verbose": -1}, lgb.Dataset(X, X[:, 0]), 5)
    with gzip.open("model.gz", "wb") as file:
        pickle.dump([booster], file)
    """
    project = Project(tmp_path, pythons("3.12")).write("train.py", script)
    recording = project.record()
    [model], job = recording.models, saved_model_job(recording, project.top / "model.gz")
    saved, refitted = project.replay([("predict_saved", *job), refit(model)])
    assert saved["predictions"]["[0]"] == model.predictions.tolist()
    assert refitted["predictions"] == pytest.approx(model.predictions)


def test_a_notebook_run_by_papermill(pythons, tmp_path):
    own = "from sklearn.linear_model import Ridge\nclass Own(Ridge):\n    pass\nOwn().fit(X, y)"
    cells = [
        {
            "cell_type": "code",
            "source": source,
            "metadata": {},
            "outputs": [],
            "execution_count": None,
        }
        for source in (TABLE, own, "x = 1\nX.absent")
    ]
    kernel = {"kernelspec": {"name": "python3", "language": "python", "display_name": "Python"}}
    notebook = {"cells": cells, "metadata": kernel, "nbformat": 4, "nbformat_minor": 4}
    project = Project(tmp_path, pythons("3.13")).write("train.ipynb", json.dumps(notebook))
    variables = {"HOME": str(tmp_path)}
    recording = project.record(
        "-m", "papermill", "train.ipynb", "out.ipynb", status=1, variables=variables
    )
    [model] = recording.models
    assert (model.id, model.location) == ("train.ipynb/Own", "train.ipynb:4")
    message, place = recording.errors[0]
    assert message.startswith("AttributeError") and place == "train.ipynb:2"
    assert project.replay([refit(model)])[0]["predictions"] == model.predictions.tolist()
