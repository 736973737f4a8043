"""Declared cases whose further splits do not go as their first fit did."""

import pytest

from tests.branches import branch, compare, params_with
from tests.processes import new_marks

pytestmark = pytest.mark.slow
ESTIMATORS = """
import os
from pathlib import Path
from estimators import Moody

class Unlucky(Moody):
    def fit(self, X, y):
        if self.random_state % 3 == 1:
            Path(os.environ["FAILED"]).touch()
            raise ValueError("this split cannot be fitted")
        return super().fit(X, y)

class Large(Moody):
    def fit(self, X, y):
        self.is_large_ = len(X) > 850
        return self

    def predict(self, X):
        return X["num1"].to_numpy() + self.blur * self.is_large_
"""
TABLE = "num1,y\n" + "".join(f"{n % 37 / 7},{n % 37 / 7 + n % 5 / 9}\n" for n in range(1000))


def changed(tmp_path, model, blur, **more):
    cases = ({"own": {"model": model, "params": {"blur": x}}} for x in (0, blur))
    old, new = (params_with(x) | more for x in cases)
    return branch(tmp_path / "project", old, new, {"more.py": ESTIMATORS, "t.csv": TABLE})


def test_a_split_that_neither_side_can_fit_does_not_fail_a_harmless_change(tmp_path):
    folder, mark = changed(tmp_path, "more:Unlucky", 0.001), new_marks() / "failed"
    found = compare(folder, "--only=main/*", FAILED=str(mark))
    assert mark.exists()
    assert (found.verdicts, found.cases["own"]["replicates"]) == ({"own": "equivalent"}, 5)


def test_a_loss_that_needs_more_rows_than_a_refit_has_does_not_pass(tmp_path):
    read = {"table": {"file": "t.csv", "target": "y", "split": {"test": 0.1}}}
    folder = changed(tmp_path, "more:Large", 5.0, generate={}, read=read)
    assert compare(folder, "--only=main/*", status=1).reasons("own") == ["not-reproduced"]
