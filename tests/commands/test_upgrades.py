"""Real upgrades of the packages behind a team's command."""

import shutil

import pytest

from tests.checkouts import git, put, repository, save
from tests.commands.teams import check, compare, script, team
from tests.projects import CHECKOUT, run

pytestmark = pytest.mark.upgrades

EXAMPLE = CHECKOUT / "examples/flight-delays"
PINS = (EXAMPLE / "requirements.txt").read_text()
TRAIN = ("--", "python", "train.py")


@pytest.fixture
def example(tmp_path):
    """The example, in a folder of a larger repository, as it is in this one."""
    top = repository(tmp_path / "top", {"README.md": ""})
    shutil.copytree(EXAMPLE, top / "flights")
    save(top, {})
    return top / "flights"


def train_once(folder):
    """Runs the script under the folder's own pins, as its team would."""
    uv = ("uv", "run", "--no-project", "--with-requirements", "requirements.txt")
    run(folder, *uv, "python", "train.py")


@pytest.mark.quick
def test_pandas_3_loses_the_text_columns_of_the_example(example):
    report = check(example, "try", "pandas==3.0.0", *TRAIN, status=1)
    assert report.reasons == {"train.py/LGBMClassifier": "worse", "saved/model.joblib": "retrain"}
    lost = "4 of 9 columns no longer reach the model: carrier, origin, destination, weather."
    assert lost in report.text


@pytest.mark.quick
def test_history_names_the_last_release_before_pandas_3(example):
    report = check(example, "history", "pandas", "2.3.1", "3.0.0", *TRAIN, status=0)
    assert report.json["newest_passing"] == "2.3.3"


@pytest.mark.quick
def test_a_bump_of_tzdata_passes_as_identical(example):
    report = check(example, "try", "tzdata==2025.2", *TRAIN, status=0)
    assert [case["verdict"] for case in report.json["cases"]] == ["identical"]
    assert report.saved["model.joblib", "forward"] == ("written", "identical")


def test_the_mended_example_passes(example):
    (mend,) = (
        x for x in (EXAMPLE / "README.md").read_text().splitlines() if x.startswith("text =")
    )
    lines = (example / "train.py").read_text().splitlines()
    put(example, {"train.py": "\n".join(mend if x.startswith("text =") else x for x in lines)})
    check(example, "try", "pandas==3.0.0", *TRAIN, status=0)


ENCODED = """
from sklearn.compose import make_column_transformer
from sklearn.linear_model import Ridge
from sklearn.preprocessing import OneHotEncoder

X["town"] = np.where(X.pop("a") > 0, "north", "south")
text = [name for name in X if X[name].dtype == object]
encoder = make_column_transformer((OneHotEncoder(), text), ("passthrough", ["b", "c", "d"]))
Ridge().fit(encoder.fit_transform(X)[:500], y[:500])
"""


def test_a_column_that_is_lost_before_an_array_is_made_is_named(tmp_path):
    folder = team(tmp_path, {"train.py": script(ENCODED), "requirements.txt": PINS}, {})
    report = check(folder, "try", "pandas==3.0.0", *TRAIN, status=1)
    assert "1 of 4 columns no longer reaches the model: town." in report.text


EXPLORED = """
from sklearn.linear_model import Ridge

X["town"], X["id"] = np.where(X.a > 0, "north", "south"), [f"c{n}" for n in X.index]
X["day"] = pd.to_datetime(["2020-01-01"] * len(X))
X.info()
print(X.dtypes, X.columns, X.head(), X.town.value_counts(), X.day.head(), sep="\\n")
for name in ("town", "id"):
    print(name, X[name].unique())
Ridge().fit(X[["a", "b"]], y)
"""


@pytest.mark.quick
def test_printing_a_table_s_types_does_not_block_pandas_3(tmp_path):
    folder = team(tmp_path, {"train.py": script(EXPLORED), "requirements.txt": PINS}, {})
    report = check(folder, "try", "pandas==3.0.0", *TRAIN, status=0)
    assert report.commands["python train.py"]["output"] == []


CHAINED = """
import warnings
from sklearn.linear_model import Ridge

warnings.simplefilter("ignore")
X["d"].clip(upper=2, inplace=True)
limits = pd.DataFrame({"limit": Ridge().fit(X, y).predict(X)})
AFTERWARDS
limits.to_csv("limits.csv")
"""


