import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics as oracle

from boostdrift.support.errors import UserError
from boostdrift.tasks.kinds import Classification, MultiOutput, Ranking, Regression, Survival
from boostdrift.tasks.metrics import Unscorable
from boostdrift.tasks.truth import Truth

VALUES, TWO, THREE = Regression(), Classification(2), Classification(3)
QUANTILES = MultiOutput(2, (0.1, 0.9))


def given_options(function, **options):
    return lambda y, p, **w: function(y, p, **options, **w)


def on_labels(function, **options):
    return lambda y, p, **w: function(y, p.argmax(axis=1), **options, **w)


def on_positive(function):
    return lambda y, p, **w: function(y, p[:, 1], **w)


def every_pair(times, risks, sample_weight):
    early, late = times[:, None], times[None]
    pairs = (early > 0) & ((abs(late) > early) | (late == -early))
    weights = pairs * np.outer(sample_weight, sample_weight)
    return np.average((np.sign(risks[:, None] - risks) + 1) / 2, weights=weights)


def at_both_quantiles(y, p, **w):
    losses = [oracle.mean_pinball_loss(y, p[:, n], alpha=x, **w) for n, x in enumerate((0.1, 0.9))]
    return np.mean(losses)


MACRO = {"average": "macro", "zero_division": 0}
ORACLES = {
    (VALUES, "rmse"): oracle.root_mean_squared_error,
    (VALUES, "rmsle"): oracle.root_mean_squared_log_error,
    (VALUES, "mae"): oracle.mean_absolute_error,
    (VALUES, "mape"): oracle.mean_absolute_percentage_error,
    (VALUES, "q0.8"): given_options(oracle.mean_pinball_loss, alpha=0.8),
    (VALUES, "poisson"): oracle.mean_poisson_deviance,
    (VALUES, "gamma"): oracle.mean_gamma_deviance,
    (VALUES, "tweedie1.3"): given_options(oracle.mean_tweedie_deviance, power=1.3),
    (MultiOutput(2), "rmse"): lambda y, p, **w: oracle.mean_squared_error(y, p, **w) ** 0.5,
    (MultiOutput(2), "mae"): oracle.mean_absolute_error,
    (QUANTILES, "pinball"): at_both_quantiles,
    (TWO, "log_loss"): oracle.log_loss,
    (TWO, "brier"): on_positive(oracle.brier_score_loss),
    (TWO, "auc"): on_positive(oracle.roc_auc_score),
    (TWO, "average_precision"): on_positive(oracle.average_precision_score),
    (TWO, "accuracy"): on_labels(oracle.accuracy_score),
    (TWO, "f1"): on_labels(oracle.f1_score),
    (TWO, "precision"): on_labels(oracle.precision_score),
    (TWO, "recall"): on_labels(oracle.recall_score),
    (THREE, "brier"): oracle.brier_score_loss,
    (THREE, "f1"): on_labels(oracle.f1_score, **MACRO),
    (THREE, "precision"): on_labels(oracle.precision_score, **MACRO),
    (THREE, "recall"): on_labels(oracle.recall_score, **MACRO),
    (Survival(), "concordance"): every_pair,
}
every_metric = pytest.mark.parametrize(("task", "name"), ORACLES, ids=str)


def draw(task, rng, rows):
    """Predictions have ties, where metrics most often go wrong."""
    if isinstance(task, Classification):
        target = np.arange(rows) % task.classes
        votes = rng.integers(1, 5, (rows, task.classes)) + np.eye(task.classes)[target]
        return target, votes / votes.sum(axis=1, keepdims=True)
    if isinstance(task, Survival):
        times = rng.integers(1, 12, rows)
        return times * rng.choice([1.0, 1.0, -1.0], rows), rng.integers(0, 6, rows) - times // 3
    values = rng.uniform(1, 9, (rows, *task.row_shape))
    target = values[:, 0] if task == QUANTILES else values
    return target, values * rng.uniform(0.5, 1.5, values.shape)


@every_metric
@settings(max_examples=5)
@given(seed=st.integers(0, 999))
def test_scores_match_an_independent_calculation(task, name, seed):
    rng = np.random.default_rng(seed)
    target, predicted = draw(task, rng, 50)
    weights = rng.uniform(0.1, 2, 50)
    expected = ORACLES[task, name](target, predicted, sample_weight=weights)
    assert task.problem(predicted, 50) is None
    assert task.metric(name).score(Truth(target, weights), predicted) == pytest.approx(expected)


@every_metric
def test_a_rows_share_is_what_more_weight_on_it_does(task, name):
    metric, (target, predicted) = task.metric(name), draw(task, np.random.default_rng(0), 30)
    score, shares = metric.explain(Truth(target), predicted)
    nudged = [metric.score(Truth(target, 1 + 1e-6 * row), predicted) for row in np.eye(30)]
    assert (np.array(nudged) - score) / 1e-6 == pytest.approx(shares, abs=1e-6)


