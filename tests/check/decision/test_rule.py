"""The rule on simulated scores, where the truth is known."""

from collections import Counter
from dataclasses import replace
from math import inf, nan

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from boostdrift.check.decision.rule import judge, looks
from boostdrift.check.evidence.scores import PairedScores, SplitScore

PASSING = ("equivalent", "better")


def paired(old, new, metric="rmse", higher=False, segment=None, rows=1000, **each):
    each = {"baseline": 0.0 if higher else 10.0, "new_rows": rows} | each
    values = tuple(
        SplitScore(n, *pair, **each) for n, pair in enumerate(zip(old, new, strict=True))
    )
    return PairedScores(metric, higher, len(values), values, segment)


def noisy(rng, change, spread, **options):
    old = rng.normal(1, 0.02, 40)
    return paired(old, old + rng.normal(change, spread, 40), **options)


def steady(change, spread, **options):
    """The mean change is exact at every look."""
    wobble = np.tile([-2, -1, 0, 1, 2], 8) / np.sqrt(2)
    return paired(np.ones(40), 1 + change + spread * wobble, **options)


def judged(*scores, cap=40, moved=1):
    return judge(scores, 0.01, cap, moved)


def verdicts(change, spread, checks=200, **options):
    rng = np.random.default_rng(0)
    return Counter(judged(noisy(rng, change, spread, **options)).verdict for _ in range(checks))


def test_the_looks_double_and_end_at_the_cap():
    assert [looks(3), looks(10), looks(25), looks(40)] == [
        [3],
        [5, 10],
        [5, 10, 20, 25],
        [5, 10, 20, 40],
    ]


def test_noise_passes():
    assert verdicts(0, 0.008)["equivalent"] >= 198


@pytest.mark.parametrize(
    ("change", "higher", "verdict"),
    [
        (0.03, False, "worse"),
        (-0.03, True, "worse"),
        (-0.03, False, "better"),
        (0.03, True, "better"),
    ],
)
def test_a_clear_change_is_found_and_keeps_the_sign_of_the_score(change, higher, verdict):
    found = judged(steady(change, 0.004, higher=higher))
    assert (found.verdict, found.final, found.splits) == (verdict, True, 5)
    assert found.deciding.change == pytest.approx(change)


@pytest.mark.parametrize("spread", [0.005, 0.02, 0.05])
def test_a_loss_of_two_margins_rarely_passes(spread):
    found = verdicts(0.02, spread, checks=400)
    assert found["equivalent"] + found["better"] <= 0.04 * 400


def test_a_sure_loss_within_the_margin_passes_and_one_beyond_it_fails():
    assert [judged(steady(x, 0.0001)).verdict for x in (0.009, 0.011)] == ["equivalent", "worse"]


@pytest.mark.parametrize("unlucky", range(5))
def test_one_unlucky_split_does_not_fail_a_harmless_change(unlucky):
    new = np.random.default_rng(0).normal(1, 0.002, 40)
    new[unlucky] = 1.15
    assert judged(paired(np.ones(5), new[:5])).verdict == "inconclusive"
    assert judged(paired(np.ones(40), new)).verdict == "equivalent"


def test_noise_too_large_to_tell_uses_every_split():
    found = judged(steady(0, 0.2))
    assert (found.verdict, found.final, found.splits) == ("inconclusive", True, 40)


def test_more_cases_need_more_evidence_for_an_alarm():
    assert [judged(steady(0.05, 0.105), moved=n).verdict for n in (1, 50)] == [
        "worse",
        "inconclusive",
    ]


def test_without_shared_rows_the_interval_is_students():
    new = np.random.default_rng(0).normal(1.001, 0.001, 5)
    expected = stats.ttest_1samp(new - 1, 0).confidence_interval(0.98)
    assert judged(paired(np.ones(5), new)).deciding.interval == pytest.approx(expected)


@pytest.mark.parametrize(
    ("baseline", "higher", "margin"),
    [
        (3, False, 0.01),
        (1.05, False, 0.005),
        (0.95, True, 0.005),
        (1, False, 0.0025),
        (0.5, False, 0.0025),
        (nan, False, 0.0025),
    ],
)
def test_the_margin_follows_the_skill(baseline, higher, margin):
    found = judged(steady(0, 0, baseline=baseline, higher=higher))
    assert found.deciding.margin == pytest.approx(margin)


