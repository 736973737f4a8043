"""Real releases whose effects are known. Run with: make test ARGS='-m upgrades'."""

import os
import shutil

import pytest
from platformdirs import user_cache_path

from tests.branches import FEWEST_PACKAGES, edit, pins_of
from tests.projects import CHECKOUT, read_json, run

pytestmark = pytest.mark.upgrades
quick = pytest.mark.quick
A = "3.11 numpy==1.26.4 scipy==1.13.1 pandas==2.2.3 pyarrow==21.0.0 scikit-learn==1.5.2"
B = "3.12 numpy==2.2.6 scipy==1.15.3 pandas==2.3.3 scikit-learn==1.7.2"
# Environments take a while to build, so these tests share the user's cache.
CACHE = os.environ.get("BOOSTDRIFT_CACHE") or str(user_cache_path("boostdrift"))


class Found:
    def __init__(self, document, text):
        self.document, self.text = document, " ".join(text.split())
        self.cases = {case["id"]: case for case in document["cases"]}

    def probes(self, *verdicts):
        verdicts = verdicts or ("changed", "broken", "fixed", "rounding")
        assert self.document["probes"]
        return [p for p in self.document["probes"] if p["verdict"] in verdicts]

    def variants(self, *verdicts):
        return {probe["traits"]["variant"] for probe in self.probes(*verdicts)}

    def verdict(self, probe_id):
        return next(p for p in self.document["probes"] if p["id"] == f"probes/{probe_id}")[
            "verdict"
        ]

    def with_verdict(self, verdict):
        return {name for name, case in self.cases.items() if case["verdict"] == verdict}

    def saved(self, direction):
        return {s["verdict"] for s in self.document["saved_models"] if s["direction"] == direction}


@pytest.fixture
def project(tmp_path):
    """The study with a lock of its libraries alone, since each side installs its whole lock."""
    shutil.copy(CHECKOUT / "params.yaml", tmp_path)
    libraries = ("xgboost", "lightgbm", "catboost", "optuna", "pyarrow")
    (tmp_path / "requirements.txt").write_text(pins_of(*FEWEST_PACKAGES, *libraries))
    return tmp_path


@pytest.fixture
def upgrade(project):
    def upgrade(package, old, new, pins, only, status=0):
        python, *companions = pins.split()
        command = ["boostdrift", "try", f"{package}=={new}", "--python", python, "--json", "out"]
        command += [f"--from={pin}" for pin in (*companions, f"{package}=={old}")]
        command += [f"--only={glob}" for glob in only.split()]
        text = run(project, *command, status=status, BOOSTDRIFT_CACHE=CACHE)
        assert "Traceback" not in text
        return Found(read_json(project / "out"), text)

    return upgrade


@quick
def test_a_new_quantile_sketch_moves_most_fits_but_is_noise(upgrade):
    found = upgrade("xgboost", "3.2.0", "3.3.0", "3.12", "families/* probes/*")
    case = found.cases["families/xgboost"]
    assert (case["verdict"], round(case["old"], 4), round(case["new"], 4)) == (
        "equivalent",
        0.4463,
        0.4430,
    )
    assert case["cause"]["restored_by"] is None
    assert found.cases["families/forest"]["skipped"]
    assert len(found.probes("changed")) > len(found.probes("identical"))


@pytest.mark.parametrize(
    ("old", "new", "verdict", "status"),
    [("3.3.0", "3.4.1", "better", 0), pytest.param("3.4.1", "3.3.0", "worse", 1, marks=quick)],
)
def test_new_leaf_values_are_a_real_change_that_base_score_does_not_explain(
    upgrade, old, new, verdict, status
):
    found = upgrade("xgboost", old, new, B, "mae/* families/xgboost probes/*", status)
    case = found.cases["mae/xgboost"]
    assert case["verdict"] == verdict
    assert 0.025 < abs(case["change"]) < 0.05
    assert "base_score" in case["cause"]["differing"]
    assert case["cause"]["restored_by"] is None
    assert found.cases["families/xgboost"]["verdict"] == "identical"
    assert {"MAE", "quantile"} <= found.variants("changed")
    assert not {"squared error", "logistic", "softprob", "Poisson"} & found.variants()


def test_old_defaults_restore_xgboost_1_7(upgrade):
    found = upgrade("xgboost", "1.7.6", "2.0.0", A, "savanna/xgboost probes/*/defaults/*")
    regression = next(p for p in found.probes("changed") if p["traits"]["task"] == "regression")
    assert regression["cause"]["restored_by"] == {"tree_method": "exact", "base_score": 0.5}
    assert found.cases["savanna/xgboost"]["cause"]["restored_by"] == {"tree_method": "exact"}


