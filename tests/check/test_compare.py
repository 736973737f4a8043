"""`boostdrift compare` on real repositories. The pins stay, and the settings change."""

from copy import deepcopy

import pytest

from boostdrift.support.files import cache_folder
from tests.branches import branch, compare, edit, moody, params_with, refusal
from tests.processes import interrupt_when_fitting, new_marks
from tests.projects import commit, contents, write_params

slow = pytest.mark.slow
MOODS = ("raises", "crashes", "nan", "warns", "flaky")
HIST = {"model": "hist", "params": {"max_iter": 15, "learning_rate": 0.3}}


def cached_fits():
    """A fit that was made again would be a new file."""
    return {path.stat().st_ino for path in cache_folder("fits").glob("*/*")}


def forest(max_features):
    params = {"n_estimators": 3, "max_depth": 3, "max_features": max_features}
    return {"model": "forest", "params": params, "train_rows": 500}


@pytest.fixture(scope="module")
def eventful(tmp_path_factory):
    old = {mood: moody() for mood in MOODS} | {
        "same": HIST,
        "worse": HIST,
        "better": HIST | {"params": {"max_iter": 2}},
        "typed": forest(1.0),
        "near": moody(),
        "blur": moody(),
        "mended": moody(mood="crashes"),
        "hopeless": moody(mood="raises"),
        "fewer": HIST,
        "gone": moody(blur=0.1),
    }
    new = deepcopy(old) | {mood: moody(mood=mood) for mood in MOODS}
    new |= {
        "worse": HIST | {"params": HIST["params"] | {"max_depth": 1, "l2_regularization": 0.0}},
        "better": HIST,
        "typed": forest(1) | {"margin": 0.9},
        "near": moody(blur=0.001),
        "blur": moody(blur=1e-12),
        "mended": moody(),
        "hopeless": moody(mood="nan"),
        "fewer": HIST | {"train_rows": 100},
        "renamed": moody(blur=-0.9),
    }
    del new["gone"]
    # This is the `fail_on` that the first release wrote into every project.
    stored = {"fail_on": ["worse", "broken", "not-comparable"]}
    top = tmp_path_factory.mktemp("eventful")
    folder = branch(
        top / "project", params_with(old, **stored), params_with(new, margin=0.9, **stored)
    )
    before = contents(folder)
    found = compare(folder, status=1, FIRST_TRY=str(new_marks() / "tried"))
    assert contents(folder) == before
    found.folder = folder
    return found


def test_each_kind_of_change_gets_its_verdict(eventful):
    assert eventful.verdicts == {
        **dict.fromkeys(("raises", "crashes", "nan"), "broken"),
        **dict.fromkeys(("warns", "same", "flaky"), "identical"),
        **dict.fromkeys(("hopeless", "fewer"), "not-comparable"),
        **dict.fromkeys(("worse", "typed"), "worse"),
        **{"better": "better", "near": "equivalent"},
        **{"blur": "rounding", "mended": "fixed", "gone": "inconclusive"},
    }
    document = eventful.document
    assert (document["schema"], document["decision"], document["libraries"]) == (1, "fail", {})
    assert eventful.cases.keys() - eventful.failing == {"warns", "same", "better", "near", "blur"}


@pytest.mark.parametrize(
    ("name", "reason"), [("mended", "fixed"), ("gone", "removed"), ("flaky", "crashed-once")]
)
def test_what_could_not_be_told_blocks_although_fail_on_omits_it(eventful, name, reason):
    assert (eventful.cases[name]["decision"], eventful.reasons(name)) == ("review", [reason])
    assert name in eventful.failing


def test_a_case_that_is_renamed_and_changed_is_listed_on_both_sides(eventful):
    document = eventful.document
    assert (document["removed"], document["added"]) == (["main/gone"], ["main/renamed"])


def test_a_change_cannot_raise_the_margin_that_judges_it(eventful):
    assert eventful.document["margin"] == 0.01
    assert eventful.cases["typed"]["measures"][0]["margin"] == 0.01
    assert "compare.margin rises from 0.01 to 0.9." in eventful.headline
    assert "The margin of main/typed rises from 0.01 to 0.9." in eventful.headline