@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [
        (0, 2, "worse"),
        (0, 0, "equivalent"),
        (2, 0, "better"),
        (-1, -0.9, "worse"),
        (-1, -2, "better"),
    ],
)
def test_scores_of_zero_and_below(old, new, verdict):
    assert judged(paired([old] * 5, [new] * 5)).verdict == verdict


@pytest.mark.parametrize("bad", [nan, inf])
def test_a_missing_score_prevents_a_pass_and_hides_no_loss(bad):
    assert judged(paired([1] * 40, [bad] + [1] * 39)).verdict == "inconclusive"
    assert judged(paired([1] * 40, [bad] + [2] * 39)).verdict == "worse"
    assert judged(paired([1] * 40, [bad] * 40)).deciding.change is None


@pytest.mark.parametrize("scores", [[], [paired([], [])], [paired([1] * 4, [1] * 4)]])
def test_too_little_evidence_is_inconclusive(scores):
    found = judged(*scores)
    assert (found.verdict, found.final, found.deciding.interval) == ("inconclusive", False, None)


def test_no_verdict_comes_before_the_fewest_splits_or_the_cap():
    scores = replace(steady(0, 0), fewest_splits=10)
    assert [judged(scores).splits, judged(scores, cap=7).splits] == [10, 7]


@pytest.mark.parametrize("site", range(4))
def test_a_loss_at_one_site_weighs_the_same_whenever_its_turn_comes(site):
    values = tuple(
        SplitScore(n, 1, 1 + 0.06 * (n % 4 == site), 9, test_set=n % 4) for n in range(10)
    )
    found = judged(PairedScores("rmse", False, 10, values, fewest_splits=8))
    assert (found.verdict, found.deciding.change) == ("worse", pytest.approx(0.015))


@pytest.mark.parametrize(
    ("change", "spread", "verdict"),
    [(0.05, 0.004, "worse"), (0, 0.2, "inconclusive"), (0, 0.004, "equivalent")],
)
def test_every_metric_must_pass(change, spread, verdict):
    found = judged(steady(0, 0.001), steady(change, spread, metric="mae"))
    assert found.verdict == verdict
    assert found.deciding.metric == ("rmse" if verdict == "equivalent" else "mae")


@pytest.mark.parametrize(
    ("rows", "change", "spread", "verdict", "too_small"),
    [
        (100, 0.2, 0.05, "worse", False),
        (10, 0.2, 0.55, "inconclusive", False),
        (500, 0.03, 0.2, "inconclusive", False),
        (100, 0.05, 0.4, "inconclusive", False),
        (50, 0.05, 0.4, "equivalent", True),
        (10, 0.03, 0.2, "equivalent", True),
        (0, 0.5, 0.001, "equivalent", True),
        (500, -0.2, 0.001, "equivalent", False),
    ],
)
def test_what_a_segment_does_to_the_verdict(rows, change, spread, verdict, too_small):
    found = judged(steady(0, 0.001), steady(change, spread, segment="region=north", rows=rows))
    assert (found.verdict, found.measures[1].too_small) == (verdict, too_small)
    assert found.deciding is found.measures[verdict != "equivalent"]


