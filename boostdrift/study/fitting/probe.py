"""Running a probe, and reading what it is meant to observe."""

from collections.abc import Callable
from typing import Any

import numpy as np

from boostdrift.data.table import Table
from boostdrift.running.fits import Fit
from boostdrift.study.fitting.describe import settings_of
from boostdrift.study.fitting.fit import Context, fit_model, prepare
from boostdrift.study.fitting.messages import ProbeJob
from boostdrift.study.models import adapter_for, storage
from boostdrift.study.models.encoding import Encoding, InputSupport
from boostdrift.support.archive import Array

SHAP_ROWS = 20
# Ways in which users' code hands a model other rows than boostdrift's own column handling would.
RECODINGS: dict[str, Callable[[Any], Any]] = {
    "reordered": lambda column: column.cat.reorder_categories(list(column.cat.categories)[::-1]),
    "unseen": lambda column: column.cat.rename_categories(
        {column.cat.categories[0]: column.cat.categories.max() * 2}
    ),
}


def run_probe(job: ProbeJob, table: Table, context: Context) -> Fit:
    if job.observe == "folds":
        return Fit(predictions=_folds(job, table))
    if job.observe in ("plain call", "pipeline", "own scorer"):
        return _fit_directly(job, table)
    fit, estimator = fit_model(job, table, context)
    adapter, encoding, observed = adapter_for(job.recipe.model), fit.encoding, fit.predictions
    assert encoding
    if job.recode:
        features = encoding.features(table, job.sample.test)
        for name in features.select_dtypes("category"):
            features[name] = RECODINGS[job.recode](features[name])
        observed = adapter.predict(estimator, features, table.schema.task)
    elif job.observe == "importances":
        observed = np.array(list(adapter.importances(estimator).values()), float)
    elif job.observe == "shap":
        values = adapter.shap(estimator, encoding.features(table, job.sample.test[:SHAP_ROWS]))
        observed = np.asarray(values)
    elif fit.search:
        observed = np.append(observed, [trial.score for trial in fit.search.trials])
    settings = settings_of(adapter, estimator)
    kept = encoding if fit.files else None
    return Fit(predictions=observed, settings=settings, encoding=kept, files=fit.files)


def _folds(job: ProbeJob, table: Table) -> Array:
    from sklearn import model_selection

    params = dict(job.recipe.params)
    splitter = getattr(model_selection, params.pop("splitter"))(**params)
    parts = splitter.split(table.target, table.target, table.keys)
    return np.concatenate([held for _, held in parts]).astype(float)


def _fit_directly(job: ProbeJob, table: Table) -> Fit:
    """As a user's own code would, with none of an adapter's help."""
    from sklearn.model_selection import GridSearchCV
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    training = prepare(job.recipe, table, job.sample.train, threads=1)[0]
    encoding = Encoding.learn(table, job.sample.train, InputSupport(), None)
    rows, estimator = encoding.labelled(table, job.sample.train), training.build({})
    if job.observe == "own scorer":
        searcher = GridSearchCV(estimator, {"max_depth": [2, 4]}, cv=2, refit=False)
        searcher.fit(rows.features, rows.target, sample_weight=rows.weights)
        return Fit(predictions=searcher.cv_results_["mean_test_score"])
    model = make_pipeline(StandardScaler(), estimator) if job.observe == "pipeline" else estimator
    model.fit(rows.features, rows.target)
    predict = getattr(model, training.task.predict_method)
    return Fit(
        predictions=np.asarray(predict(encoding.features(table, job.sample.test))),
        settings=settings_of(training.adapter, estimator),
        encoding=encoding if job.formats else None,
        files={suffix: storage.to_bytes(training.adapter, model, suffix) for suffix in job.formats},
    )
