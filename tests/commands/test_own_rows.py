"""Checks that judge on a command's own test rows, and what they do where there are none."""

import pytest

from tests.commands.teams import compare, pins, script, team

pytestmark = pytest.mark.slow

TABLE = """
from sklearn import metrics
from sklearn.linear_model import Lasso, LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, TimeSeriesSplit, train_test_split
from sklearn.model_selection import cross_val_predict, cross_val_score
from sklearn.tree import DecisionTreeRegressor

A = rng.normal(size=(3000, 3))
signal = A.sum(axis=1)
y = signal + rng.normal(size=3000)
label = (y > 1).astype(int)
train, test = slice(2000), slice(2000, None)

def scored(model, rows=A, target=y, **options):
    model.fit(rows[train], target[train], **options)
    metrics.mean_squared_error(target[test], model.predict(rows[test]))
"""
# On folds of the training rows, each of these harms looks like a gain.
LEAKS = """
import lightgbm as lgb

def trees(count=20, leaves=8):
    return lgb.LGBMRegressor(
        n_estimators=count, learning_rate=0.3, num_leaves=leaves, min_child_samples=2, verbose=-1
    )

def encoded():
    shop = rng.integers(1000, size=3000) % (1000 if HARM else 5)
    means = pd.Series(y[train]).groupby(shop[train]).mean().reindex(shop).fillna(0)
    scored(Ridge(), np.column_stack([A, means]))

def stacked():
    first = DecisionTreeRegressor(random_state=0)
    learnt = cross_val_predict(first, A[train], y[train], cv=2)
    column = first.fit(A[train], y[train]).predict(A)
    if not HARM:
        column[train] = learnt
    scored(Ridge(), np.column_stack([A, column]))

def groups():
    customer = np.arange(3000) // 20
    habit, number = rng.normal(size=(2, 150))[:, customer]
    scored(trees(60), np.column_stack([A, number * HARM]), signal + 2 * habit)

def continued():
    first = trees(10, 500 if HARM else 8).fit(A[train], y[train])
    scored(trees(5), init_model=first)

encoded(), stacked(), groups(), continued()
"""


def checked(tmp_path, text, status, *packages):
    files = {"train.py": script(TABLE + text), "requirements.txt": pins(*packages)}
    return compare(team(tmp_path, files), status=status)


def verdicts(report):
    """Those of the models that moved, by their ids without the file."""
    moved = {name: case for name, case in report.cases.items() if case["verdict"] != "identical"}
    return {name.removeprefix("train.py/"): case["verdict"] for name, case in moved.items()}


@pytest.mark.parametrize(
    ("harm", "verdict", "status"), [("NEW", "worse", 1), ("not NEW", "better", 0)]
)
def test_a_leak_cannot_turn_the_verdict_round(tmp_path, harm, verdict, status):
    report = checked(tmp_path, f"HARM = {harm}\n{LEAKS}", status, "lightgbm")
    assert list(verdicts(report).values()) == [verdict] * 5
    assert "on 1,000 of the command's own test rows" in " ".join(report.text.split())


METRICS = """
def by_auc():
    # The order of the rows stays, and the probabilities become too timid.
    model = LogisticRegression(C=1e-3 if NEW else 1).fit(A[train], label[train])
    metrics.roc_auc_score(label[test], model.predict_proba(A[test])[:, 1])

class Strict(LogisticRegression):
    def predict_proba(self, rows):
        risk = super().predict_proba(rows)[:, 1]
        risk = np.where(NEW & (abs(risk - 0.35) < 0.05), 0.299, risk)
        return np.column_stack([1 - risk, risk])

def by_recall():
    model = Strict().fit(A[train], label[train])
    metrics.recall_score(label[test], model.predict_proba(A[test])[:, 1] > 0.3)

def on_a_log_scale():
    model = Lasso(0.5 if NEW else 0.01).fit(A[train], y[train])
    metrics.mean_absolute_error(np.expm1(y[test] / 3), np.expm1(model.predict(A[test]) / 3))

by_auc(), by_recall(), on_a_log_scale()
"""


def test_the_commands_own_metrics_decide_and_the_objective_advises(tmp_path):
    report = checked(tmp_path, METRICS, 1)
    assert report.reasons == {
        "train.py/LogisticRegression": "objective",
        "train.py/Strict": "worse",
        "train.py/Lasso": "worse",
    }
    assert [case["metric"] for case in report.cases.values()] == ["mae", "log_loss", "recall"]