@every_metric
def test_no_constant_beats_the_baseline(task, name):
    rng, metric = np.random.default_rng(1), task.metric(name)
    target, others = draw(task, rng, 40)
    truth = Truth(target, rng.uniform(0.1, 2, 40))
    best = min(metric.sign * metric.score(truth, np.full(others.shape, x)) for x in others)
    assert metric.sign * task.baseline(metric, truth) <= best + 1e-12


@pytest.mark.parametrize(
    ("task", "name", "target", "expected"),
    [
        (VALUES, "rmse", [3.0], 0),
        (VALUES, "poisson", [0.0, 0.0], 0),
        (VALUES, "tweedie1.5", [0.0, 0.0], 0),
        (VALUES, "mape", [0.0, 0.0], 0),
        (TWO, "log_loss", [1.0, 1.0], 0),
        (THREE, "f1", [2, 2], 1),
    ],
)
def test_a_target_that_never_varies_has_a_perfect_baseline(task, name, target, expected):
    baseline = task.baseline(task.metric(name), Truth(np.array(target)))
    assert baseline == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("depth", [None, 3])
def test_ndcg_is_the_mean_over_queries_in_any_order_of_rows(depth):
    rng = np.random.default_rng(0)
    relevance, scores = rng.integers(0, 4, (2, 12, 8))
    relevance[0] = 0
    order, queries = rng.permutation(96), np.repeat(np.arange(12) * 7.0, 8)
    truth = Truth(relevance.ravel(), queries=queries).take(order)
    metric = Ranking().metric(f"ndcg@{depth}" if depth else None)
    score, shares = metric.explain(truth, scores.ravel()[order])
    assert score == pytest.approx(oracle.ndcg_score(relevance[1:], scores[1:], k=depth))
    second = oracle.ndcg_score(relevance[1:2], scores[1:2], k=depth)
    assert shares[truth.queries == 7].sum() == pytest.approx((second - score) / 11)


@pytest.mark.parametrize(
    ("task", "name", "truth"),
    [
        (TWO, "auc", Truth(np.zeros(2))),
        (TWO, "recall", Truth(np.zeros(2))),
        (VALUES, "gamma", Truth(np.arange(2.0))),
        (VALUES, "rmse", Truth(np.ones(2), np.zeros(2))),
        (VALUES, "rmse", Truth(np.array([1, np.nan]))),
        (VALUES, "rmse", Truth(np.zeros(0))),
        (Ranking(), "ndcg", Truth(np.arange(2.0), queries=np.arange(2))),
        (Survival(), "concordance", Truth(-np.ones(2))),
    ],
)
def test_rows_that_give_no_score_say_so(task, name, truth):
    with pytest.raises(Unscorable):
        task.metric(name).score(truth, np.full((len(truth), *task.row_shape), 0.5))
    with pytest.raises(Unscorable):
        task.baseline(task.metric(name), truth)


def test_a_predicted_time_is_concordant_in_the_other_direction():
    times = np.arange(1.0, 6)
    scores = [Survival(x).metric().score(Truth(times), times) for x in (True, False)]
    assert scores == [1, 0]


def test_decisions_and_their_metrics_are_counted_at_the_threshold():
    truth = Truth(np.array([0, 0, 1, 1]))
    old, new = (np.column_stack([1 - x, x]) for x in np.array([[1, 2, 3, 9], [1, 3, 3, 9]]) / 10)
    assert np.array_equal(TWO.decisions(old), TWO.decisions(new))
    assert [TWO.decisions(x, 0.25).sum() for x in (old, new)] == [2, 3]
    precision = TWO.metric("precision", 0.25)
    assert [precision.score(truth, x) for x in (old, new)] == pytest.approx([1, 2 / 3])


def test_high_probabilities_for_every_class_earn_nothing():
    truth, inflated = Truth(np.arange(6) % 3), np.full((6, 3), 0.99)
    assert "sum to 2.97" in THREE.problem(inflated, 6)
    assert Classification(3, one_versus_all=True).problem(inflated, 6) is None
    assert THREE.metric().score(truth, inflated) == pytest.approx(np.log(3))


@pytest.mark.parametrize(
    ("task", "predicted", "problem"),
    [
        (VALUES, np.ones((2, 1)), "shape"),
        (VALUES, np.ones(3), "shape"),
        (VALUES, np.array([1, np.inf]), "infinity"),
        (VALUES, np.array(["a", "b"]), "not numbers"),
        (TWO, np.array([[-1.0, 2.0]] * 2), "below 0"),
    ],
)
def test_unusable_predictions_are_named(task, predicted, problem):
    assert problem in task.problem(predicted, 2)


def test_a_metric_and_a_threshold_must_suit_the_task():
    with pytest.raises(UserError, match="'auc' is not a metric for a multiclass target"):
        THREE.metric("auc")
    with pytest.raises(UserError, match="a threshold needs two classes"):
        VALUES.metric("rmse", 0.3)
