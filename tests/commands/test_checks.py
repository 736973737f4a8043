"""Whole checks of a command. Each costs seconds, so each script holds many cases."""

import os
import signal
import subprocess
import sys
from pathlib import Path

from tests.checkouts import git, put, save
from tests.commands.teams import compare, script, team
from tests.processes import is_running, new_marks, wait_until
from tests.projects import contents, run, variables

HELD = """
import os, time
from sklearn.linear_model import Ridge

Ridge().fit(X, y)
Path("ignored.txt").write_text("overwritten")
Path("README.md").unlink()
print("finished at", time.strftime("%H:%M:%S"), "in", os.getcwd())
if marks := os.environ.get("MARKS"):
    Path(marks, str(os.getpid())).touch()
    time.sleep(600)
"""


def test_a_change_to_the_readme_passes_and_clears_what_a_killed_check_left(tmp_path):
    files = {
        "Makefile": "train:\n\tpython3 -m shop.train\n",
        "shop/train.py": script(HELD),
        ".gitignore": "ignored.txt",
        "ignored.txt": "mine",
    }
    folder, marks = team(tmp_path, files, {"README.md": "After"}), new_marks()
    before, scratch = (
        contents(folder),
        Path(os.environ["BOOSTDRIFT_CACHE"], "boostdrift-cache/scratch"),
    )
    command = ["boostdrift", "compare", "--", "make", "train"]
    with subprocess.Popen(command, cwd=folder, env=variables(MARKS=str(marks))) as process:
        wait_until(lambda: process.poll() is not None or any(marks.iterdir()))
        process.kill()
    assert process.returncode == -signal.SIGKILL
    wait_until(lambda: not any(is_running(int(mark.name)) for mark in marks.iterdir()))
    assert contents(folder) == before and list(scratch.glob("check-*"))

    report = compare(folder, "make train", status=0)
    assert {name: x["verdict"] for name, x in report.cases.items()} == {
        "shop/train.py/Ridge": "identical"
    }
    assert contents(folder) == before and not list(scratch.glob("check-*"))


MANY = """
import joblib
from sklearn.compose import make_column_transformer
from sklearn.linear_model import *
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.neighbors import KNeighborsRegressor
from sklearn.tree import DecisionTreeRegressor, ExtraTreeRegressor

nudge = 1 + NEW

def folds():
    cross_val_score(Ridge(nudge), X, y, cv=3)

def final():
    joblib.dump(Ridge(nudge).fit(X, y), "final.joblib")

def reloaded():
    joblib.load("final.joblib").predict(X)

def reloaded_with_other_rows():
    joblib.load("final.joblib").predict(X.assign(a=0.0) if NEW else X)

folds(), final(), reloaded(), reloaded_with_other_rows()
GridSearchCV(Lasso(), {"alpha": [0.001, 5]}, cv=2).fit(X.round(4) if NEW else X, y)
# This model predicts its training rows exactly, whichever columns it has.
KNeighborsRegressor(20, weights="distance").fit(X.drop(columns=["a", "b"] * NEW), y)
kept = make_column_transformer(("passthrough", ["a", "b"] + ["c"] * (not NEW)))
make_pipeline(kept, Lars()).fit(X, y)
ElasticNet(5 if NEW else 0.01).fit(X, y)
BayesianRidge().fit(X[NEW * 50 :], y[NEW * 50 :])
HuberRegressor().fit(X, y).predict(X * nudge)
same = ARDRegression().fit(X, y)
for rows in [X[:9]] * NEW + [X]:
    same.predict(rows)
both = DecisionTreeRegressor(random_state=0).fit(X, y), ExtraTreeRegressor(random_state=0).fit(X, y)
joblib.dump(both[NEW], "best.joblib")
if NEW:
    RidgeClassifier().fit(X, label)
else:
    LassoLars().fit(X, y)
"""


def test_each_model_of_a_script_gets_its_own_decision(tmp_path):
    files = {"train.py": script(MANY), "boostdrift.yaml": "compare: {max_models: 6}"}
    report = compare(team(tmp_path, files), status=1)
    assert report.reasons == {
        "train.py/KNeighborsRegressor": "worse",
        "train.py/Lars": "worse",
        "train.py/ElasticNet": "worse",
        "train.py/BayesianRidge": "unpaired-rows",
        "train.py/HuberRegressor": "prediction-inputs",
        "train.py/reloaded_with_other_rows/Ridge-loaded": "prediction-inputs",
        "train.py/DecisionTreeRegressor": "other-saved",
        "train.py/LassoLars": "removed",
        "python train.py": "added",
    }
    cases = {name.removeprefix("train.py/"): case for name, case in report.cases.items()}
    harmless = ["folds/Ridge", "folds/Ridge-3", "final/Ridge", "reloaded/Ridge-loaded", "Lasso"]
    assert {cases[name]["verdict"] for name in harmless} == {"equivalent"}
    assert cases["ARDRegression"]["verdict"] == "identical"
    assert cases["KNeighborsRegressor"]["inputs"]["lost"] == ["a", "b"]
    assert cases["Lars"]["inputs"]["lost"] == ["c"]
    assert cases["ElasticNet"]["cause"]["restored_by"] == {"alpha": 0.01}
    assert report.json["added"] == ["train.py/RidgeClassifier"]
    command = report.commands["python train.py"]
    assert (command["refitted"], command["repeatable"]) == (6, True)


