"""Which files a command touches, and what the models in them predict."""

import numpy as np
import pytest

from boostdrift.commands.recording.recorder import is_model_file, saved_model_job
from tests.recorder.commands import TABLE, Project

SCRIPT = """
import bz2, gzip, os, pathlib, pickle, shutil
import catboost as cb, joblib, lightgbm as lgb, xgboost as xgb
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline

class Towns(TransformerMixin, BaseEstimator):
    def fit(self, X, y=None):
        return self

    def transform(self, X):
        return X.assign(town=(X.town == "x") * 1.0)

mixed = X.assign(town=rng.choice(["x", "y"], 300))
os.mkdir("out")
pipeline = make_pipeline(Towns(), Ridge()).fit(mixed, y)
joblib.dump(pipeline, "out/pipeline.z", compress=3)
imputer = SimpleImputer()
ridge = Ridge().fit(imputer.fit_transform(X[["a", "b"]].mask(X.a > 1)), y)
with gzip.open("out/pair.gz", "wb") as file:
    pickle.dump((imputer, {"model": ridge, "unfitted": Ridge(), "scores": [1, 2]}), file)
pathlib.Path("out/temporary").write_bytes(bz2.compress(pickle.dumps(ridge)))
os.replace("out/temporary", "out/renamed.dat")
booster = xgb.train({"objective": "binary:logistic"}, xgb.DMatrix(X, binary), 3)
for suffix in ("json", "ubj", "bin"):
    booster.save_model(f"out/xgboost.{suffix}")
light = lgb.LGBMClassifier(n_estimators=3, verbose=-1)
light.fit(mixed.astype({"town": "category"}), three).booster_.save_model("out/lightgbm.txt")
cat = cb.CatBoostClassifier(3, verbose=0, allow_writing_files=False, cat_features=["town"])
cat.fit(mixed, binary).save_model("out/catboost.model")
X.to_pickle("out/table.pkl")
X.to_csv("out/table.csv"), X.to_json("out/table.json")

joblib.load("out/pipeline.z").predict(mixed[:9])
lgb.Booster(model_file="out/lightgbm.txt").predict(mixed.astype({"town": "category"}))
again = xgb.XGBClassifier()
again.load_model("out/xgboost.json")
again.predict_proba(X)
"""
PLACES = {
    "out/pipeline.z": "", "out/pair.gz": "[1]['model']", "out/renamed.dat": "",
    "out/xgboost.json": "", "out/xgboost.ubj": "", "out/xgboost.bin": "", "out/lightgbm.txt": "",
    "out/catboost.model": "",
}  # fmt: skip


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return Project(tmp_path_factory.mktemp("files")).write("train.py", TABLE, SCRIPT)


@pytest.fixture(scope="module")
def recording(project):
    return project.record()


@pytest.fixture(scope="module")
def loaded(project, recording):
    (project.top / "cut.pkl").write_bytes((project.top / "out/pipeline.z").read_bytes()[:99])
    spoil = """
    import gzip, pickle, numpy
    from sklearn.linear_model import Ridge
    imputer, rest = pickle.load(gzip.open("out/pair.gz"))
    del imputer.missing_values
    pickle.dump(imputer, open("spoilt.pkl", "wb"))
    pickle.dump(Ridge().fit(numpy.eye(9), range(9)), open("stranger.pkl", "wb"))
    """
    assert project.write("spoil.py", spoil).run("spoil.py").returncode == 0
    paths = [*recording.written_models, "cut.pkl", "spoilt.pkl", "stranger.pkl"]
    jobs = [("predict_saved", *saved_model_job(recording, project.top / x, x)) for x in paths]
    libraries = ("sklearn.impute", "sklearn.linear_model", "xgboost", "lightgbm", "catboost")
    return dict(zip(paths, project.replay(jobs, libraries), strict=True))


def test_model_files_are_told_from_other_files(project, recording):
    assert recording.written_models == sorted([*PLACES, "out/table.pkl"])
    assert recording.read_models == ["out/lightgbm.txt", "out/pipeline.z", "out/xgboost.json"]
    assert not is_model_file(project.top / "out") and not is_model_file(project.top / "none.pkl")


@pytest.mark.parametrize("path", PLACES)
def test_a_saved_model_predicts_what_it_did_in_the_command(recording, loaded, path):
    [model] = [model for model in recording.models if path in model.saved_to]
    assert "error" not in loaded[path], loaded[path]["error"]
    assert np.allclose(loaded[path]["predictions"][PLACES[path]], model.predictions, atol=1e-12)
    is_native = "boost" in path or "lightgbm" in path
    assert loaded[path]["format"] == ("native" if is_native else "pickle")


def test_a_transformer_beside_a_model_is_given_its_own_rows(loaded):
    found = loaded["out/pair.gz"]["predictions"]
    assert list(found) == ["[0]", "[1]['model']"]
    filled = np.array(found["[0]"])
    assert filled.shape == (300, 2) and filled[:, 0].max() <= 1 and len(set(filled[:, 0])) < 280


def test_files_that_cannot_be_compared_say_why(loaded):
    assert (loaded["out/table.pkl"]["predictions"], loaded["out/table.pkl"]["unmatched"]) == (
        {},
        [],
    )
    assert loaded["stranger.pkl"]["unmatched"] == [""]
    assert "missing_values" in loaded["spoilt.pkl"]["error"]
    assert "error" in loaded["cut.pkl"]


def test_models_that_are_only_loaded_are_recorded_by_what_they_predict(recording):
    found = {model.loaded_from: model for model in recording.models if model.loaded_from}
    assert sorted(found) == recording.read_models
    model = found["out/pipeline.z"]
    assert (model.id, model.inputs.rows, model.target) == ("train.py/Ridge-loaded", 9, None)
    assert [call.output.tolist() for call in model.calls] == [model.predictions.tolist()]
    assert found["out/xgboost.json"].predictions.shape == (300, 2)


def test_paths_outside_the_copy_are_noted(tmp_path):
    project = Project(tmp_path)
    for name in ("cache", "input"):
        (tmp_path / name).write_text("1")
    (tmp_path / "library").mkdir()
    (tmp_path / "library/plots.py").write_text("open('../fonts').read()")
    for name in ("fonts", "native"):
        (tmp_path / name).write_text("1")
    script = """
    import os, pathlib, plots
    open("../input").read(), open("../cache").read(), open("../cache", "w").close()
    open("../output", "w").close(), open("../output").read(), open("inside", "w").close()
    open(os.devnull, "w").close(), pathlib.Path("../native").exists(), os.path.exists("../none")
    """
    path = f"{tmp_path}/code:{tmp_path}/library"
    recording = project.write("train.py", script).record(variables={"PYTHONPATH": path})
    assert {path: tuple(access) for path, access in recording.outside.items()} == {
        str(tmp_path / "input"): ("read", False),
        str(tmp_path / "native"): ("read", False),
        str(tmp_path / "cache"): ("read", True),
        str(tmp_path / "output"): ("write", True),
    }
