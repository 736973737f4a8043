"""`boostdrift tune` keeps finished searches, but not past a change to the code that they ran."""

import pytest

from tests.branches import edit, moody, params_with, repository
from tests.projects import read_json, run

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("method", ["grid", "optuna"])
def test_trials_are_run_again_once_the_teams_code_has_changed(tmp_path, method):
    search = {"method": method, "trials": 6, "space": {"blur": [0, 1]}}
    (marks := tmp_path / "marks").mkdir()
    case = moody(marks=str(marks)) | {"when": "tune", "search": search}
    folder = repository(tmp_path / "project", params_with({"own": case}))

    def tune():
        before = set(marks.iterdir())
        run(folder, "boostdrift", "tune")
        has_fitted = set(marks.iterdir()) != before
        return read_json(folder / "tuned/main/own.json")["params"]["blur"], has_fitted

    assert tune() == (0, True)
    assert tune() == (0, False)
    edit(folder / "estimators.py", "SHRINK = 1.0", "SHRINK = 0.5")
    assert tune() == (1, True)
