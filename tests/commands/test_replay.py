"""A model that moved explains what follows from its answers or its inside, and nothing else."""

import random
import re
from dataclasses import replace

import pytest

from boostdrift.check.check import run_check
from boostdrift.check.choosing import revision_and_workspace
from boostdrift.commands import command_runs
from boostdrift.commands import run as one_run
from boostdrift.sides.request import Request
from boostdrift.support.scratch import scratch_folder
from tests.checkouts import git, put, save
from tests.commands.teams import compare, pins, script, team

slow = pytest.mark.slow
MOVED = """
import joblib, json, sqlite3
from sklearn.linear_model import Ridge

rows = X[400:]
model = Ridge(1 + NEW).fit(X[:400], y[:400])
table = pd.DataFrame({"id": rows.index, "truth": y[400:].to_numpy(), "p": model.predict(rows)})
error = np.sqrt(np.mean((table.p - table.truth) ** 2))
labels = lambda *names: table.assign(p=np.where(table.p > 0, *names))
"""
# By a file's name, what the old side writes there and what the new side does.
HARMS = {
    "gaps.csv": ("table", "table.assign(p=table.p.where(table.id > 403))"),
    "scaled.csv": ("table", "table.assign(p=table.p * 1.02)"),
    "short.csv": ("table", "table[1:]"),
    "empty.csv": ("table[table.p > 0]", "table[:0]"),
    "column.csv": ("table", "table.drop(columns='p')"),
    "reversed.csv": ("table", "table.assign(p=table.p.to_numpy()[::-1])"),
    "constant.csv": ("table.assign(ok=table.id > 430)", "table.assign(ok=True)"),
    "logarithm.csv": ("table.assign(p=np.expm1(table.p))", "table"),
    "labels.csv": ("labels('yes', 'no')", "labels('no', 'yes')"),
    "best.csv": ("table.nlargest(10, 'p')", "table.nsmallest(10, 'p')"),
    "score.txt": ("f'RMSE {error:.3f}'", "f'RMSE {error * 1.05:.3f}'"),
    "nan.txt": ("f'total: {table.p.sum()}'", "'total: nan'"),
    "levels.json": ("json.dumps({'levels': ['a']})", "json.dumps({'levels': []})"),
    "records.jsonl": ("table", "table.assign(p=-table.p)"),
    "scores.db": ("table", "table.assign(p=-table.p)"),
    "scores.npy": ("table", "table.assign(p=-table.p)"),
    "bundle.pkl": ("{'model': model, 'text': ['a']}", "{'model': model, 'text': []}"),
    "weights.bin": ("'\\0' + 'one'", "'\\0' + 'two'"),
}
WRITE = """
def write(name, content):
    kind = name.rpartition(".")[2]
    if isinstance(content, str):
        Path(name).write_text(content)
    elif kind == "csv":
        content.to_csv(name)
    elif kind == "jsonl":
        content.to_json(name, orient="records", lines=True)
    elif kind == "db":
        content.to_sql("scores", sqlite3.connect(name))
    elif kind == "npy":
        np.save(name, content)
    else:
        joblib.dump(content, name)
"""
OTHER_HARMS = """
if not NEW:
    Path("lost.txt").write_text("1"), Path("lost.png").write_text("1")
clipped = table.copy()
if NEW:
    clipped["p"].clip(upper=1, inplace=True)
else:
    clipped["p"] = clipped["p"].clip(upper=1)
write("clipped.csv", clipped)
# The rows reach the model in another order than their ids.
write("shuffled.csv", table.assign(p=model.predict(rows[::-1] if NEW else rows)))
"""


def writing(harms, is_harmed):
    lines = []
    for name, (old, new) in harms.items():
        lines.append(f"write({name!r}, {new if is_harmed else old} if NEW else {old})\n")
    return script(MOVED + WRITE + "".join(lines))


def changed_sources(report):
    (found,) = report.commands.values()
    return {change["source"] for change in found["output"]}


def test_a_harmless_move_hides_no_harm_after_the_predictions(tmp_path):
    report = compare(team(tmp_path, {"train.py": writing(HARMS, True) + OTHER_HARMS}), status=1)
    assert set(report.reasons["python train.py"].split()) == {"unexplained-output"}
    assert changed_sources(report) == {*HARMS, "lost.txt", "clipped.csv", "shuffled.csv"}
    assert "does not write lost.txt" in report.markdown and "chained assignment" in report.text
    assert "not compared: lost.png" in report.markdown


def test_the_same_files_pass_without_the_harm(tmp_path):
    report = compare(team(tmp_path, {"train.py": writing(HARMS, False)}), status=0)
    assert report.cases["train.py/Ridge"]["verdict"] == "equivalent"
    assert {"gaps.csv", "best.csv", "scores.db"} <= changed_sources(report)


