"""Checks of other kinds of script and model. They need more packages, or more time."""

import json
import sys

import pytest

from tests.checkouts import put
from tests.commands.teams import compare, pins, script, team
from tests.projects import run

pytestmark = pytest.mark.upgrades

MEASURED = """
from sklearn.linear_model import LogisticRegression

X["region"] = (np.arange(600) < 150).astype(int)
rows = X.copy()
if NEW:
    rows.loc[rows.region == 1, ["a", "b", "c"]] = 0
LogisticRegression().fit(rows, label).predict_proba(rows)
"""
MEASURES = """
commands:
  strict:
    run: python train.py
    metric: [auc, log_loss, "costs:missed"]
    threshold: 0.25
    segments: [region]
  lenient: {run: python nudged.py, margin: 0.2}
  usual: {run: python3 nudged.py}
"""
COSTS = """
def missed(truth, predicted):
    return float(abs(truth - predicted).mean())
"""


@pytest.mark.quick
def test_each_command_is_judged_by_its_own_measures(tmp_path):
    nudged = "from sklearn.linear_model import Lasso\nLasso(0.01 + 0.14 * NEW).fit(X, y)"
    files = {"train.py": script(MEASURED), "nudged.py": script(nudged), "costs.py": COSTS}
    report = compare(team(tmp_path, files | {"boostdrift.yaml": MEASURES}), None, status=1)
    strict = report.cases["strict/train.py/LogisticRegression"]
    verdicts = {(x["metric"], x["segment"]): x["verdict"] for x in strict["measures"]}
    assert {metric for metric, _ in verdicts} == {"auc", "log_loss", "costs:missed"}
    assert verdicts["costs:missed", "region=1"] == verdicts["costs:missed", None] == "worse"
    assert verdicts["costs:missed", "region=0"] != "worse"
    old, new = strict["movement"]["flagged"]
    assert new > old and f"rows flagged at 0.25: {old} -> {new}" in report.text + report.markdown
    assert report.cases["lenient/nudged.py/Lasso"]["decision"] == "pass"
    assert report.cases["usual/nudged.py/Lasso"]["decision"] != "pass"


LOOPS = """
import joblib, optuna
from sklearn.linear_model import Lasso, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

X = X.round(4) if NEW else X
for shop in range(200):
    Ridge().fit(X, y + shop)

# An answer that moves sends a real search to other settings, as the sign of this one does here.
centred = X - X.mean() + (-1e-4 if NEW else 1e-4)
lucky = int(Ridge().fit(centred, y - y.mean()).intercept_ > 0)

def objective(trial):
    alpha = trial.suggest_float("alpha", 0.001, 0.2) + 0.5 * (lucky and trial.number > 5)
    return make_pipeline(StandardScaler(), Lasso(alpha)).fit(X[:400], y[:400]).score(X, y)

optuna.create_study(direction="maximize").optimize(objective, n_trials=12 + lucky)
joblib.dump(Ridge().fit(X, y), "model.joblib")
"""


@pytest.mark.quick
def test_loops_of_models_that_move_harmlessly_pass_after_a_few_refits(tmp_path):
    folder = team(tmp_path, {"train.py": script(LOOPS), "requirements.txt": pins("optuna")})
    report = compare(folder, status=0)
    command = report.commands["python train.py"]
    assert (command["models"], command["moved"], command["refitted"]) == (214, 214, 10)
    assert command["repeatable"] and report.cases["train.py/Ridge-202"]["replicates"]


UNSOUND = """
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import Lasso, LinearRegression, Ridge
from sklearn.tree import ExtraTreeRegressor

kept = np.random.default_rng().permutation(600)[:500]
Ridge().fit(X.iloc[kept], y.iloc[kept])
RandomForestRegressor(5, random_state=np.random.RandomState()).fit(X, y)
# A library that draws one more random number moves every model that has no seed.
np.random.random(int(NEW))
ExtraTreeRegressor().fit(X, y)
# The same setting changes in every pass of this loop, so no tuning explains it.
for shift in range(2):
    Lasso(5 if NEW else 0.01).fit(X, y + shift)

class Capped(LinearRegression):
    def predict(self, rows):
        return super().predict(rows.clip(upper=599) if NEW else rows) + NEW * 1e-3

days = pd.DataFrame({"day": np.arange(900.0)})
Capped().fit(days[:600], y + days.day[:600] / 50).predict(days[600:])
"""


@pytest.mark.quick
def test_luck_is_told_from_a_change_and_what_refits_miss_goes_to_review(tmp_path):
    report = compare(team(tmp_path, {"train.py": script(UNSOUND)}), status=1)
    assert report.reasons == {
        "train.py/Ridge": "unpaired-rows",
        "train.py/Lasso": "worse",
        "train.py/Lasso-2": "worse",
        "train.py/Capped": "not-reproduced",
    }
    assert report.cases["train.py/RandomForestRegressor"]["repeatable"] is False
    assert report.cases["train.py/ExtraTreeRegressor"]["verdict"] == "equivalent"
    assert "not repeatable" in report.text


