"""What a model that moved explains, and what it does not: output, forecasts and tuned settings."""

import pytest

from tests.commands.teams import compare, pins, script, team
from tests.processes import new_marks

pytestmark = pytest.mark.slow

AFTERWARDS = """
import os
from sklearn.linear_model import Ridge

rows = X[400:]
model = Ridge(1 + NEW).fit(X[:400], y[:400])
table = pd.DataFrame({"id": rows.index, "price": model.predict(rows)})
print("RMSE", np.sqrt(np.mean((table.price.to_numpy() - y[400:]) ** 2)))
table.nlargest(10, "price").to_csv("best.csv")
table.to_csv("sound.csv")
table.assign(price=table.price.set_axis(table.index + 400 * NEW)).to_csv("gaps.csv")
table.assign(price=table.price * (1 if NEW else 1.3)).to_csv("scaled.csv")
table[10 * NEW :].to_csv("short.csv")
np.save("records.npy", table.to_records())
# Every run gives this table another length, so the upgrade is not the cause.
Path(os.environ["MARKS"], f"{NEW}-{os.getpid()}").touch()
runs = len([*Path(os.environ["MARKS"]).glob("False-*")])
table[: 5 if NEW else 200 // runs].to_csv("chance.csv")
"""


def test_a_harmless_move_does_not_cover_what_happens_to_the_predictions_afterwards(tmp_path):
    marks = new_marks()
    report = compare(team(tmp_path, {"train.py": script(AFTERWARDS)}), status=1, MARKS=str(marks))
    assert report.reasons == {"python train.py": " ".join(["unexplained-output"] * 3)}
    assert report.cases["train.py/Ridge"]["verdict"] == "equivalent"
    assert {x["detail"] for x in report.json["concerns"]} == {
        "In gaps.csv, column 3 has new gaps.",
        "In scaled.csv, column 3 does not follow the predictions in the same way.",
        "In short.csv, the number of rows changes.",
    }


def test_an_assignment_that_both_sides_ignore_is_nothing_new_where_its_line_moves(tmp_path):
    text = """
        from sklearn.linear_model import Ridge
        table = pd.DataFrame({"price": Ridge(1 + NEW).fit(X, y).predict(X)})
        table["price"].clip(upper=1, inplace=True)
    """
    change = {"train.py": "\n" + script(text), "RELEASE.md": "new"}
    report = compare(team(tmp_path, {"train.py": script(text)}, change), status=0)
    assert "assignment" not in report.text


def test_a_harmless_move_does_not_cover_a_list_that_a_pickle_loses(tmp_path):
    text = """
        import joblib
        from sklearn.linear_model import Ridge
        model = Ridge(1 + NEW).fit(X, y)
        joblib.dump({"model": model, "text": X.columns[: 0 if NEW else 2]}, "lost.pkl")
        joblib.dump([] if NEW else ["a"], "names.pkl")
        joblib.dump({"model": model, "cut": model.predict(X).mean(), "text": []}, "sound.pkl")
    """
    report = compare(team(tmp_path, {"train.py": script(text)}), status=1)
    details = [x["detail"] for x in report.json["concerns"]]
    assert details == [f"In {x}.pkl, a list loses all of its entries." for x in ("lost", "names")]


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


def test_the_usual_reports_of_a_model_with_another_seed_pass(tmp_path):
    files = {"train.py": script(USUAL_REPORTS), "requirements.txt": pins("lightgbm")}
    report = compare(team(tmp_path, files), status=0)
    assert len({x["source"] for x in report.commands["python train.py"]["output"]}) == 9


FORECASTS = """
import joblib
from sklearn.linear_model import LinearRegression

days = pd.DataFrame({"day": np.arange(900.0)})
# The target has no index, so the labels of later days stay unknown.
sales = days.day.to_numpy() + rng.normal(size=900)

class Forecast(LinearRegression):
    # The new side is wrong by `harm` after the training period, and by next to nothing within it.
    def __init__(self, harm=0):
        super().__init__()
        self.harm = harm

    def predict(self, rows):
        return super().predict(rows) + NEW * np.where(rows.day < 600, 1e-3, self.harm)

def fitted(harm):
    return Forecast(harm).fit(days[:600], sales[:600])

def sound():
    fitted(1e-3).predict(days[600:])

def precise():
    fitted(2).predict(days[600:])

def short():
    fitted(100).predict(days[600:612])

def stepwise():
    model = fitted(100)
    for day in range(600, 630):
        model.predict(days[day : day + 1])

def reloaded():
    joblib.dump(fitted(100), "model.joblib")
    joblib.load("model.joblib").predict(days[600:])

sound(), precise(), short(), stepwise(), reloaded()
"""