def test_the_intercept_moves_in_xgboost_3_0(upgrade):
    found = upgrade("xgboost", "2.1.4", "3.0.0", B, "probes/*/objective/*")
    changed = {
        p["traits"]["variant"]: p for p in found.probes("changed") if "weights" not in p["traits"]
    }
    assert {"logistic", "Poisson", "Tweedie", "gamma"} <= changed.keys()
    assert "squared error" not in changed
    for variant in ("logistic", "Poisson"):
        assert list(changed[variant]["cause"]["restored_by"]) == ["base_score"]


@quick
def test_lightgbm_fixes_its_weighted_percentile_under_the_whole_lock(upgrade, project):
    lock = (CHECKOUT / "requirements.txt").read_text()
    (project / "requirements.txt").write_text(lock.replace("-e .\n", ""))
    found = upgrade("lightgbm", "4.6.0", "4.7.0", A, "probes/* saved/* savanna/* stopping/*")
    assert {(p["traits"]["variant"], "weights" in p["traits"]) for p in found.probes()} == {
        ("MAE", True), ("quantile", True), ("MAPE", True), ("MAPE", False),
    }  # fmt: skip
    assert "lightgbm features changed" in found.text
    assert "MAE objective" in found.text
    assert found.with_verdict("identical") == found.cases.keys()
    assert found.cases["stopping/lightgbm"]["new_warnings"] == []
    assert found.saved("forward") == {"identical"}


def test_catboost_changes_lossguide_alone(upgrade):
    variants = upgrade("catboost", "1.2.8", "1.2.9", B, "probes/*").variants("changed")
    assert variants
    assert all("Lossguide" in variant for variant in variants)


def test_hist_takes_categories_from_the_dtype(upgrade):
    found = upgrade("scikit-learn", "1.5.2", "1.6.0", B, "levels/hist probes/scikit-learn/*")
    assert found.cases["levels/hist"]["cause"]["restored_by"] == {"categorical_features": None}
    assert (
        found.verdict("scikit-learn/categories/default/hist/regression/many-categories")
        == "changed"
    )


def test_hist_gets_new_bin_edges_and_old_pickles_fail(upgrade):
    found = upgrade(
        "scikit-learn", "1.8.0", "1.9.0", B, "probes/scikit-learn/* saved/scikit-learn/*", status=1
    )
    assert found.document["decision"] == "review"
    assert {x["reason"] for x in found.document["concerns"]} == {"retrain"}
    assert found.verdict("scikit-learn/defaults/no-settings/hist/binary") == "changed"
    assert "broken" in found.saved("forward")
    assert "retrain before deploying" in found.text


def test_a_shuffled_stratified_group_fold_changes(upgrade):
    found = upgrade("scikit-learn", "1.7.2", "1.8.0", B, "probes/*folds/* probes/*splits/*")
    assert [(p["traits"]["feature"], p["traits"]["variant"]) for p in found.probes()] == [
        ("shuffled folds", "splitter=StratifiedGroupKFold")
    ]


def test_scikit_learn_1_6_breaks_searches_over_xgboost(upgrade):
    only = "search/grid search/random savanna/xgboost probes/xgboost/scikit*"
    found = upgrade("scikit-learn", "1.5.2", "1.6.0", f"{A} xgboost==2.1.3", only, status=1)
    assert found.with_verdict("broken") == {"search/grid", "search/random"}
    assert "__sklearn_tags__" in found.cases["search/grid"]["error"]
    assert found.variants("broken") == {"pipeline", "grid search"}


def test_pandas_3_breaks_text_categories_in_xgboost(upgrade):
    found = upgrade(
        "pandas", "2.3.3", "3.0.0", f"{B} xgboost==3.1.3", "words/* savanna/*", status=1
    )
    assert found.with_verdict("broken") == {"words/xgboost"}
    assert found.cases["words/xgboost"]["error"].startswith("ValueError")


def test_xgboost_3_1_refuses_unseen_categories(upgrade):
    found = upgrade(
        "xgboost", "3.0.5", "3.1.0", B, "probes/*/unseen/*/many* probes/*/squared-error/*"
    )
    assert found.variants() == found.variants("broken") == {"unseen"}


def test_a_fault_in_memory_fails_one_case(upgrade):
    found = upgrade("xgboost-cpu", "3.0.5", "3.1.0", B, "words/* families/xgboost", status=1)
    # What lies in memory decides whether the process dies or the model is ruined.
    assert found.with_verdict("broken") | found.with_verdict("worse") == {"words/xgboost"}
    assert found.cases["families/xgboost"]["verdict"] == "identical"


def test_pyarrow_27_installs_but_cannot_be_imported(upgrade):
    found = upgrade("pyarrow", "21.0.0", "27.0.0", A, "savanna/*", status=1)
    assert found.with_verdict("broken") == found.cases.keys()
    assert "numpy" in found.cases["savanna/lightgbm"]["error"].lower()