@pytest.mark.quick
@pytest.mark.parametrize(
    ("afterwards", "status"),
    [("limits.limit.clip(upper=3, inplace=True)", 1), ("limits = limits.clip(upper=3)", 0)],
)
def test_a_harmless_move_does_not_hide_an_assignment_that_pandas_3_ignores(
    tmp_path, afterwards, status
):
    lines = script(CHAINED.replace("AFTERWARDS", afterwards)).splitlines()
    folder = team(tmp_path, {"train.py": "\n".join(lines), "requirements.txt": PINS}, {})
    report = check(folder, "try", "pandas==3.0.0", *TRAIN, status=status)
    assert report.cases["train.py/Ridge"]["verdict"] == "equivalent"
    line = lines.index(afterwards) + 1
    assert f"the chained assignment at train.py:{line - 2}" in report.text
    assert (f", train.py:{line}." in report.text) == bool(status)
    assert ("the new side differs in limits.csv" in report.text) == bool(status)
    assert ("as --verbose shows: limits.csv" in report.text) != bool(status)


IMPUTED = """
import joblib
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline

joblib.dump(make_pipeline(SimpleImputer(), Ridge()).fit(X.mask(X > 2), y), "model.joblib")
"""


@pytest.mark.quick
def test_a_committed_imputer_breaks_under_scikit_learn_1_8(tmp_path):
    folder = team(tmp_path, {"train.py": script(IMPUTED), "requirements.txt": PINS}, {})
    train_once(folder)
    save(folder, {})
    git(folder, "branch", "-f", "main")
    put(folder, {"requirements.txt": PINS.replace("learn==1.7.2", "learn==1.8.0")})
    report = compare(folder, status=1)
    assert report.reasons == {"saved/model.joblib": "saved-broken"}
    assert "_fill_dtype" in report.text


RANKED = """
import xgboost as xgb

grades, queries = np.digitize(y, [-1, 1, 2]), np.arange(600) // 10
xgb.train({"objective": "rank:pairwise", "max_depth": 2}, xgb.DMatrix(X, grades, qid=queries), 10)
"""


@pytest.mark.quick
def test_a_ranking_that_moves_is_judged_by_a_ranking_metric(tmp_path):
    pins = "numpy==1.26.4\npandas==2.2.3\nscipy==1.13.1\nxgboost==1.7.6\n"
    settings = "compare: {max_replicates: 5, block_on_review: false, fail_on: [broken]}"
    files = {"train.py": script(RANKED), "requirements.txt": pins, "boostdrift.yaml": settings}
    files[".python-version"] = "3.11"
    report = check(team(tmp_path, files, {}), "try", "xgboost==2.0.0", *TRAIN, status=0)
    case = report.cases["train.py/Booster"]
    assert case["metric"].startswith("ndcg") and case["replicates"] == 5
    assert case["responsible"] == ["xgboost"]


OLD_PYTHON = """
import pickle
from sklearn.linear_model import Lasso

Path("model.pkl").write_bytes(pickle.dumps(Lasso(5 if NEW else 0.01).fit(X, y)))
"""


@pytest.mark.parametrize("python", ["3.8", "3.9"])
def test_a_team_on_an_old_python_gets_the_whole_check(tmp_path, python):
    pins = "numpy==1.24.4\npandas==1.5.3\nscikit-learn==1.1.3\nscipy==1.10.1\n"
    files = {"train.py": script(OLD_PYTHON), "requirements.txt": pins, ".python-version": python}
    report = compare(team(tmp_path, files), status=1)
    assert report.json["python"][0].startswith(python)
    assert report.cases["train.py/Lasso"]["cause"]["restored_by"] == {"alpha": 0.01}
    assert report.saved["model.pkl", "forward"] == ("written", "identical")


UNTOUCHED = """
from sklearn.linear_model import Ridge

before = X.copy(), y.copy()
Ridge().fit(X, y).predict(X)
assert X.equals(before[0]) and y.equals(before[1])
"""


@pytest.mark.quick
def test_recording_leaves_a_frame_as_it_was_under_pandas_2_2_with_numpy_2(tmp_path):
    pins = PINS.replace("pandas==2.3.3", "pandas==2.2.3")
    files = {"train.py": script(UNTOUCHED), "requirements.txt": pins}
    compare(team(tmp_path, files, {"README.md": "More"}), status=0)
