"""How much each column matters to a fitted model."""

from typing import Any

import numpy as np

from boostdrift.data.table import Table
from boostdrift.study.fitting.describe import own_importances
from boostdrift.study.fitting.messages import FitJob
from boostdrift.study.fitting.training import Training
from boostdrift.study.models.encoding import Encoding, Labelled
from boostdrift.support.archive import Array

MOST_ROWS = {"shap": 500, "permutation": 2000}
SHUFFLES = 3


def explain(
    job: FitJob, training: Training, encoding: Encoding, estimator: Any, table: Table
) -> dict[str, Array]:
    """A value for each of the table's columns, by kind. The model is final by now."""
    adapter, owners = training.adapter, encoding.owners()
    rng = np.random.default_rng(job.recipe.seed)

    def test_rows(kind: str) -> Labelled:
        return encoding.labelled(table, rng.permutation(job.sample.test)[: MOST_ROWS[kind]])

    found = own_importances(adapter, encoding, estimator)
    if "shap" in job.explain:
        values = adapter.shap(estimator, test_rows("shap").features)
        assert values is not None
        found["shap"] = encoding.by_column(abs(values[:, :, :-1]).mean(axis=(0, 1)))
    if "permutation" in job.explain:
        rows = test_rows("permutation")
        metric = training.task.any_metric(job.metric, rows.truth, job.threshold)

        def loss(features: Any) -> float:
            predicted = adapter.predict(estimator, features, training.task)
            return metric.sign * metric.score(rows.truth, predicted)

        shuffled = [
            [loss(_shuffle(rows.features, owners == column, rng)) for _ in range(SHUFFLES)]
            for column in range(len(encoding.inputs))
        ]
        found["permutation"] = np.mean(shuffled, axis=1) - loss(rows.features)
    return found


def _shuffle(features: Any, chosen: Array, rng: np.random.Generator) -> Any:
    order, shuffled = rng.permutation(len(features)), features.copy(deep=False)
    for name in features.columns[chosen]:
        shuffled[name] = features[name].array.take(order)
    return shuffled