NEW = "import pathlib, sys, time\nNEW = pathlib.Path('RELEASE.md').read_text() == 'new'\n"
SECRETS = """
from sklearn.linear_model import Ridge

class Picky(Ridge):
    def predict(self, rows):
        raise ValueError("cannot read MARKED-CELL")

Picky(1 + NEW).fit(X, y)
print("postgres://me:made-up-password@db/sales MARKED-CELL", NEW)
Path("scores.csv").write_text(f"customer,score\\nMARKED-CELL,{1 + NEW}")
Path("metrics.json").write_text(f'{{"auc": {0.9 - NEW / 10}}}')
"""
TROUBLE = """
commands:
  broken: {run: python broken.py}
  piped: {run: python broken.py | cat}
  empty: {run: echo no model}
  secrets: {run: python secrets_.py}
"""


def test_commands_that_break_or_show_no_model_never_pass_and_publish_no_secret(tmp_path):
    error = "KeyError('MARKED-CELL at https://me:made-up-password@example.org')"
    files = {
        "boostdrift.yaml": TROUBLE + "  dropped: {run: echo}",
        "broken.py": f"{NEW}if NEW: raise {error}",
        "secrets_.py": script(SECRETS),
    }
    folder = team(tmp_path, files, {"RELEASE.md": "new", "boostdrift.yaml": TROUBLE})
    report = compare(folder, None, status=1)
    assert report.reasons == {
        "broken": "broken",
        "piped": "broken",
        "empty": "no-model",
        "dropped": "removed",
        "secrets": "unexplained-output",
        "secrets/secrets_.py/Picky": "not-compared",
    }
    assert report.commands["piped"]["error_at"] == "broken.py:3"
    changed = {x["name"]: (x["old"], x["new"]) for x in report.commands["secrets"]["metrics"]}
    assert changed == {"auc": (0.9, 0.8), "row 1.score": (1, 2)}
    assert "MARKED-CELL" in report.text and "MARKED" not in report.markdown
    assert "made-up-password" not in report.text + report.markdown + str(report.json)


def test_other_output_from_the_same_model_goes_to_review(tmp_path):
    printing = """
    import os
    from sklearn.linear_model import Ridge
    print("main driver:", X.columns[Ridge().fit(X, y).coef_.argsort()[NEW - 1]])
    print("process", os.getpid())
    """
    report = compare(team(tmp_path, {"train.py": script(printing)}), status=1)
    assert report.reasons == {"python train.py": "output"}
    (line,) = report.commands["python train.py"]["output"]
    assert line["new"] == "main driver: d" and "main driver" not in report.markdown


def test_a_command_ends_at_its_time_limit(tmp_path):
    files = {"train.py": "import time; time.sleep(600)", "boostdrift.yaml": "compare: {timeout: 1}"}
    report = compare(team(tmp_path, files), status=1)
    assert report.reasons == {"python train.py": "neither-runs"}
    assert "compare.timeout" in report.text


def test_an_accepted_concern_passes_for_its_own_change_alone(tmp_path):
    folder = team(tmp_path, {})
    upgrade = compare(folder, "echo", status=1).json["upgrade"]
    accept = f"compare: {{accept: [{{id: 'echo', upgrade: {upgrade}, reason: It is known}}]}}"
    put(folder, {"boostdrift.yaml": accept})
    assert compare(folder, "echo", status=0).json["decision"] == "pass"
    save(folder, {})
    git(folder, "branch", "-f", "main")
    lenient = {"boostdrift.yaml": accept[:-1] + ", block_on_review: false}"}
    put(folder, lenient)
    report = compare(folder, "echo", status=1)
    assert report.reasons == {"echo": "no-model"} and report.json["loosened"]
    save(folder, {})
    git(folder, "branch", "-f", "main")
    put(folder, {"RELEASE.md": "newer"})
    assert compare(folder, "echo", status=0).json["decision"] == "review"


SAVING = """
import pickle, sys
from sklearn.linear_model import LinearRegression
from steps import Fragile, Shifting

def save(name, kind):
    model = kind().fit(X, y)
    Path(name).write_bytes(pickle.dumps(({"model": model}, "notes")))

save("rebuilt.pkl", Fragile), save("committed.pkl", Fragile), save("replaced.pkl", Fragile)
save("sound.pkl", LinearRegression)
if "deploy" in sys.argv:
    save("live.pkl", Shifting)
"""
STEPS = """
from pathlib import Path
from sklearn.linear_model import LinearRegression

RELEASE = (Path(__file__).parent / "RELEASE.md").read_text()

class Fragile(LinearRegression):
    def fit(self, X, y):
        setattr(self, RELEASE + "_", 0)
        return super().fit(X, y)

    def predict(self, X):
        return super().predict(X) + getattr(self, RELEASE + "_")

class Shifting(LinearRegression):
    def predict(self, X):
        return super().predict(X) + len(RELEASE.strip("old"))
"""


def test_model_files_are_judged_by_how_they_are_kept(tmp_path):
    files = {
        "train.py": script(SAVING),
        "steps.py": STEPS,
        "boostdrift.yaml": "commands: {shop: {run: python train.py, deployed: [live.*]}}",
        ".gitignore": "rebuilt.pkl\nsound.pkl\nlive.pkl\n__pycache__",
    }
    folder = team(tmp_path, files, {})
    run(folder, sys.executable, "train.py", "deploy")
    save(folder, {})
    git(folder, "branch", "-f", "main")
    put(folder, {"RELEASE.md": "new"})
    replaced = folder / "replaced.pkl"
    replaced.write_bytes(replaced.read_bytes().replace(b"old_", b"new_"))
    report = compare(folder, status=1)
    assert report.reasons == {
        "saved/shop/committed.pkl": "saved-broken",
        "saved/shop/live.pkl": "saved-changed",
        "saved/shop/rebuilt.pkl": "retrain",
    }
    assert report.saved["replaced.pkl", "rollback"] == ("replaced", "broken")
    assert report.saved["sound.pkl", "forward"] == ("written", "identical")
