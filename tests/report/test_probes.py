from boostdrift.report.blocks import Fold, Grid, plain
from boostdrift.report.content.probes import probe_blocks
from tests.report.samples import comparison, passing, printed, probe


def cells(grid):
    return [[plain(cell) for cell in row] for row in grid.rows]


def test_features_in_use_come_first_and_the_others_fold_away():
    _, used, others, *_ = probe_blocks(passing().probes)
    assert cells(used) == [
        ["row sampling", "xgboost", "changed", "1 of 1"],
        ["basics", "xgboost", "unchanged", "0 of 1"],
    ]
    assert isinstance(others, Fold)
    assert cells(others.blocks[0]) == [
        ["Cox objective", "xgboost", "stops working", "1 of 1", ""],
        ["MAE objective", "xgboost", "changed", "1 of 2", "weights"],
        ["categories", "xgboost", "unchanged", "0 of 1", ""],
    ]


def test_with_no_feature_in_use_the_changed_ones_are_shown():
    probes = [probe("a", "x", "rounding"), probe("b", "x", "not-comparable"), probe("c", "x")]
    shown, folded, *_ = probe_blocks(probes)
    assert isinstance(shown, Grid)
    assert [[row[0] for row in x.rows] for x in (shown, *folded.blocks)] == [["b"], ["a", "c"]]


def test_each_probe_shows_its_own_error_and_both_where_both_sides_fail():
    probes = [
        probe("a", "x", "broken", error="ValueError: common"),
        probe("a", "y", "broken", error="ValueError: common"),
        probe("b", "x", "not-comparable", error="KeyError: now", old_error="TypeError: then"),
    ]
    text = printed(comparison(probes=probes), verbose=True)
    assert "a/x, probes/xgboost/a/y: The new side fails: ValueError: common." in text
    assert "b/x: The old side fails: TypeError: then. The new side fails: KeyError: now." in text


def test_the_word_probe_is_explained_before_it_is_used():
    assert "probe" not in printed(passing())
    text = printed(passing(), verbose=True)
    assert text[text.index("probe") :].startswith("probe is a tiny trial fit")
