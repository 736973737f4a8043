import ast
from pathlib import Path

import numpy as np
import pytest

from boostdrift.support.errors import UserError
from boostdrift.tasks import own_metric
from boostdrift.tasks.kinds import Classification, Ranking, Regression
from boostdrift.tasks.truth import Truth

HERE = "tests.estimators"


def draw(task, rows=1000):
    rng = np.random.default_rng(0)
    if task == Regression():
        target = rng.normal(size=rows)
        return Truth(target, rng.uniform(0.5, 2, rows)), target + rng.standard_t(4, rows)
    target = rng.choice(task.classes, rows, p=[0.97, 0.03] if task.classes == 2 else None)
    votes = rng.uniform(0.1, 1, (rows, task.classes)) + 0.4 * np.eye(task.classes)[target]
    return Truth(target), votes / votes.sum(axis=1, keepdims=True)


@pytest.mark.parametrize(
    ("task", "function", "ours"),
    [
        (Regression(), "root_mean_squared_error", "rmse"),
        (Regression(), "mean_absolute_error", "mae"),
        (Classification(2), "roc_auc_score", "auc"),
        (Classification(3), "log_loss", "log_loss"),
    ],
)
def test_it_finds_the_score_direction_and_row_shares_of_a_known_metric(task, function, ours):
    calls = []

    def evaluate(*arguments):
        calls.append(arguments)
        return own_metric.evaluate(*arguments)

    truth, predicted = draw(task)
    theirs, known = (
        task.own_metric(f"sklearn.metrics:{function}", evaluate, truth),
        task.metric(ours),
    )
    (score, shares), (expected, exact) = (x.explain(truth, predicted) for x in (theirs, known))
    assert len(calls) == 2
    assert (score, theirs.sign) == (pytest.approx(expected), known.sign)
    assert np.linalg.norm(shares - exact) < 0.25 * np.linalg.norm(exact)
    assert task.baseline(theirs, truth) == pytest.approx(task.baseline(known, truth))


def test_a_metric_that_a_constant_leaves_undefined_still_has_a_direction():
    truth = Truth(draw(Regression())[0].target)
    assert Regression().any_metric(f"{HERE}:correlation", truth).higher_is_better


def test_for_a_ranking_it_is_the_mean_over_queries():
    truth = Truth(np.array([0.0, 1, 2, 0, 1, 2, 1, 1]), queries=np.array([5, 5, 5, 2, 2, 2, 9, 9]))
    metric = Ranking().any_metric(f"{HERE}:correlation", truth)
    assert metric.higher_is_better
    assert metric.score(truth, np.array([0, 1, 2, 11, 10, 12, 0, 1])) == pytest.approx(0.75)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("no_such_module:f", "No module named 'no_such_module'"),
        ("sklearn.metrics:f1_score", "f1_score failed: ValueError"),
        (f"{HERE}:indifferent", "does not tell a perfect prediction from a poor one"),
    ],
)
def test_a_function_that_cannot_judge_is_refused(name, message):
    with pytest.raises(UserError, match=message):
        Classification(2).any_metric(name, draw(Classification(2))[0])


def test_the_caller_needs_only_python_3_8_and_numpy():
    tree = ast.parse(Path(own_metric.__file__).read_text(), feature_version=(3, 8))
    imported = {x.module for x in ast.walk(tree) if isinstance(x, ast.ImportFrom)}
    imported |= {x.names[0].name for x in ast.walk(tree) if isinstance(x, ast.Import)}
    assert imported == {"__future__", "functools", "importlib", "typing", "numpy"}
