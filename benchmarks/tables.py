"""boostdrift on users' tables, beside direct calls of the libraries.

    python benchmarks/tables.py [ROWSxCOLUMNS ...]

The first run is of the project as `init` wrote it. The others fit the four boosting libraries for a
fixed number of rounds, with no probes. The direct calls use every core, and boostdrift the threads
that `init` chose.
"""

import os
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import numpy as np
import pandas as pd
from measuring import measure
from ruamel.yaml import YAML

DIRECT = Path(__file__).resolve().with_name("direct_calls.py")
ROUNDS, CORES = 300, os.cpu_count()
SIZED = {"params": {"n_estimators": ROUNDS, "learning_rate": 0.1}}
CASES = {
    **dict.fromkeys(("xgboost", "lightgbm", "catboost"), SIZED),
    "hist": {"params": {"max_iter": ROUNDS, "early_stopping": False}},
}
GRID = {"method": "grid", "folds": 2, "space": {"max_depth": [2, 4]}}


def write_table(path, rows, columns):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(rows, columns)).round(4)
    signal = np.sin(values[:, :10]).sum(axis=1) + values[:, 0] * values[:, 1]
    table = pd.DataFrame(values).add_prefix("x").assign(y=(signal + rng.normal(size=rows)).round(4))
    duckdb.from_df(table).to_csv(str(path))


def declare(project, cases):
    yaml = YAML(typ="safe")
    params = yaml.load(project / "params.yaml")
    params["experiments"] = {"main": {"data": "table", "cases": cases}}
    params["run"]["probes"] = False
    yaml.dump(params, project / "params.yaml")


def main(folder, shape):
    def row(job, ours, direct=None):
        beside = f"{direct.seconds:.1f} | {direct.megabytes:.0f}" if direct else " | "
        print(f"| {shape} | {job} | {ours.seconds:.1f} | {ours.megabytes:.0f} | {beside} |")

    def direct(*models, rounds=ROUNDS):
        return measure(folder, sys.executable, DIRECT, "table.csv", rounds, CORES, *models)

    def stage(*name):
        return measure(project, sys.executable, "-m", "boostdrift.stage", *name)

    project = folder / "project"
    write_table(folder / "table.csv", *map(int, shape.split("x")))
    row("`init`", measure(folder, "boostdrift", "init", project, "--data=table.csv", "--target=y"))
    as_written = shutil.copytree(project, folder / "as_written")
    row(
        "`dvc repro` as written", measure(as_written, "dvc", "repro"), direct(*CASES, rounds="stop")
    )
    declare(project, CASES)
    every = direct(*CASES)
    row(f"`dvc repro`, {ROUNDS} rounds", measure(project, "dvc", "repro"), every)
    row("reading", stage("read", "table"))
    row("splitting", stage("split"))
    # A small table has one stage for all the libraries.
    if (project / "plans/lightgbm.npz").exists():
        row("the LightGBM stage", stage("train", "lightgbm"), direct("lightgbm"))
    check = ("boostdrift", "try", "lightgbm==4.6.0")
    row("`try lightgbm==4.6.0`", measure(project, *check, BOOSTDRIFT_CACHE=str(folder / "cache")))
    declare(project, {"xgboost": SIZED | {"search": GRID}})
    row("a search", measure(project, "dvc", "repro"), direct("search"))
    print(f"direct seconds by library: {every.output.strip()}", file=sys.stderr)


if __name__ == "__main__":
    print("| table | job | seconds | peak MB | direct seconds | direct MB |\n" + "|---" * 6 + "|")
    for asked in sys.argv[1:] or ["1000x30", "100000x30", "1000000x30", "2000x1000"]:
        with TemporaryDirectory() as name:
            main(Path(name), asked)