@quick
def test_a_rollback_from_xgboost_3_1_predicts_wrongly(upgrade):
    found = upgrade("xgboost", "3.0.5", "3.1.1", B, "saved/xgboost/defaults/*")
    assert found.saved("forward") == {"identical"}
    assert "changed" in found.saved("rollback")
    assert "predict wrongly" in found.text
    upgrade("xgboost", "3.1.1", "3.0.5", B, "saved/xgboost/defaults/*/native", status=1)


@quick
def test_a_dart_model_of_xgboost_3_3_predicts_wrongly_under_3_2(upgrade):
    found = upgrade("xgboost", "3.3.0", "3.2.0", B, "saved/xgboost/*dart*/native", status=1)
    assert found.saved("forward") == {"changed"}
    assert {x["reason"] for x in found.document["concerns"]} == {"saved-changed"}


@quick
def test_scikit_learn_1_6_1_orders_ties_in_another_way(upgrade):
    found = upgrade(
        "scikit-learn", "1.6.0", "1.6.1", B, "probes/*/tied-values/* probes/*/defaults/*"
    )
    assert {probe["traits"]["feature"] for probe in found.probes("changed")} == {"tied values"}


def test_saved_models_of_catboost_predict_the_same(upgrade):
    assert upgrade("catboost", "1.2", "1.2.10", A, "saved/*").saved("forward") == {"identical"}


def test_a_saved_feature_that_no_longer_loads_blocks_only_a_team_that_uses_it(upgrade, project):
    only = "saved/xgboost/savanna/* saved/*/multi_strategy=*/native"
    found = upgrade("xgboost", "3.1.3", "3.2.0", B, only)
    assert found.saved("forward") == {"identical", "broken"}
    assert "multi_output_tree" in found.text
    edit(project / "params.yaml", "subsample: 0.8,", "multi_strategy: multi_output_tree,")
    failing = upgrade("xgboost", "3.1.3", "3.2.0", B, only, status=1).document["failing"]
    assert {name.split("/")[2] for name in failing} == {"savanna", "vector-leaves"}


@pytest.mark.parametrize(
    ("package", "old", "new", "pins"),
    [
        ("lightgbm", "4.5.0", "4.6.0", A),
        ("xgboost", "3.4.0", "3.4.1", B),
        ("catboost", "1.2.9", "1.2.10", B),
    ],
)
def test_a_quiet_release_moves_no_case(upgrade, package, old, new, pins):
    found = upgrade(package, old, new, pins, "probes/* families/* levels/* savanna/* words/*")
    # LightGBM 4.5.0 ignores `bagging_by_query`, which 4.6.0 added.
    assert found.variants() == ({"bagging by query"} if package == "lightgbm" else set())
    assert found.with_verdict("identical") == found.cases.keys()


def test_scipy_moves_probabilities_by_rounding_alone(upgrade):
    found = upgrade("scipy", "1.14.1", "1.15.0", B, "probes/scikit-learn/*")
    assert found.probes("rounding")
    assert found.probes("changed", "broken") == []


def test_the_library_that_is_responsible_is_named(project):
    pins = ("xgboost==3.3.0", "pandas==2.3.3", "lightgbm==4.6.0")
    options = ("--python=3.12", "--only=savanna/*", "--json=out")
    run(project, "boostdrift", "try", *pins, *options, BOOSTDRIFT_CACHE=CACHE)
    cases = Found(read_json(project / "out"), "").cases
    assert cases["savanna/xgboost"]["responsible"] == ["xgboost"]
    assert cases["savanna/lightgbm"]["verdict"] == "identical"


@pytest.mark.parametrize("bisect", [[], pytest.param(["--bisect"], marks=quick)])
def test_history_puts_the_california_change_at_3_3_0(project, bisect):
    options = ("--python=3.12", "--only=families/xgboost", "--json=out", *bisect)
    run(
        project,
        "boostdrift",
        "history",
        "xgboost",
        "3.0.5",
        "3.4.1",
        *options,
        BOOSTDRIFT_CACHE=CACHE,
    )
    releases = read_json(project / "out")["releases"]
    assert [(r["previous"], r["version"]) for r in releases if r["moved"]] == [("3.2.0", "3.3.0")]
    assert not any(release["error"] for release in releases)
    assert len(releases) <= 5 if bisect else len(releases) >= 9


@quick
@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [
        ("xgboost==3.3.0 --python=3.11", "Add --python 3.12"),
        ("xgboost==0.0.99", "not on the package index"),
        ("numpy==1.24.4 scipy==1.17.1 --python=3.11", "cannot be installed together"),
        ("numpy==1.26.4 --python=3.13", "Choose another with --python"),
    ],
)
def test_a_pin_that_cannot_be_had_gets_one_line(project, arguments, remedy):
    text = run(project, "boostdrift", "try", *arguments.split(), status=2, BOOSTDRIFT_CACHE=CACHE)
    assert remedy in text
    assert text.count("\n") == 1
