"""Made-up results with known answers, and text that a page must not take for markup."""

import json
from pathlib import Path

import numpy as np

from boostdrift.report.html.study import StudyPage
from boostdrift.report.study import Study
from boostdrift.running.fits import Fit, Searched, Stop, Trial
from boostdrift.settings.project import Project
from boostdrift.study.pipeline.results import Result, StageResults
from boostdrift.study.pipeline.stages import GROUPS
from boostdrift.support import archive, layout
from tests.report.samples import HOSTILE

ENVIRONMENT = {"python": "3.11", "platform": "linux-x86_64", "libraries": {"xgboost": "3.2.0"}}


def result(test, metric="rmse", train=None, rows="same", columns=("a", "b"), **fit):
    scores = {"test": test, "train": test if train is None else train}
    fitted = Fit(predictions=np.zeros(120), **fit)
    return Result(
        metric, scores, "digest", rows, 480, list(columns), fitted, metric in ("auc", "accuracy")
    )


def study_page(cases, results, **params):
    """The page of one experiment, `e`, whose files go in the current folder."""
    tables = {name: {"generator": "savanna"} for name in ("one", "two")}
    experiments = {"e": {"data": "one", "model": "xgboost", "cases": cases}}
    text = json.dumps({"generate": tables, "experiments": experiments, **params})
    Path("params.yaml").write_text(text)
    found = {f"e/{name}": replicates for name, replicates in results.items()}
    for stage in GROUPS:
        archive.save(layout.results(stage), StageResults("plan", found, {}))
    return StudyPage(Study(Project()))


def hostile_study():
    trials = [Trial({HOSTILE: HOSTILE}, [0.5, 0.6])]
    odd = result(
        0.5,
        columns=[HOSTILE, "b"],
        importances={kind: np.array([2.0, 1]) for kind in ("gain", "splits", "shap")},
        stop=Stop(1, 2, HOSTILE, np.array([]), np.array([3.0, 1, 2])),
        search=Searched("rmse", trials, trials[0]),
    )
    long = "n" * 60
    cases = {long: {}, "b": {}, "s": {"sweep": {"params": {HOSTILE: [1, 2]}}}}
    results = {long: [odd]} | {name: [result(0.6)] for name in ("b", "s_1", "s_2")}
    page = study_page(cases, results, published={HOSTILE: {"test": 1}})
    return page.html(ENVIRONMENT | {"libraries": {HOSTILE: HOSTILE}})
