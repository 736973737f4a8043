"""The reference study, computed afresh from params.yaml, against its published figures."""

import pytest

from boostdrift.running.runner import Runner
from boostdrift.settings.project import Project
from boostdrift.study.pipeline.jobs import JobFactory
from boostdrift.study.pipeline.plans import plan_cases
from boostdrift.study.pipeline.training import run_plan
from tests.projects import CHECKOUT, run

TEST_SCORES = {
    "stumps/scratch_1": 100, "stumps/scratch_2": 76,
    "boosting/scratch_0": 1.1421, "boosting/scratch_1": 1.0841, "boosting/scratch_10": 0.8075,
    "boosting/scratch_50": 0.5769, "boosting/scratch_200": 0.5053, "boosting/classic": 0.5053,
    "families/tree": 0.6679, "families/forest": 0.5112, "families/classic": 0.4669,
    "families/hist": 0.4406, "families/lightgbm": 0.4387, "families/catboost": 0.4561,
    "noise/lightgbm_0": 0.4680, "noise/lightgbm_20": 0.4768,
}  # fmt: skip
MLP_SCORES = {"families/mlp": 0.5766, "noise/mlp_0": 0.5181, "noise/mlp_20": 0.7358}
LEAVES = {
    "leaves/lightgbm_4": (0.4857, 0.5064), "leaves/lightgbm_15": (0.3657, 0.4541),
    "leaves/lightgbm_63": (0.1989, 0.4336), "leaves/lightgbm_255": (0.0453, 0.4550),
    "leaves/lightgbm_1023": (0.0005, 0.4981),
}  # fmt: skip
ACCURACIES = {"savanna/xgboost": 0.9833, "savanna/lightgbm": 0.9750, "words/catboost": 0.9917}
OTHERS = [
    "families/xgboost",
    "stopping/xgboost",
    "stopping/lightgbm",
    "search/grid",
    "search/random",
]
# Test score, best iteration, validation and stopped score, and gain in percent by rank.
XGBOOST_BEFORE_3_3 = (0.4463, 721, 0.4512, 0.4470, [46.6, 14.5, 11.7, 10.4, 7.1, 4.1, 2.7, 2.7])
XGBOOST_AS_PUBLISHED = (0.4430, 894, 0.4536, 0.4468, [46.2, 14.7, 11.9, 10.5, 7.2, 4.2, 2.8, 2.7])


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    project = Project(CHECKOUT)
    factory = JobFactory.with_own_tables(project, tmp_path_factory.mktemp("tables"))
    ids = [*TEST_SCORES, *MLP_SCORES, *LEAVES, *ACCURACIES, *OTHERS]
    with Runner(project.params.run) as runner:
        cases = run_plan(plan_cases(factory, ids, []), runner, "The study").results.cases
    return {name: results[0] for name, results in cases.items()}


def digits(result, *names):
    return tuple(round(result.scores[name], 4) for name in names)


def ranking(result):
    return [result.columns[n] for n in (-result.fit.importances["gain"]).argsort()]


def test_test_scores(study):
    assert {name: digits(study[name], "test")[0] for name in TEST_SCORES} == TEST_SCORES


def test_the_mlp_within_what_a_blas_build_changes(study):
    found = {name: study[name].scores["test"] for name in MLP_SCORES}
    assert found == pytest.approx(MLP_SCORES, abs=0.01)


def test_leaves(study):
    assert {name: digits(study[name], "train", "test") for name in LEAVES} == LEAVES


def test_lightgbm_stops_early(study):
    result = study["stopping/lightgbm"]
    assert (result.fit.stop.best_iteration, *digits(result, "valid", "stopped")) == (
        804,
        0.4512,
        0.4467,
    )


def test_xgboost_by_release(study):
    import xgboost

    stopped, gain = study["stopping/xgboost"], study["stopping/xgboost"].fit.stopped_gain
    shares = [round(100 * share, 1) for share in sorted(gain / gain.sum(), reverse=True)]
    found = (*digits(study["families/xgboost"], "test"), stopped.fit.stop.best_iteration)
    is_old = tuple(map(int, xgboost.__version__.split(".")[:2])) < (3, 3)
    assert (*found, *digits(stopped, "valid", "stopped"), shares) == (
        XGBOOST_BEFORE_3_3 if is_old else XGBOOST_AS_PUBLISHED
    )
    assert ranking(stopped)[:4] == ["MedInc", "AveOccup", "Longitude", "Latitude"]


def test_savanna(study):
    assert {name: digits(study[name], "accuracy")[0] for name in ACCURACIES} == ACCURACIES
    assert ranking(study["savanna/xgboost"])[-1] == "hour_of_sighting"
    assert ranking(study["words/catboost"])[0] == "diet"


def test_searches(study):
    grid, random = (study[f"search/{name}"].fit.search for name in ("grid", "random"))
    assert (len(grid.trials), len(random.trials)) == (12, 20)
    assert round(grid.winner.score, 4) == round(random.winner.score, 4) == 0.9771
    assert grid.winner.params == {"max_depth": 3, "learning_rate": 0.1, "n_estimators": 100}
    expected = {"max_depth": 3, "learning_rate": 0.2951, "n_estimators": 180}
    assert random.winner.params == pytest.approx(expected, abs=5e-5)


def test_the_committed_metrics_fit_120_columns_with_a_row_for_each_case():
    output = run(CHECKOUT, "dvc", "metrics", "show")
    lines = [line for line in output.splitlines() if line.startswith(("Path", "metrics/"))]
    assert max(map(len, lines)) <= 120
    assert {f"metrics/{name}.json" for name in Project(CHECKOUT).cases} <= {
        x.split()[0] for x in lines
    }
