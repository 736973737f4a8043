"""Each command beside the plain script, in one run.

    python benchmarks/speed.py

It needs Python 3.12 for the XGBoost check, and the package index.
"""

import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from measuring import measure
from ruamel.yaml import YAML

from boostdrift.data import california

HERE = Path(__file__).resolve().parent
LIGHTGBM = ("boostdrift", "try", "lightgbm==4.7.0", "--from", "lightgbm==4.6.0")
XGBOOST = ("boostdrift", "try", "xgboost==3.3.0", "--python", "3.12")
OTHER_XGBOOST = "xgboost==3.1.3"
NOT_IN_THE_SCRIPT = (
    "stumps mae tuned few_rows/lightgbm few_rows/mlp stopping/hist levels/catboost levels/hist "
    "search/optuna"
)


def keep_the_scripts_cases(path):
    params = YAML().load(path)
    experiments = params["experiments"]
    for name in NOT_IN_THE_SCRIPT.split():
        experiment, _, case = name.partition("/")
        del (experiments[experiment]["cases"] if case else experiments)[case or experiment]
    params["run"]["probes"] = False
    experiments["levels"]["replicates"] = 1
    for name in ("lightgbm", "codes"):
        experiments["levels"]["cases"][name]["sweep"]["params"]["n_estimators"] = [300]
    del experiments["stopping"]["cases"]["xgboost"]["explain"]
    for stopping in (experiments["stopping"], experiments["savanna"]["cases"]["early"]):
        stopping["early_stopping"]["refit"] = False
    YAML().dump(params, path)


def time_the_script(folder):
    table = california.fetch("snapshot")
    columns = {x.name: table.feature(n) for n, x in enumerate(table.schema.columns)}
    pd.DataFrame(columns | {table.schema.target: table.target}).to_parquet(folder / "houses")
    return measure(folder, sys.executable, HERE / "plain_script.py", "houses")


def main(folder):
    script = time_the_script(folder)
    print("| job | seconds | share of the script | target | peak MB |\n|---|---|---|---|---|")

    def row(job, target, cost):
        share = cost.seconds / script.seconds
        print(f"| {job} | {cost.seconds:.2f} | {share:.3f} | {target} | {cost.megabytes:.0f} |")

    row("the plain script", "", script)
    few, study = folder / "few", folder / "study"
    for project in (few, study):
        measure(folder, "boostdrift", "init", project)
    keep_the_scripts_cases(few / "params.yaml")
    row("cold `dvc repro` of the script's cases", 0.7, measure(few, "dvc", "repro", "evaluate"))
    row("cold `dvc repro` of everything", 1.15, measure(study, "dvc", "repro"))
    row("`dvc repro` with nothing to do", 0.02, measure(study, "dvc", "repro"))
    install = ("uv", "pip", "install", "-p", sys.executable, "--no-deps", "--compile-bytecode")
    measure(folder, *install, "--target", "site", OTHER_XGBOOST)
    upgraded = measure(study, "dvc", "repro", PYTHONPATH=str(folder / "site"))
    row("`dvc repro` under another XGBoost", 0.22, upgraded)

    cache = folder / "cache"
    for check, target in ((LIGHTGBM, 0.25), (XGBOOST, 1)):
        # This fills uv's download cache. Environments and fits then start from nothing.
        measure(study, *check, "--only=savanna/*", BOOSTDRIFT_CACHE=str(cache))
        shutil.rmtree(cache)
        row(f"`{' '.join(check[1:])}`", target, measure(study, *check, BOOSTDRIFT_CACHE=str(cache)))
    row("the same check again", 0.03, measure(study, *XGBOOST, BOOSTDRIFT_CACHE=str(cache)))
    row("`boostdrift --help`", 0.003, measure(study, "boostdrift", "--help"))


if __name__ == "__main__":
    with TemporaryDirectory() as name:
        main(Path(name))
