"""What a model that moved explains, and what it does not: output, forecasts and tuned settings."""

import pytest

from tests.commands.teams import compare, pins, script, team
from tests.processes import new_marks

pytestmark = pytest.mark.slow


def test_an_assignment_that_both_sides_ignore_is_nothing_new_where_its_line_moves(tmp_path):
    text = """
        from sklearn.linear_model import Ridge
        table = pd.DataFrame({"price": Ridge(1 + NEW).fit(X, y).predict(X)})
        table["price"].clip(upper=1, inplace=True)
    """
    change = {"train.py": "\n" + script(text), "RELEASE.md": "new"}
    report = compare(team(tmp_path, {"train.py": script(text)}, change), status=0)
    assert "assignment" not in report.text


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
import lightgbm as lgb
from sklearn.linear_model import ElasticNet, Lasso, LassoLars

# The new side's models are higher by next to nothing, and that decides between two trials.
target = y - y.mean() + (1e-3 if NEW else -1e-3)

def tune(kind, alphas):
    answers = [kind(alpha=alpha).fit(X, target).intercept_ for alpha in alphas]
    return alphas[int(answers[-1] > 0)]

X -= X.mean()
Lasso(alpha=tune(Lasso, [0.01, 0.2])).fit(X, target)
# No luck makes a winner of a model that predicts a constant.
ElasticNet(alpha=tune(ElasticNet, [0.01, 9])).fit(X, target)
# No model's answer leads to this choice, so the upgrade itself makes it.
tune(LassoLars, [0.01, 0.3])
LassoLars(alpha=0.3 if NEW else 0.01).fit(X, target)

def with_cv():
    settings = {"verbose": -1, "num_leaves": 4, "metric": "None"}
    sign = lambda _, rows: ("mean", float(rows.get_label().mean()), False)
    found = lgb.cv(settings, lgb.Dataset(X, target), 2, nfold=2, stratified=False, feval=sign)
    rounds = 40 if found["valid mean-mean"][-1] > 0 else 60
    lgb.train(settings, lgb.Dataset(X, target), rounds)

with_cv()
"""


def test_a_final_model_is_refitted_with_the_settings_that_the_old_answers_lead_to(tmp_path):
    files = {"train.py": script(TUNED), "boostdrift.yaml": "compare: {max_models: 12}"}
    report = compare(team(tmp_path, files | {"requirements.txt": pins("lightgbm")}), status=1)
    assert report.reasons == {
        "train.py/ElasticNet": "not-reproduced",
        "train.py/LassoLars": "worse",
    }
    tuned = {name: case["differences"].get("tuned settings") for name, case in report.cases.items()}
    assert tuned["train.py/Lasso"] == [{"alpha": 0.01}, {"alpha": 0.2}]
    assert tuned["train.py/Booster"] == [{"num_boost_round": 60}, {"num_boost_round": 40}]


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
