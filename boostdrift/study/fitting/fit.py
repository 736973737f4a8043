"""The one path from a job to a fit: search, stop early, refit, and only then predict."""

import time
import warnings
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from boostdrift.data.table import Table
from boostdrift.running.fits import Fit, Measured
from boostdrift.settings.cases import Recipe
from boostdrift.study.fitting.describe import described, own_importances
from boostdrift.study.fitting.explain import explain
from boostdrift.study.fitting.messages import FitJob, LoadJob
from boostdrift.study.fitting.search import search
from boostdrift.study.fitting.training import Training
from boostdrift.study.models import adapter_for, storage
from boostdrift.study.models.encoding import Encoding
from boostdrift.support.archive import Array


@dataclass(frozen=True)
class Context:
    """Where and when a job runs. None of it can change the job's result."""

    run: str
    cores: int
    journal: Path | None


def prepare(recipe: Recipe, table: Table, train: Array, threads: int) -> tuple[Training, Encoding]:
    adapter, schema = adapter_for(recipe.model), table.schema
    encoding = Encoding.learn(table, train, adapter.input_support, recipe.categories, recipe.dates)

    def rows(positions: Array | slice) -> Any:
        return encoding.labelled(table, train[positions])

    return Training(adapter, recipe, schema.task, schema.classes, rows, threads), encoding


def run_fit(job: FitJob, table: Table, context: Context) -> Fit:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        fit = fit_model(job, table, context)[0]
    assert fit.measured
    fit.measured.warnings.extend(sorted({f"{w.category.__name__}: {w.message}" for w in caught}))
    task, sample = table.schema.task, job.sample
    problem = task.problem(fit.predictions, len(sample.test))
    if sample.validation and fit.validation_predictions is not None:
        problem = problem or task.problem(fit.validation_predictions, len(sample.validation.held))
    if problem:
        raise ValueError(problem)
    return fit if fit.files else replace(fit, encoding=None)


def fit_model(job: FitJob, table: Table, context: Context) -> tuple[Fit, Any]:
    sample, recipe, table = job.sample, job.recipe, job.sample.applied_to(table)
    training, encoding = prepare(recipe, table, sample.train, job.threads)
    adapter, started = training.adapter, time.process_time()

    searched = search(training, job, table.truth, context.cores, context.journal)
    params = searched.winner.params if searched else {}
    stop = stopped = on_validation = None
    if recipe.early_stopping and sample.validation:
        estimator, stop, on_validation = training.stop_early(
            params, sample.validation, job.describe
        )
        if recipe.early_stopping.refit:
            stopped, estimator = estimator, training.refit(params, stop)
        elif adapter.overshoots:
            estimator = training.refit(params, stop, sample.validation.kept)
    else:
        estimator = training.fit(params)
    fit_seconds = time.process_time() - started

    def predict(model: Any, features: Any) -> Array:
        return adapter.predict(model, features, training.task)

    test_features = encoding.features(table, sample.test)
    started = time.process_time()
    predictions = predict(estimator, test_features)
    predict_seconds = time.process_time() - started

    files = {suffix: storage.to_bytes(adapter, estimator, suffix) for suffix in job.formats}
    fit = Fit(
        predictions=predictions,
        measured=Measured(fit_seconds, predict_seconds, None, [], context.run),
        stop=stop,
        validation_predictions=on_validation,
        search=searched,
        encoding=encoding,
        files=files,
    )
    if job.train_step:
        on_train = predict(estimator, training.rows(slice(None, None, job.train_step)).features)
        fit = replace(fit, train_predictions=on_train)
    if job.describe:
        if stop and stopped is not None:
            on_test = adapter.predict_stopped(stopped, test_features, training.task, stop)
            gain = own_importances(adapter, encoding, stopped).get("gain")
            fit = replace(fit, stopped_predictions=on_test, stopped_gain=gain)
        fit = replace(
            described(fit, training, estimator, recipe.params | params),
            importances=explain(job, training, encoding, estimator, table),
        )
    return fit, estimator


def run_load(job: LoadJob, table: Table, _context: Context) -> Fit:
    adapter, task = adapter_for(job.model), table.schema.task
    estimator = storage.from_bytes(adapter, job.saved, job.suffix, task)
    features = job.encoding.features(job.sample.applied_to(table), job.sample.test)
    return Fit(predictions=adapter.predict(estimator, features, task))
