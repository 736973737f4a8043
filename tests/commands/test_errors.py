"""The line that a report quotes of a command that failed."""

import pytest

from boostdrift.commands.errors import error_class, last_error, last_lines
from boostdrift.commands.process.running import Finished
from tests.commands.teams import compare, team
from tests.projects import CHECKOUT

DVC = """\
ERROR: unexpected error - cannot import name '_DIR_MARK' from 'pathspec.patterns'

Having any troubles? Hit us up at https://dvc.org/support, we are always happy to help!
"""
STAGE = "error: no such table\nERROR: failed to reproduce 'train': failed to run: x, exited with 1"
LOGGED = 'Traceback (most recent call last):\n  File "{top}/train.py", line 4\nKeyError: 1\nBye'


def failed(stderr, stdout=""):
    return Finished(1, None, False, stdout, stderr, 1.0)


@pytest.mark.parametrize(
    ("stderr", "stdout", "message", "place"),
    [
        (DVC, "", "ERROR: unexpected error - cannot import name '_DIR_MARK'", None),
        (STAGE, "", "error: no such table", None),
        ("ERROR: failed to reproduce 'a': missing data 'b'", "", "ERROR: failed to repro", None),
        (
            "usage: train.py\ntrain.py: error: no --rows\nSee --help",
            "",
            "train.py: error: no",
            None,
        ),
        ("A warning", LOGGED, "KeyError: 1", "train.py:4"),
    ],
)
def test_advice_after_an_error_is_passed_over(tmp_path, stderr, stdout, message, place):
    found = last_error(failed(stderr, stdout.format(top=tmp_path)), tmp_path)
    assert found[0].startswith(message) and found[1] == place


def test_the_class_of_an_error_holds_nothing_of_its_message():
    assert error_class("mlflow.exceptions.MlflowException: row 17") == "MlflowException"
    assert error_class("row 17 has an Error") is error_class(None) is None


def test_the_end_of_the_output_is_short_and_ends_with_the_errors():
    lines = last_lines(failed("\x1b[31mNo data\x1b[0m\n", ("a" * 1000 + "\n") * 100))
    assert lines[-1] == "No data" and len("".join(lines)) < 3000


HYDRA = """\
import hydra, pathlib

@hydra.main(config_path=".", config_name="config", version_base=None)
def main(config):
    if pathlib.Path("RELEASE.md").read_text() == "new":
        hydra.utils.instantiate(config.share)

main()
"""


@pytest.mark.slow
def test_under_hydra_the_exception_and_the_teams_line_are_given(tmp_path):
    lines = (CHECKOUT / "requirements.txt").read_text().splitlines()
    pins = [line for line in lines if line.startswith(("hydra-core=", "omegaconf=", "numpy="))]
    config = "share: {_target_: fractions.Fraction, numerator: 1, denominator: 0}"
    files = {"requirements.txt": "\n".join(pins), "train.py": HYDRA, "config.yaml": config}
    command = compare(team(tmp_path, files), status=1).commands["python train.py"]
    assert "ZeroDivisionError" in command["error"] and command["error_at"] == "train.py:6"
