import numpy as np
import pytest

from boostdrift.data.table import Column, Schema, Table
from boostdrift.settings.cases import Dimension, EarlyStopping, Recipe, Search
from tests.tables import fit, job_for, learnable

RANKERS = ["xgboost", "lightgbm", "catboost"]
TABLE = learnable("ranking", rows=600, weights=np.linspace(0.5, 2, 600))
SMALL = {"n_estimators": 15, "learning_rate": 0.3, "max_depth": 3}


def ndcg(recipe, table=TABLE):
    job = job_for(table, recipe, describe=True)
    found = fit(table, job)
    assert not [text for text in found.measured.warnings if "cannot read" in text]
    return table.schema.task.metric().score(table.truth.take(job.sample.test), found.predictions)


@pytest.mark.parametrize("stopping", [None, EarlyStopping(3)])
@pytest.mark.parametrize("model", [*RANKERS, "gradient_boosting"])
def test_it_ranks_far_better_than_the_baseline(model, stopping):
    assert ndcg(Recipe(model=model, params=SMALL, early_stopping=stopping)) > 0.93
    assert ndcg(Recipe(model="baseline")) < 0.75


@pytest.mark.parametrize("model", [*RANKERS, "lightgbm:LGBMRanker", "xgboost:XGBRanker"])
def test_the_model_is_given_the_queries(model):
    """Between queries the column goes with relevance, and within each it goes against it."""
    queries, place = np.divmod(np.random.default_rng(0).permutation(600), 10)
    level = queries % 6
    schema = Schema([Column("x")], "y", ranking=True)
    table = Table.of(schema, [level * 10.0 + place], level * 2 + (place < 3), keys=queries)
    quiet = {"verbose": -1, "min_child_samples": 2} if "lightgbm" in model else {}
    recipe = Recipe(model=model, params=SMALL | quiet)
    job = job_for(table, recipe)
    scores, test = fit(table, job).predictions, job.sample.test
    assert scores[place[test] < 3].mean() > scores[place[test] >= 3].mean()
    # A model that compared rows of different queries would follow the level.
    assert np.corrcoef(scores, level[test])[0, 1] < 0.5


@pytest.mark.parametrize("method", ["grid", "random", "optuna"])
def test_a_search_scores_whole_queries_by_ndcg(method):
    search = Search(
        method,
        {"gamma": Dimension(choices=[1000, 0])},
        trials=2 + 2 * (method == "optuna"),
        folds=2,
    )
    found = fit(TABLE, job_for(TABLE, Recipe(model="xgboost", params=SMALL, search=search))).search
    assert (found.metric, found.winner.params) == ("ndcg", {"gamma": 0})
