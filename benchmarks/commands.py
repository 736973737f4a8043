"""What a check of a team's own command costs, beside the command itself.

    python benchmarks/commands.py [--seconds 15] [--rows 1000000] [--only GLOB]

The packages are downloaded first. Each check then starts with an empty cache of boostdrift's own,
so its time includes building both environments. The table lies in a file that Git ignores, as most
teams keep it, so the time also includes telling that file from a cache.
"""

import argparse
import json
import os
import sys
from contextlib import ExitStack
from fnmatch import fnmatch
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

import numpy as np
from measuring import measure

PINS = (Path(__file__).parent.parent / "examples/flight-delays/requirements.txt").read_text()
# The number of bins follows the release of tzdata, so that its bump can stand for an upgrade that
# moves every prediction a little.
SCRIPT = """
import sys

import joblib
import numpy as np
import pandas as pd
import tzdata
from lightgbm import LGBMClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split

trees, threads, moves = map(int, sys.argv[1:])
rng = np.random.default_rng(1)
table = pd.DataFrame(np.load("table.npy")).add_prefix("x")
risk = np.sin(table).sum(axis=1) / 2 + table.x0 * table.x1
late = (risk + rng.logistic(size=len(table)) > 0).astype(int)
train, test, late_train, late_test = train_test_split(table, late, random_state=0)
bins = 255 - moves * (tzdata.__version__ == "2025.2")
model = LGBMClassifier(
    n_estimators=trees, learning_rate=min(0.1, 20 / trees), max_bin=bins, n_jobs=threads, verbose=-1
)
model.fit(train, late_train)
print(f"AUC {roc_auc_score(late_test, model.predict_proba(test)[:, 1]):.4f}")
joblib.dump(model, "model.joblib")
"""
BUMP = "tzdata==2025.2"
USUAL_ROWS, TRIAL_TREES = 100_000, (10, 110)


def make_project(folder):
    """Gives the project's own Python. Installing it also downloads the packages."""
    folder.mkdir()
    (folder / "train.py").write_text(SCRIPT)
    (folder / "requirements.txt").write_text(PINS)
    (folder / ".gitignore").write_text("model.joblib\ntable.npy\n")
    python = folder.parent / "venv/bin/python"
    measure(folder, "uv", "venv", "--python", sys.executable, python.parent.parent)
    install = "uv", "pip", "install", "--python", python, "--compile-bytecode"
    measure(folder, *install, BUMP)
    measure(folder, *install, "-r", "requirements.txt")
    measure(folder, "git", "init")
    measure(folder, "git", "add", ".")
    measure(folder, "git", "-c", "user.name=b", "-c", "user.email=b@example.org", "commit", "-mAdd")
    return python


def trees_for(seconds, folder, python, threads):
    """As many trees as make the command take this long here."""
    few, many = (measure(folder, python, "train.py", x, threads, 0) for x in TRIAL_TREES)
    each = max(many.seconds - few.seconds, 0.1) / (TRIAL_TREES[1] - TRIAL_TREES[0])
    return TRIAL_TREES[0] + max(0, round((seconds - few.seconds) / each))


def start_dask(stack):
    from distributed import LocalCluster

    cluster = LocalCluster(host="127.0.0.1", dashboard_address=None, threads_per_worker=1)
    return stack.enter_context(cluster).scheduler_address


def check(folder, arguments, on_dask):
    """The memory of a cluster's workers is not counted."""
    cache, settings = Path(mkdtemp(dir=folder.parent)), folder / "boostdrift.yaml"
    with ExitStack() as stack:
        if on_dask:
            os.environ["BOOSTDRIFT_CACHE"] = mkdtemp(dir=folder.parent)
            settings.write_text(f"run: {{scheduler: '{start_dask(stack)}'}}")
            stack.callback(settings.unlink)
        command = "boostdrift", "try", BUMP, f"--json={cache}.json", "--", "python", *arguments
        cost = measure(folder, *command, BOOSTDRIFT_CACHE=str(cache))
    (case,) = json.loads(Path(f"{cache}.json").read_text())["cases"]
    return cost, case


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seconds", type=float, default=15, help="how long the command takes")
    parser.add_argument("--rows", type=int, default=1_000_000, help="rows of the large table")
    parser.add_argument("--only", default="*", help="a glob of the setups to run")
    options = parser.parse_args()
    cores, usual = os.cpu_count(), min(USUAL_ROWS, options.rows)
    setups = {
        "one thread": (usual, 1, False),
        "all cores": (usual, cores, False),
        "large table": (options.rows, cores, False),
        "on Dask": (usual, 1, True),
    }
    print("| setup | rows | verdict | splits | command | check | times | memory | times |")
    print("|---" * 9 + "|")
    with TemporaryDirectory() as top:
        folder = Path(top, "project")
        python = make_project(folder)
        for name, (rows, threads, on_dask) in setups.items():
            if not fnmatch(name, options.only):
                continue
            np.save(folder / "table.npy", np.random.default_rng(0).normal(size=(rows, 20)))
            trees = trees_for(options.seconds, folder, python, threads)
            plain = measure(folder, python, "train.py", trees, threads, 0)
            for moves in (0, 1):
                cost, case = check(folder, ("train.py", trees, threads, moves), on_dask)
                print(
                    f"| {name} | {rows:,} | {case['verdict']} | {case['replicates']} "
                    f"| {plain.seconds:.1f} s | {cost.seconds:.1f} s "
                    f"| {cost.seconds / plain.seconds:.1f} "
                    f"| {plain.megabytes:,.0f} -> {cost.megabytes:,.0f} MB "
                    f"| {cost.megabytes / plain.megabytes:.1f} |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
