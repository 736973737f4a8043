"""Verdicts from predictions, through the folds, the score sheet and the rule."""

from collections import Counter

import numpy as np
import pytest
from sklearn.tree import DecisionTreeRegressor

from boostdrift.check.decision.estimates import estimate
from boostdrift.check.decision.rule import judge, looks
from boostdrift.check.evidence.scores import ScoreSheet
from boostdrift.data.folds import Folds
from boostdrift.support.errors import UserError
from boostdrift.tasks.kinds import Classification, Ranking, Regression
from boostdrift.tasks.truth import Truth

BINARY, VALUES = Classification(2), Regression()


def sheet_of(task, metrics, truth, old, new, splits=40, segments=None, **keys):
    """`old` and `new` are predictions for the whole table."""
    folds = Folds(len(truth), strata=task.strata(truth), **keys)
    sheet = ScoreSheet(task, [task.metric(name) for name in metrics], folds, segments)
    for number in range(splits):
        rows = folds.split(number).held
        sheet.add(rows, truth.take(rows), old[rows], new[rows])
    return sheet


def judged(sheet):
    return judge(sheet.scores(), 0.01, 40, 1)


def probabilities(log_odds):
    positive = 1 / (1 + np.exp(-log_odds))
    return np.column_stack([1 - positive, positive])


def values(rows, seed=0):
    rng = np.random.default_rng(seed)
    old = rng.normal(0, 3, rows)
    return rng, Truth(old + rng.normal(size=rows)), old


def test_a_classifier_that_is_turned_upside_down_is_worse():
    target = np.arange(2000) % 2
    log_odds = np.random.default_rng(0).normal(4.74 * (target - 0.5))
    sheet = sheet_of(
        BINARY, ["auc"], Truth(target), probabilities(log_odds), probabilities(-log_odds)
    )
    found = judged(sheet)
    assert (found.verdict, found.splits) == ("worse", 5)
    assert [found.deciding.old, found.deciding.new] == pytest.approx([0.9996, 0.0004], abs=3e-4)
    assert -1 <= found.deciding.interval[0] < found.deciding.interval[1] < -0.99