USUAL_REPORTS = """
import json
import lightgbm as lgb
from sklearn import metrics

X = pd.DataFrame(rng.normal(size=(6000, 8))).add_prefix("x")
kind = np.array(["no", "yes"])[1 * (X.x0 + X.x1 * X.x2 + rng.logistic(size=6000) / 2 > 1)]
train, held, test = slice(4000), slice(4000, 5000), slice(5000, None)
model = lgb.LGBMClassifier(max_depth=4, subsample=0.7, subsample_freq=1, random_state=int(NEW))
callbacks = [lgb.early_stopping(5), lgb.log_evaluation()]
model.fit(X[train], kind[train], eval_set=[(X[held], kind[held])], callbacks=callbacks)
risk, guess = model.predict_proba(X[test])[:, 1], model.predict(X[test])
print(model, metrics.classification_report(kind[test], guess))
scores = {"auc": metrics.roc_auc_score(kind[test], risk), "rounds": model.best_iteration_}
Path("metrics.json").write_text(json.dumps(scores))
table = X[test].assign(truth=kind[test], risk=risk, guess=guess)
table.to_csv("predictions.csv")
table[risk > 0.9].sort_values("risk").to_csv("flagged.csv")
pd.crosstab(table.truth, table.guess).to_csv("confusion.csv")
pd.DataFrame(model.evals_result_["valid_0"]).to_csv("curve.csv")
pd.DataFrame(np.transpose(metrics.roc_curve(kind[test] == "yes", risk))).to_csv("roc.csv")
pd.Series(model.feature_importances_, X.columns).sort_values().to_csv("importances.csv")
np.save("shap.npy", model.predict(X[test], pred_contrib=True))
"""


@slow
def test_the_usual_reports_of_a_model_with_another_seed_pass(tmp_path):
    files = {"train.py": script(USUAL_REPORTS), "requirements.txt": pins("lightgbm")}
    assert len(changed_sources(compare(team(tmp_path, files), status=0))) == 9


OTHER_LIBRARIES = """
import catboost, xgboost as xgb
from sklearn.ensemble import RandomForestRegressor
from sklearn.model_selection import GridSearchCV, cross_val_score

X = pd.DataFrame(rng.normal(size=(3000, 4)), columns=list("abcd"))
y, seed = X.a + X.b + rng.normal(size=3000), int(NEW)
rows, held = xgb.DMatrix(X[:2000], y[:2000]), xgb.DMatrix(X[2000:], y[2000:])
settings = {"max_depth": 2, "subsample": 0.9, "seed": seed}
print(xgb.cv(settings, rows, 20, early_stopping_rounds=2, verbose_eval=5).tail())
booster = xgb.train(settings, rows, 99, evals=[(held, "held")], early_stopping_rounds=3)
print(booster.best_iteration, booster.get_score())
print(booster.predict(held, iteration_range=(0, booster.best_iteration + 1)).mean())
cat = catboost.CatBoostRegressor(40, 0.2, 3, random_seed=seed).fit(X[:2000], y[:2000])
print(cat.get_feature_importance(prettified=True), cat.score(X[2000:], y[2000:]))
forest = RandomForestRegressor(20, min_samples_leaf=50, random_state=seed)
search = GridSearchCV(forest, {"max_depth": [4, 5]}, cv=2).fit(X[:2000], y[:2000])
print(search.best_params_, search.best_score_, search.cv_results_["mean_test_score"])
print(cross_val_score(forest, X, y, cv=2, n_jobs=2))
"""


@slow
def test_each_librarys_answers_are_given_back(tmp_path):
    lock = pins("xgboost", "catboost", "matplotlib", "plotly", "graphviz")
    files = {"train.py": script(OTHER_LIBRARIES), "requirements.txt": lock}
    report = compare(
        team(tmp_path, files | {"boostdrift.yaml": "compare: {margin: 0.05}"}), status=0
    )
    assert changed_sources(report) == {"output"}


INSIDE = """
from sklearn.ensemble import GradientBoostingRegressor

X = pd.DataFrame(rng.normal(size=(3000, 4)), columns=list("abcd"))
y = X.a + X.b + X.c + rng.normal(size=3000)
model = GradientBoostingRegressor(n_estimators=40, subsample=0.9, random_state=int(NEW))
model.fit(X[:2000], y[:2000]).score(X[2000:], y[2000:])
# The trees are not recorded by themselves, so no replay reaches these values.
trees = [tree.tree_ for (tree,) in model.estimators_]
parts = np.array([tree.predict(X[:99].to_numpy("f")).ravel() for tree in trees])
parts = pd.DataFrame({"id": range(99), "early": parts[:20].sum(0), "late": parts[20:].sum(0)})
print("mean effect", parts.early.abs().mean())
"""


