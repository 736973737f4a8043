"""Made-up results with known answers, and text that a page must not take for markup."""

import json
from pathlib import Path

import numpy as np

from boostdrift.comparison.findings import (
    CaseFinding,
    Cause,
    Comparison,
    History,
    Movement,
    ProbeFinding,
    Release,
    SavedFinding,
)
from boostdrift.fitting.messages import Fit, Searched, Trial
from boostdrift.models.adapter import Stop
from boostdrift.pipeline.results import Result, StageResults
from boostdrift.pipeline.stages import TRAINING_STAGES
from boostdrift.report.blocks import Bullets, Grid, Heading, Headline, Paragraph
from boostdrift.report.html import StudyPage, comparison_page, history_page
from boostdrift.report.study import Study
from boostdrift.settings.project import Project
from boostdrift.support import archive, layout

HOSTILE = '_"></svg><script>document.title=1</script><img src=x> $\\frac{$ 価格 ' + "w" * 150
ENVIRONMENT = {"python": "3.11", "platform": "linux-x86_64", "libraries": {"xgboost": "3.2.0"}}
BLOCKS = [
    Headline(HOSTILE, good=False),
    Paragraph(HOSTILE, warning=True),
    Heading(HOSTILE),
    Bullets([HOSTILE]),
    Grid([HOSTILE, "verdict"], [[HOSTILE, "worse"]]),
]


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
    for stage in TRAINING_STAGES:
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


def case(case_id, verdict, change, interval):
    pairs = [[1.0, 1.1], [2.0, 1.9]]
    moved = Movement(0.1, None)
    return CaseFinding(
        case_id, verdict, "rmse", change=change, interval=interval, pairs=pairs, movement=moved
    )


def comparison(cases, probes=(), saved=()):
    return Comparison(0.01, ["3.12", "3.12"], {}, {}, cases, list(probes), list(saved))


def hostile_comparison():
    cases = [case(HOSTILE, "worse", 3.0, (2.0, 4.0)), case("e/b", "better", -0.5, (-0.9, -0.02))]
    probe = ProbeFinding(HOSTILE, "xgboost", "changed", {}, 0.1, cause=Cause({HOSTILE: 1}, {}))
    saved = SavedFinding(HOSTILE, "forward", "native", "broken", "rmse", 0.4, error=HOSTILE)
    return comparison_page(comparison(cases, [probe], [saved]), BLOCKS)


def hostile_history():
    releases = [
        Release("$\\frac{$ <b>価", scores={HOSTILE: 0.4}),
        Release("2.0", error=HOSTILE),
        Release(HOSTILE, scores={HOSTILE: 0.5}, cases={HOSTILE: "changed"}),
    ]
    return history_page(History(HOSTILE, "3.12", False, {HOSTILE: "rmse"}, releases), BLOCKS)


HOSTILE_PAGES = [hostile_study, hostile_comparison, hostile_history]
