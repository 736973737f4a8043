"""What a command saves or predicts, beyond the models whose fits are recorded."""

import pytest

from tests.commands.teams import compare, script, team

pytestmark = pytest.mark.slow

BUNDLE = """
import copy, datetime, pickle, sklearn, time, uuid
from sklearn.linear_model import LogisticRegression

model = LogisticRegression().fit(X, label)
bundle = {
    "model": model, "threshold": 0.25, "features": list(X), "version": sklearn.__version__,
    "made": datetime.datetime.now(), "stamp": time.time(), "run": str(uuid.uuid4()),
    "table": X.astype("float64") * (1 + 1e-12 * NEW), "folder": Path.cwd(),
}
%s
with open("model.pkl", "wb") as file:
    pickle.dump(bundle, file)
"""
UNREADABLE = """
class Shy(str):
    def __str__(self):
        raise ValueError
bundle["label"] = Shy(NEW)
"""


def changed(tmp_path, step, status):
    report = compare(team(tmp_path, {"train.py": script(BUNDLE % step)}), status=status)
    assert [case["verdict"] for case in report.cases.values()] == ["identical"]
    return report


def test_values_that_differ_in_every_run_or_by_rounding_do_not_count(tmp_path):
    assert changed(tmp_path, "", status=0).reasons == {}


def test_a_changed_value_beside_the_same_model_goes_to_review_and_is_not_published(tmp_path):
    report = changed(tmp_path, "bundle['threshold'] += 0.125 * NEW", status=1)
    assert report.reasons == {"python train.py": "output"}
    assert "['threshold'] = 0.375" in report.text and "['made']" not in report.text
    assert "model.pkl" in report.markdown and "0.375" not in report.markdown


@pytest.mark.parametrize(
    "step",
    ["model.intercept_ += NEW", "copy.deepcopy(model).predict_proba(X + NEW)", UNREADABLE],
    ids=["changed after its fit", "a copy predicts other rows", "values that cannot be read"],
)
def test_what_no_recorded_fit_shows_goes_to_review(tmp_path, step):
    assert changed(tmp_path, step, status=1).reasons == {"python train.py": "output"}