@slow
@pytest.mark.parametrize(
    ("step", "sources"),
    [
        ("", None),
        ("parts.early *= 1 + NEW", {"parts.csv"}),
        ("parts.id += NEW", {"parts.csv"}),
        ("print('threshold', 0.5 + NEW / 100)", {"output"}),
    ],
)
def test_what_comes_from_inside_a_model_may_move_as_far_as_in_a_control(tmp_path, step, sources):
    folder = team(tmp_path, {"train.py": script(f"{INSIDE}{step}\nparts.to_csv('parts.csv')")})
    report = compare(folder, status=1 if sources else 0)
    assert changed_sources(report) == (sources or {"output", "parts.csv"})


@slow
def test_a_question_that_the_old_side_never_asked_goes_to_review(tmp_path):
    text = MOVED + "print(model.predict(X[: 50 + NEW]).mean())"
    report = compare(team(tmp_path, {"train.py": script(text)}), status=1)
    assert "no like answer to `predict` at train.py:" in report.text


@slow
def test_the_printed_ignore_entry_works_once_it_is_merged(tmp_path):
    text = (
        MOVED + "print('file size:', 900 + NEW, 'bytes')\nPath('m.pt').write_bytes(bytes([0, NEW]))"
    )
    folder = team(tmp_path, {"train.py": script(text)})
    report = compare(folder, status=1)
    assert "file size" not in report.markdown
    settings = re.search(r"never matters.*?(commands: .*\})", report.text)[1]
    save(
        folder,
        {"RELEASE.md": "old", "boostdrift.yaml": "commands: {train: {run: python train.py}}"},
    )
    git(folder, "branch", "-f", "main")
    put(folder, {"RELEASE.md": "new", "boostdrift.yaml": settings})
    assert "to `ignore`" in compare(folder, status=1).json["loosened"][0]
    save(folder, {"RELEASE.md": "old"})
    git(folder, "branch", "-f", "main")
    put(folder, {"RELEASE.md": "new"})
    assert "not compared: m.pt" in compare(folder, status=0).text


RECODED = """
import joblib
from sklearn.tree import DecisionTreeRegressor

codes = (X.a > 0).astype(int)
rows = pd.DataFrame({"town": 1 - codes if NEW else codes})
joblib.dump(DecisionTreeRegressor().fit(rows, y), "model.joblib")
"""


def test_the_old_file_gets_the_new_rows_although_the_predictions_are_the_same(tmp_path):
    report = compare(team(tmp_path, {"train.py": script(RECODED)}), status=1)
    assert report.reasons == {"saved/model.joblib": "retrain"} and "town" in report.text


EXPORTS = """
from skl2onnx import to_onnx
from sklearn.linear_model import Ridge

rows = X.to_numpy("f")
model = Ridge(1 + NEW).fit(rows, y)
model.intercept_ += %s
Path("model.onnx").write_bytes(to_onnx(model, rows[:1], target_opset=15).SerializeToString())
"""


@pytest.mark.upgrades
@pytest.mark.quick
@pytest.mark.parametrize(
    ("shift", "runtime"), [(0, ()), ("NEW / 5", ()), ("NEW / 5", ["onnxruntime"])]
)
def test_an_export_must_match_its_own_model(tmp_path, shift, runtime):
    files = {"train.py": script(EXPORTS % shift), "requirements.txt": pins("skl2onnx", *runtime)}
    report = compare(team(tmp_path, files), status=1 if shift else 0)
    assert report.reasons == ({"python train.py": "export"} if shift else {})
    assert ("model.onnx is off" in report.markdown) == bool(shift)


@slow
@pytest.mark.parametrize("seed", range(8))
def test_losing_a_part_of_the_recording_never_makes_a_harm_pass(tmp_path, monkeypatch, seed):
    """Each run loses some of its events, of its kept answers, or all of one of them."""
    chance, read_recording, run_on = random.Random(seed), one_run.read_recording, one_run.run_on
    share = chance.choice([0.2, 0.5, 1])

    def read_damaged(folder):
        for answer in (folder / "answers").iterdir() if seed % 2 else ():
            if chance.random() < share:
                answer.unlink()
        events = (folder / "events.jsonl").read_text().splitlines(keepends=True)
        kept = [event for event in events if seed % 2 or chance.random() >= share]
        (folder / "events.jsonl").write_text("".join(kept))
        return read_recording(folder)

    def run_or_lose_the_control(*arguments):
        run = run_on(*arguments)
        is_control = len(arguments) > 5 and arguments[5].control
        return replace(run, error="lost") if is_control and chance.random() < share else run

    monkeypatch.setattr(one_run, "read_recording", read_damaged)
    monkeypatch.setattr(command_runs, "run_on", run_or_lose_the_control)
    harm = {"scaled.csv": HARMS["scaled.csv"]}
    monkeypatch.chdir(team(tmp_path, {"train.py": writing(harm, True)}))
    request = Request(["python", "train.py"])
    with scratch_folder() as scratch:
        assert not run_check(revision_and_workspace(None, request, scratch), request).passed