@pytest.mark.parametrize("count", [4, 40])
def test_many_segments_do_not_make_a_pass_rare(count):
    rng, found = np.random.default_rng(0), Counter()
    for _ in range(60):
        options = {"spread": 0.008 * np.sqrt(count), "rows": 1000 // count}
        segments = [noisy(rng, 0, segment=f"shop={n}", **options) for n in range(count)]
        found[judged(noisy(rng, 0, 0.008), *segments).verdict] += 1
    assert found["equivalent"] >= 55 and found["worse"] <= 1


def random_scores(seed):
    rng = np.random.default_rng(seed)
    change, spread = rng.normal(0, 0.02), 10 ** rng.uniform(-3, -0.5)
    return [
        noisy(rng, change, spread),
        noisy(rng, -change, spread, metric="auc", higher=True),
        noisy(rng, change, 3 * spread, segment="region=north", rows=100),
    ]


@given(st.integers(0, 10**6), st.integers(0, 40))
def test_fewer_splits_give_the_same_verdict_or_none(seed, splits):
    scores = random_scores(seed)
    whole, cut = judged(*scores), judged(*(x.first(splits) for x in scores))
    assert whole.final
    assert (
        cut == whole
        if splits >= whole.splits
        else (cut.verdict, cut.final) == ("inconclusive", False)
    )


@given(st.integers(0, 10**6))
def test_each_interval_agrees_with_its_verdict(seed):
    for found in judged(*random_scores(seed)).measures:
        sign = -1 if found.higher_is_better else 1
        loss, (low, high) = sign * found.change, sorted(sign * end for end in found.interval)
        assert low <= loss <= high
        assert (found.verdict == "worse") == (loss > found.margin and low > 0)
        assert (found.verdict in PASSING) == (loss <= found.margin and high < 2 * found.margin)
        assert found.verdict != "better" or high < 0


@given(st.integers(0, 10**6), st.sampled_from([1e-9, 1e9]))
def test_the_unit_of_the_score_does_not_matter(seed, unit):
    scores = random_scores(seed)[0]
    old, new = np.array([(x.old, x.new) for x in scores.values]).T * unit
    assert judged(paired(old, new, baseline=10 * unit)).verdict == judged(scores).verdict


def with_role(scores, role):
    return replace(scores, metric=role, role=role)


@pytest.mark.parametrize(
    ("role", "change", "spread", "verdict", "reason"),
    [
        ("warns", 0, 0.3, "equivalent", None),
        ("warns", 0.03, 0.3, "equivalent", None),
        ("warns", 0.1, 0.3, "inconclusive", None),
        ("warns", 0.05, 0.001, "worse", None),
        ("warns", -0.05, 0.001, "equivalent", None),
        ("advises", 0, 0.3, "equivalent", None),
        ("advises", 0.03, 0.3, "inconclusive", None),
        ("advises", 0.05, 0.001, "inconclusive", "objective"),
    ],
)
def test_a_metric_that_need_not_pass_blocks_on_a_sign_of_harm(
    role, change, spread, verdict, reason
):
    found = judged(steady(0, 0.001), with_role(steady(change, spread), role))
    assert (found.verdict, found.decisive.reason) == (verdict, reason)


def test_no_case_passes_on_metrics_that_need_not():
    assert judged(with_role(steady(0, 0.001), "warns")).verdict == "inconclusive"


@pytest.mark.parametrize(
    ("tested_on", "change", "spread", "verdict", "reason"),
    [
        ("test rows", -0.05, 0.001, "better", None),
        ("folds", -0.05, 0.001, "inconclusive", "untested"),
        ("folds", -0.02, 0.05, "inconclusive", "untested"),
        ("folds", -0.005, 0.001, "equivalent", None),
        ("folds", 0.05, 0.001, "worse", None),
        ("seen folds", 0.05, 0.001, "inconclusive", "untested"),
    ],
)
def test_folds_pass_neither_a_gain_nor_a_loss(tested_on, change, spread, verdict, reason):
    found = judged(replace(steady(change, spread), tested_on=tested_on))
    assert (found.verdict, found.decisive.reason) == (verdict, reason)


@given(st.lists(st.sampled_from([-0.05, 0, 0.012, 0.05]), min_size=3, max_size=5), st.booleans())
def test_a_pool_that_does_not_pass_keeps_one_of_its_models_from_passing(changes, is_noisy):
    spread, (overall, *own) = 0.05 if is_noisy else 0.001, changes
    models = [steady(change, spread, segment=f"fitted model={n}") for n, change in enumerate(own)]
    whole = judged(steady(overall, spread), *models)
    found = [whole.of_pooled_model(str(number)).verdict for number in range(len(own))]
    assert (whole.verdict in PASSING) == all(verdict in PASSING for verdict in found)
    assert (whole.verdict == "worse") == ("worse" in found)