def test_a_failure_comes_with_its_cause(eventful):
    cases = eventful.cases
    assert cases["raises"]["error"] == "ValueError: first no <b>luck</b> | @team"
    assert "SIGSEGV" in cases["crashes"]["error"]
    assert "SIGSEGV" in cases["mended"]["old_error"]
    assert "NaN" in cases["nan"]["error"]
    assert cases["warns"]["new_warnings"] == ["DeprecationWarning: going away"]


def test_a_change_is_measured_and_explained(eventful):
    worse = eventful.cases["worse"]
    assert 0.01 < worse["interval"][0] < worse["change"] < worse["interval"][1]
    assert worse["cause"]["restored_by"] == {"max_depth": None}
    assert worse["responsible"] == ["params.yaml"]
    assert worse["ratios"]["size"] < 1
    assert repr(eventful.cases["typed"]["cause"]["restored_by"]) == "{'max_features': 1.0}"


def test_fits_are_spent_only_where_something_moved(eventful):
    assert eventful.cases["same"]["skipped"]
    assert eventful.cases["warns"]["replicates"] == eventful.cases["blur"]["replicates"] == 0


@slow
def test_a_narrowed_check_reuses_the_fits(eventful, tmp_path):
    (tmp_path / "link.md").symlink_to(tmp_path / "kept.md")
    kept = cached_fits()
    again = compare(eventful.folder, "--only=main/better", f"--md={tmp_path / 'link.md'}")
    assert [x["change"] for x in again.cases.values()] == [eventful.cases["better"]["change"]]
    assert kept and cached_fits() == kept
    assert "PASS" in (tmp_path / "kept.md").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["compare", "nowhere"], "Git knows no revision 'nowhere'"),
        pytest.param(["compare", "--only=main/wrose"], "Did you mean 'main/worse'", marks=slow),
        pytest.param(["compare", "--only=main/same", "--only=mian/*"], "--only mian/*", marks=slow),
        pytest.param(["try", "xgboost"], "not an exact pin", marks=slow),
    ],
)
def test_a_check_that_cannot_be_made_exits_with_2(eventful, arguments, message):
    assert message in refusal(eventful.folder, *arguments)


@slow
def test_a_review_alone_blocks_until_both_sides_let_it_through(tmp_path):
    def params(names, **compare):
        return params_with(dict.fromkeys(names, HIST), fail_on=["worse", "broken"], **compare)

    folder = branch(tmp_path / "project", params("ab"), params("a", block_on_review=False))
    found = compare(folder, status=1)
    assert found.headline.startswith("REVIEW")
    assert "compare.block_on_review is turned off." in found.headline
    write_params(folder, params("ab", block_on_review=False))
    commit(folder)
    write_params(folder, params("a", block_on_review=False))
    assert compare(folder, "HEAD").document["decision"] == "review"


@slow
def test_a_fit_that_hangs_is_broken(eventful, tmp_path):
    # `eventful` has compiled the environment's imports, which count towards the time.
    old, new = ({"own": moody(mood=mood)} for mood in ("calm", "hangs"))
    folder = branch(tmp_path / "project", params_with(old), params_with(new, timeout=20))
    case = compare(folder, "--only=main/*", status=1).cases["own"]
    assert case["verdict"] == "broken"
    assert "compare.timeout" in case["error"]


@slow
def test_an_interrupt_leaves_the_checkout_alone(tmp_path):
    marks = new_marks()
    cases = [{"own": moody()}, {"own": moody(marks=str(marks))}]
    folder = branch(tmp_path / "project", *map(params_with, cases))
    before = contents(folder)
    assert interrupt_when_fitting(folder, marks, "boostdrift", "compare") == 130
    assert contents(folder) == before


def test_a_change_cannot_exclude_a_file_that_it_edits(tmp_path):
    cases = {"own": moody()}
    folder = branch(tmp_path / "project", params_with(cases), params_with(cases, exclude=["*.py"]))
    edit(folder / "estimators.py", "import os", "import os, sys")
    assert "edits estimators.py and also lists it under compare.exclude" in refusal(
        folder, "compare", "main"
    )