ROWS = """
def few_dropped():
    kept = np.flatnonzero(A[train, 0] < (2 if NEW else 9))
    metrics.mean_squared_error(y[test], Ridge().fit(A[kept], y[kept]).predict(A[test]))

def high_dropped():
    kept = np.flatnonzero(y[train] < (0 if NEW else 99))
    metrics.mean_squared_error(y[test], Ridge().fit(A[kept], y[kept]).predict(A[test]))

def dealt_anew():
    rows, later, target, labels = train_test_split(A[NEW:], y[NEW:], test_size=0.4, random_state=0)
    Ridge().fit(rows, target).score(later, labels)

def skewed():
    model = Ridge().fit(A[train], y[train])
    metrics.mean_squared_error(y[test], model.predict(A[test] * [1, 1, 0 if NEW else 1]))

def fewer_tested():
    model, rows = Ridge().fit(A[train], y[train]), slice(2500 if NEW else 2000, None)
    metrics.mean_squared_error(y[rows], model.predict(A[rows]))

dealt_anew(), few_dropped(), high_dropped(), skewed(), fewer_tested()
"""


def test_changed_training_rows_and_changed_test_rows_get_a_verdict(tmp_path):
    report = checked(tmp_path, ROWS, 1)
    assert {verdicts(report)[f"{name}/Ridge"] for name in ("few_dropped", "dealt_anew")} == {
        "equivalent"
    }
    assert report.reasons == {
        "train.py/high_dropped/Ridge": "worse",
        "train.py/skewed/Ridge": "worse",
        "train.py/fewer_tested/Ridge": "prediction-inputs",
    }


UNLABELLED = """
def gain():
    Lasso(0.01 if NEW else 0.5).fit(A, y)

def loss():
    Lasso(0.5 if NEW else 0.01).fit(A, y)

def neither():
    Lasso(0.011 if NEW else 0.01).fit(A[train], y[train]).predict(A[test])

def twins():
    model = Ridge(1 if NEW else 2000)
    cross_val_score(model, A, y, cv=2)
    model.fit(A, y).predict(A[:100] + 0.1)

def in_time():
    # On random folds the day looks useful, since it gives the level away.
    rows = np.column_stack([signal, np.arange(3000) * NEW])
    level = np.repeat([0, 3, -3] * 10, 100)
    tree = DecisionTreeRegressor(min_samples_leaf=20, random_state=0)
    GridSearchCV(tree, {"max_depth": [9]}, cv=TimeSeriesSplit(3)).fit(rows, y + level)

gain(), loss(), neither(), twins(), in_time()
"""


def test_folds_can_fail_a_change_but_cannot_vouch_for_a_gain(tmp_path):
    report = checked(tmp_path, UNLABELLED, 1)
    assert report.reasons == {
        "train.py/gain/Lasso": "untested",
        "train.py/loss/Lasso": "worse",
        "train.py/DecisionTreeRegressor": "worse",
    }
    assert [verdicts(report)[name] for name in ("Ridge", "Ridge-2", "Ridge-3")] == ["better"] * 3
    text = " ".join(report.text.split())
    assert "on folds of the training rows" in text and "mean_squared_error(y_test" in text


SHOPS = """
def shops(count, harmed=None):
    for shop, rows in enumerate(np.arange(3000).reshape(10, -1)[:count]):
        columns = A[rows] * [1, 1, not (NEW and shop == harmed)]
        # Another seed draws other features for each split, which is a matter of luck.
        model = Forest(8, max_depth=4, max_features=2, random_state=int(NEW))
        model.fit(columns[:200], y[rows][:200])
        metrics.mean_absolute_error(y[rows][200:], model.predict(columns[200:]))

from sklearn.ensemble import ExtraTreesRegressor as Forest
shops(%s)
"""


def test_a_loops_models_are_judged_together(tmp_path):
    report = checked(tmp_path, SHOPS % "6", 0)
    assert list(verdicts(report).values()) == ["equivalent"] * 6
    assert {case["measures"][0]["rows"] for case in report.cases.values()} == {600}


def test_harm_to_one_model_of_a_loop_is_not_averaged_away(tmp_path):
    text = SHOPS.replace(
        "Forest(8, max_depth=4, max_features=2, random_state=int(NEW))", "Ridge(1 + NEW)"
    )
    assert checked(tmp_path, text % "6, harmed=3", 1).reasons == {"train.py/Ridge-4": "worse"}


def test_a_loop_that_fits_fewer_models_goes_to_review(tmp_path):
    text = "for shop in range(2 if NEW else 4):\n    scored(Ridge(1 + NEW), target=y + shop)"
    assert checked(tmp_path, text, 1).reasons == dict.fromkeys(
        ["train.py/Ridge-3", "train.py/Ridge-4"], "removed"
    )


BROKEN_SCORER = """
def scorer(model, rows, target):
    if NEW:
        raise ValueError("This is no regressor.")
    return model.score(rows, target)

scored(GridSearchCV(Lasso(), {"alpha": [0.5, 0.01]}, scoring=scorer, cv=2))
"""


def test_a_search_whose_scorer_fails_shows_its_loss_and_the_error(tmp_path):
    report = checked(tmp_path, BROKEN_SCORER, 1)
    assert report.reasons == {"train.py/Lasso": "worse trials-failed"}
    assert "ValueError: This is no regressor." in " ".join(report.text.split())
    assert "no regressor" not in report.markdown