def test_harm_after_the_training_period_goes_to_review(tmp_path):
    report = compare(team(tmp_path, {"train.py": script(FORECASTS)}), status=1)
    harmed = ("precise", "short", "stepwise", "reloaded")
    assert report.reasons == {f"train.py/{name}/Forecast": "not-reproduced" for name in harmed} | {
        "saved/model.joblib": "retrain"
    }


SHOPS = """
from sklearn.linear_model import LinearRegression

class Forecast(LinearRegression):
    def predict(self, rows):
        nudge = np.where(rows.a > 50, 9, 1e-3 / (1 + rows.shop))
        return super().predict(rows) + NEW * nudge

for shop in range(3):
    rows = X.assign(shop=shop)
    Forecast().fit(rows, y).predict(rows.assign(a=rows.a + 99 * (shop == 2)))
"""


def test_the_model_of_a_loop_whose_forecast_moved_is_the_one_that_is_refitted(tmp_path):
    files = {"train.py": script(SHOPS), "boostdrift.yaml": "compare: {max_models: 1}"}
    report = compare(team(tmp_path, files), status=1)
    assert report.reasons == {"train.py/Forecast-3": "not-reproduced"}


TUNED = """
from sklearn.linear_model import ElasticNet, Lasso, LassoLars, Ridge
from sklearn.model_selection import GridSearchCV

def tune(kind, rows, alphas, winner):
    for alpha in alphas:
        kind(alpha=alpha).fit(rows[:400], y[:400])
    return alphas[winner]

moved = X.round(4) if NEW else X
Lasso(alpha=tune(Lasso, moved, [0.01, 0.2], NEW)).fit(moved, y)
# No luck makes a winner of a model that predicts a constant.
ElasticNet(alpha=tune(ElasticNet, moved, [0.01, 9], NEW)).fit(moved, y)
# These trials are the same on both sides, so something else changed the choice.
LassoLars(alpha=tune(LassoLars, X, [0.01, 0.3], NEW)).fit(X, y)

def after_search():
    search = GridSearchCV(Ridge(), {"alpha": [150 if NEW else 1]}, cv=2).fit(moved, y)
    return search.best_params_

Ridge(**after_search()).fit(moved, y)
"""


def test_a_final_model_is_refitted_with_the_old_winner_where_luck_can_explain_the_new(tmp_path):
    files = {"train.py": script(TUNED), "boostdrift.yaml": "compare: {max_models: 12}"}
    report = compare(team(tmp_path, files), status=1)
    assert report.reasons == {
        "train.py/ElasticNet": "not-reproduced",
        "train.py/LassoLars": "worse",
    }
    assert report.cases["train.py/Lasso"]["differences"] == {
        "tuned settings": [{"alpha": 0.01}, {"alpha": 0.2}]
    }


EDITED = """
from sklearn.linear_model import Lasso

for alpha in (0.01, 0.3):
    Lasso(alpha).fit(X[:400].round(4 + NEW), y[:400])
Lasso(%s).fit(X, y)
"""


def test_a_setting_that_the_change_edits_is_no_luck(tmp_path):
    change = {"RELEASE.md": "new", "train.py": script(EDITED % 0.3)}
    report = compare(team(tmp_path, {"train.py": script(EDITED % 0.01)}, change), status=1)
    assert report.reasons == {"train.py/Lasso-3": "worse"}


LARGE = """
import os
from sklearn.linear_model import Ridge

rows = rng.normal(size=(210_000, 10))
Ridge(1 + 999 * NEW).fit(rows, rows.sum(axis=1) + rng.normal(size=len(rows)))
Path(os.environ["MARKS"], str(os.getpid())).touch()
"""


def test_a_large_command_that_passes_runs_once_on_each_side(tmp_path):
    marks = new_marks()
    report = compare(team(tmp_path, {"train.py": script(LARGE)}), status=0, MARKS=str(marks))
    command = report.commands["python train.py"]
    assert (command["moved"], command["repeatable"], len([*marks.iterdir()])) == (1, None, 2)