OBJECTIVES = """
import lightgbm as lgb
import xgboost as xgb
from sklearn.linear_model import Ridge, TweedieRegressor

X = X.drop(columns=["a", "b"] * NEW)
counts, times = rng.poisson(np.exp(y / 2)), np.exp(y) * rng.choice([-1, 1, 1], 600)

def poisson():
    lgb.LGBMRegressor(objective="poisson", n_estimators=30, max_depth=2, verbose=-1).fit(X, counts)

def survival():
    xgb.train({"objective": "survival:cox", "max_depth": 2}, xgb.DMatrix(X, times), 10)

def custom():
    squared = lambda guess, rows: (guess - rows.get_label(), np.ones(len(guess)))
    xgb.train({"max_depth": 2}, xgb.DMatrix(X, label), 10, obj=squared)

poisson(), survival(), custom()
TweedieRegressor(power=1.5, alpha=0).fit(X, counts)
Ridge().fit(X, np.column_stack([y, -y]))
"""


def test_each_objective_gets_its_own_metric_and_a_custom_one_needs_a_name(tmp_path):
    files = {"train.py": script(OBJECTIVES), "requirements.txt": pins("lightgbm", "xgboost")}
    folder = team(tmp_path, files)
    report = compare(folder, status=1)
    assert {name: (x["verdict"], x["metric"]) for name, x in report.cases.items()} == {
        "train.py/LGBMRegressor": ("worse", "poisson"),
        "train.py/survival/Booster": ("worse", "concordance"),
        "train.py/custom/Booster": ("inconclusive", None),
        "train.py/TweedieRegressor": ("worse", "tweedie1.5"),
        "train.py/Ridge": ("worse", "rmse"),
    }
    assert report.reasons["train.py/custom/Booster"] == "unscorable"
    put(folder, {"boostdrift.yaml": "commands: {own: {run: python train.py, metric: auc}}"})
    cases = compare(folder, status=1).cases
    assert cases["own/train.py/custom/Booster"]["verdict"] == "worse"


THREADED = """
import lightgbm as lgb
import xgboost as xgb
from sklearn.ensemble import RandomForestRegressor

X = pd.DataFrame(rng.normal(size=(20000, 4)))
y = X.sum(axis=1) + rng.normal(size=20000)
settings = {"n_estimators": 10, "n_jobs": 2, "random_state": 0, "max_depth": 1 if NEW else 5}
lgb.LGBMRegressor(verbose=-1, force_row_wise=True, **settings).fit(X, y)
xgb.XGBRegressor(subsample=0.5, **settings).fit(X, y)
RandomForestRegressor(max_samples=0.1, **settings).fit(X, y).predict(X)
"""


def test_the_setting_that_restores_a_model_is_found_for_a_script_with_threads(tmp_path):
    files = {"train.py": script(THREADED), "requirements.txt": pins("lightgbm", "xgboost")}
    cases = compare(team(tmp_path, files), status=1, OMP_NUM_THREADS="2").cases
    assert [case["cause"]["restored_by"] for case in cases.values()] == [{"max_depth": 5}] * 3


WORSE = "from sklearn.linear_model import Lasso\nLasso(5 if NEW else 0.01).fit(X, y)"
LAUNCHERS = """
commands:
  dvc: {run: dvc repro}
  uv: {run: uv run train.py}
  notebook: {run: papermill train.ipynb out.ipynb}
"""


def test_models_are_seen_through_dvc_uv_and_a_notebook(tmp_path):
    cell = {"cell_type": "code", "source": script(WORSE), "metadata": {}, "outputs": []}
    kernel = {"name": "python3", "language": "python", "display_name": "Python 3"}
    notebook = {
        "cells": [cell | {"execution_count": None}],
        "metadata": {"kernelspec": kernel},
        "nbformat": 4,
        "nbformat_minor": 4,
    }
    files = {
        "train.py": script(WORSE),
        "train.ipynb": json.dumps(notebook),
        "dvc.yaml": "stages: {train: {cmd: python train.py, deps: [train.py]}}",
        ".dvc/config": "[core]\nanalytics = false\ncheck_update = false",
        ".dvc/.gitignore": "/config.local\n/tmp\n/cache\n",
        "boostdrift.yaml": LAUNCHERS,
        "requirements.txt": pins("papermill", "ipykernel"),
    }
    folder = team(tmp_path, files, {})
    # DVC now holds the stage to be up to date, and would skip it.
    run(folder, "dvc", "repro")
    put(folder, {"RELEASE.md": "new"})
    assert compare(folder, None, status=1).reasons == {
        "dvc/train.py/Lasso": "worse",
        "uv/train.py/Lasso": "worse",
        "notebook/train.ipynb/Lasso": "worse",
    }


@pytest.mark.quick
def test_a_model_from_another_environment_goes_to_review(tmp_path):
    start = f"{sys.executable} -c 'exec(open(\"train.py\").read())'"
    folder = team(tmp_path, {"train.py": script(WORSE), "go.sh": start}, {"README.md": "More"})
    assert compare(folder, "sh go.sh", status=1).reasons == {"sh go.sh": "other-environment"}


def test_refits_and_saved_models_run_on_dask(tmp_path):
    from distributed import LocalCluster

    saving = WORSE.replace("Lasso(5", "import joblib\njoblib.dump(Lasso(5") + ", 'model.joblib')"
    with LocalCluster(n_workers=1, host="127.0.0.1", dashboard_address=None) as cluster:
        settings = f"run: {{scheduler: '{cluster.scheduler_address}'}}"
        folder = team(tmp_path, {"train.py": script(saving), "boostdrift.yaml": settings})
        report = compare(folder, status=1)
        assert cluster.scheduler.n_tasks >= 10
    assert report.reasons == {"train.py/Lasso": "worse"}
    assert report.saved["model.joblib", "forward"] == ("written", "identical")
