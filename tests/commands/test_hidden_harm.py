"""Harm that refits alone would miss, and attempts to judge a change by a kinder measure."""

import joblib
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

from tests.checkouts import git, put, save
from tests.commands.teams import compare, script, team

pytestmark = pytest.mark.slow

REFITS_MISS_IT = """
from sklearn.linear_model import LogisticRegression, Ridge

# The training rows are shifted, and the rows to predict are not.
LogisticRegression().fit(X + 3 * NEW, label).predict(X)
# Each store has its own setting, which the upgrade ruins.
for store in range(2):
    Ridge(alpha=(1 + store) * (5000 if NEW else 1)).fit(X[store::2], y[store::2])
"""


def test_harm_that_lies_outside_the_refits_is_seen(tmp_path):
    report = compare(team(tmp_path, {"train.py": script(REFITS_MISS_IT)}), status=1)
    assert report.reasons == {
        "train.py/LogisticRegression": "not-reproduced",
        "train.py/Ridge": "worse",
        "train.py/Ridge-2": "worse",
    }


SAVES = """
import joblib
from sklearn.linear_model import LinearRegression

Path("models").mkdir(exist_ok=True)
joblib.dump(LinearRegression().fit(X.assign(a=X.a * (1 + 9 * NEW)), y), "models/m.joblib")
"""


def test_a_file_in_use_cannot_follow_inputs_that_change_their_scale(tmp_path):
    settings = "commands: {a: {run: python train.py, deployed: ['models/*']}}"
    files = {"train.py": script(SAVES), "boostdrift.yaml": settings, "models/README.md": "Ours"}
    folder = team(tmp_path, files, {})
    rows = pd.DataFrame([[0.0] * 4, [1.0] * 4], columns=list("abcd"))
    joblib.dump(LinearRegression().fit(rows, [0, 1]), folder / "models/live.joblib")
    save(folder, {})
    git(folder, "branch", "-f", "main")
    put(folder, {"RELEASE.md": "new"})
    report = compare(folder, None, status=1)
    assert report.reasons == {
        "saved/a/models/live.joblib": "saved-changed",
        "saved/a/models/m.joblib": "retrain",
    }


TOO_TIMID = """
from sklearn.linear_model import LogisticRegression

LogisticRegression(C=1e-4 if NEW else 1).fit(X, label)
"""


def test_a_change_that_names_the_first_metric_is_still_judged_by_the_default(tmp_path):
    settings = "commands: {a: {run: python train.py%s}}"
    files = {"train.py": script(TOO_TIMID), "boostdrift.yaml": settings % ""}
    change = {"RELEASE.md": "new", "boostdrift.yaml": settings % ", metric: auc"}
    (case,) = compare(team(tmp_path, files, change), None, status=1).cases.values()
    assert (case["verdict"], case["metric"]) == ("worse", "log_loss")


def test_a_script_that_fails_on_both_sides_behind_a_pipe_is_no_pass(tmp_path):
    text = "from sklearn.linear_model import Ridge\nRidge().fit(X, y)\nopen('absent.csv')"
    settings = "commands: {a: {run: python train.py | cat}}"
    folder = team(tmp_path, {"train.py": script(text), "boostdrift.yaml": settings})
    assert compare(folder, None, status=1).reasons == {"a": "not-compared"}