@pytest.mark.parametrize(
    ("group_size", "verdict"), [(1, "worse"), (40, "worse"), (400, "inconclusive")]
)
def test_a_loss_in_one_segment_blocks_although_the_mean_hides_it(group_size, verdict):
    """A segment that is one group is tested only once a round, which is less evidence."""
    keys = {"groups": np.arange(8000) // group_size}
    rng, truth, old = values(8000)
    region = np.arange(8000) // 400
    new = old + rng.normal(0, 0.55, 8000) * (region == 7)
    assert judged(sheet_of(VALUES, ["rmse"], truth, old, new, **keys)).verdict != "worse"
    found = judged(sheet_of(VALUES, ["rmse"], truth, old, new, segments={"region": region}, **keys))
    assert (found.verdict, found.deciding.segment) == (verdict, "region=7")


def test_new_tables_bring_their_own_segments():
    sheet = ScoreSheet(VALUES, [VALUES.metric("mae")], None)
    for number in range(5):
        rng, truth, old = values(1000, number)
        kind = rng.choice(["a", "b", "c"][: 2 + (number > 2)], 1000)
        sheet.add(np.arange(1000), truth, old, old + (kind == "b"), {"kind": kind})
    found = {x.segment: (len(x.values), x.covariance, x.same_predictions) for x in sheet.scores()}
    assert found == {
        None: (5, 0, False),
        "kind=a": (5, 0, True),
        "kind=b": (5, 0, False),
        "kind=c": (2, 0, True),
    }


@pytest.mark.parametrize(
    ("column", "names"),
    [
        (np.array([1.0, 2.5, np.nan]), ["1", "2.5", "nan"]),
        (np.array(["v1.0", None, "a"], object), ["None", "a", "v1.0"]),
    ],
)
def test_levels_are_named_by_their_values_and_gaps_are_one_level(column, names):
    _, truth, old = values(30)
    sheet = sheet_of(VALUES, ["rmse"], truth, old, old, 5, {"x": np.tile(column, 10)})
    assert [(x.segment, x.rows) for x in sheet.scores()[1:]] == [(f"x={x}", 10) for x in names]


def test_a_column_of_identifiers_is_refused_as_segments():
    with pytest.raises(UserError, match="'id' has 2,000 different values"):
        ScoreSheet(VALUES, [VALUES.metric()], Folds(2000), {"id": np.arange(2000)})


def test_the_first_splits_of_a_sheet_are_what_it_held_then():
    rng, truth, old = values(300)
    given = VALUES, ["rmse", "mae"], truth, old, old + rng.normal(0, 0.3, 300)
    early, late = (sheet_of(*given, n, {"half": old > 0}).scores() for n in (10, 20))
    assert early[0].covariance > 0
    assert repr(early) == repr(tuple(x.first(10) for x in late))


@pytest.mark.parametrize("size", [1, 5])
def test_the_luck_of_the_table_does_not_average_out(size):
    """With the same predictions in every round, 40 splits know no more than the table does."""
    rng, group = np.random.default_rng(0), np.arange(500 * size) // size
    luck = rng.normal(0, 0.1, 500)
    old, truth = np.ones(len(group)), Truth(np.zeros(len(group)))
    (scores,) = sheet_of(VALUES, ["mae"], truth, old, old + luck[group], groups=group).scores()
    assert estimate(scores).standard_error == pytest.approx(luck.std() / np.sqrt(500), rel=0.1)


def test_a_query_counts_once_however_few_queries_there_are():
    rng, queries = np.random.default_rng(0), np.arange(2000) // 50
    truth, (old, new) = Truth(rng.integers(0, 3, 2000), queries=queries), rng.random((2, 2000))
    few = sheet_of(Ranking(), ["ndcg"], truth, old, new, groups=queries).scores()[0]
    ndcg, each = Ranking().metric("ndcg").score, [queries == query for query in range(40)]
    gaps = [ndcg(truth.take(x), new[x]) - ndcg(truth.take(x), old[x]) for x in each]
    assert few.covariance == pytest.approx(np.var(gaps) / 40, rel=0.4)


def test_a_site_with_one_class_leaves_the_other_scores_standing():
    site = np.arange(1000) % 5
    target = (np.arange(1000) % 2) * (site > 0)
    old = probabilities(np.random.default_rng(0).normal(target))
    sheet = sheet_of(BINARY, ["auc", "brier"], Truth(target), old, old * 1, 10, groups=site)
    assert [len(x.values) for x in sheet.scores()] == [8, 10]
    assert judged(sheet).verdict == "equivalent"


@pytest.mark.parametrize(
    ("metric", "rows", "shift", "verdict"),
    [
        ("accuracy", 40, 0.01, "inconclusive"),
        ("accuracy", 1000, 0.01, "equivalent"),
        ("recall", 1000, 0.01, "inconclusive"),
        ("accuracy", 40, 0, "equivalent"),
    ],
)
def test_ties_on_a_few_rows_prove_nothing_unless_the_predictions_are_equal(
    metric, rows, shift, verdict
):
    target = (np.arange(rows) < 20).astype(int)
    log_odds = np.where(np.arange(rows) < 10, 2.0, -2.0)
    old, new = probabilities(log_odds), probabilities(log_odds + shift)
    assert judged(sheet_of(BINARY, [metric], Truth(target), old, new)).verdict == verdict


def verdict_of_trees(seed, kind, keys, damage=0):
    """The new side cuts its one feature at other places, which is neither better nor worse."""
    rng, truth, signal = values(1000, seed)
    sides = [np.floor(signal * 3 + rng.random())[:, None] for _ in range(2)]
    harm = damage * rng.normal(size=1000) * (np.arange(1000) >= 950)
    folds = Folds(1000, seed=seed, **{kind: np.arange(1000) * keys // 1000})
    sheet, done = ScoreSheet(VALUES, [VALUES.metric()], folds), 0
    for look in looks(40):
        for rows in map(folds.split, range(done, look)):
            trees = [
                DecisionTreeRegressor().fit(x[rows.kept], truth.target[rows.kept]) for x in sides
            ]
            old, new = (tree.predict(x[rows.held]) for tree, x in zip(trees, sides, strict=True))
            sheet.add(rows.held, truth.take(rows.held), old, new + harm[rows.held])
        done = look
        if judged(sheet).final:
            break
    return judged(sheet).verdict


@pytest.mark.parametrize(("kind", "keys"), [("times", 3), ("times", 5), ("groups", 5)])
def test_the_luck_of_a_few_test_sets_raises_no_alarm(kind, keys):
    found = Counter(verdict_of_trees(seed, kind, keys) for seed in range(20))
    assert found["worse"] + found["better"] <= 1


def test_a_loss_on_the_newest_rows_alone_is_worse():
    found = Counter(verdict_of_trees(seed, "times", 1000, damage=4) for seed in range(20))
    assert found["worse"] >= 18 and found["worse"] + found["inconclusive"] == 20
