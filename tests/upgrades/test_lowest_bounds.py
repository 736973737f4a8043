"""The package under the lowest release of everything that pyproject.toml allows."""

import os

import numpy as np
import pandas as pd
import pytest

from tests.projects import CHECKOUT, commit, make_project, read_json, run

pytestmark = [pytest.mark.upgrades, pytest.mark.quick]
BOOSTERS = ["xgboost", "lightgbm", "catboost", "hist"]
PREDICT = """
import sys, pandas, boostdrift
rows = pandas.read_csv("rows.csv")
print((boostdrift.load_model(sys.argv[1]).predict("rows.csv") == rows.churned).mean())
"""


def test_a_project_with_text_columns_runs(tmp_path):
    venv, project = tmp_path / "venv", tmp_path / "project"
    run(tmp_path, "uv", "venv", "--python=3.11", venv)
    lowest = ("--resolution=lowest-direct", f"{CHECKOUT}[study]")
    run(tmp_path, "uv", "pip", "install", f"--python={venv}", *lowest)
    inside = {"PATH": f"{venv / 'bin'}{os.pathsep}{os.environ['PATH']}"}

    cases = {name: {"early_stopping": {"patience": 5}} for name in BOOSTERS}
    cases |= {
        "forest": {},
        "tuned": {"model": "lightgbm", "search": {"method": "optuna", "trials": 3}},
    }
    params = {
        "fetch": {},
        "generate": {},
        "read": {"rows": {"file": "rows.csv", "target": "churned"}},
        "experiments": {"e": {"data": "rows", "cases": cases}},
        "run": {"probes": False},
    }
    make_project(project, params)
    rng = np.random.default_rng(0)
    plan, spend = rng.choice(["basic", "plus", "pro"], 400), rng.normal(size=400)
    churned = np.where(3 * (plan == "plus") + spend > 1.5, "yes", "no")
    rows = pd.DataFrame({"plan": plan, "spend": spend, "churned": churned})
    rows.to_csv(project / "rows.csv", index=False)
    frozen = run(tmp_path, "uv", "pip", "freeze", "-q", f"--python={venv}").splitlines()
    (project / "requirements.txt").write_text("".join(f"{x}\n" for x in frozen if "==" in x))

    run(project, "dvc", "repro", **inside)
    for name in cases:
        assert read_json(project / f"metrics/e/{name}.json")["accuracy"] > 0.9
    model = next(project.glob("models/*/e/xgboost"))
    assert float(run(project, "python", "-Wignore", "-c", PREDICT, model, **inside)) > 0.9
    commit(project)
    run(
        project, "boostdrift", "try", "lightgbm==4.0.0", "--only=e/lightgbm", "--json=out", **inside
    )
    assert read_json(project / "out")["libraries"]["lightgbm"] == ["3.3.5", "4.0.0"]
