"""Trouble with the machine or the cache is never a verdict."""

import os
from pathlib import Path

import pytest

from boostdrift.cli.checks import LEAST_ADDRESS_SPACE
from tests.branches import FEWEST_PACKAGES, branch, compare, edit, moody, params_with, pins_of
from tests.projects import run

slow = pytest.mark.slow
WORSE = [params_with({"tree": {"params": {"max_depth": depth}}}) for depth in (6, 1)]


def under_limit(folder, limit, *arguments, status=2):
    command = f'ulimit {limit} && exec boostdrift compare "$@"'
    return " ".join(run(folder, "bash", "-c", command, "-", *arguments, status=status).split())


def test_too_little_address_space_is_refused(tmp_path):
    folder = branch(tmp_path / "project", *WORSE)
    assert "only 488 MB of memory here (ulimit -v)" in under_limit(folder, "-v 500000")


@slow
def test_the_least_address_space_that_is_allowed_is_enough(tmp_path):
    folder = branch(tmp_path / "project", *WORSE)
    assert "FAIL" in under_limit(folder, f"-v {LEAST_ADDRESS_SPACE // 1024}", status=1)


@slow
def test_a_damaged_environment_and_damaged_fits_are_made_again(tmp_path):
    folder, cache = branch(tmp_path / "project", *WORSE), tmp_path / "cache"
    first = compare(folder, status=1, BOOSTDRIFT_CACHE=str(cache))
    # The file is a link into uv's cache, so it is removed and not edited.
    next(cache.glob("*/environments/*/venv/lib/*/site-packages/sklearn/tree/__init__.py")).unlink()
    fits = sorted(cache.glob("*/fits/*/*"))
    assert len(fits) > 10
    for number, path in enumerate(fits):
        whole = path.read_bytes()
        middle = len(whole) // 2
        flipped = whole[:middle] + bytes(x ^ 255 for x in whole[middle:][:8]) + whole[middle + 8 :]
        path.write_bytes([b"", whole[:middle], flipped][number % 3])
    again = compare(folder, status=1, BOOSTDRIFT_CACHE=str(cache))
    assert "again, because its files have changed" in again.text
    assert again.verdicts == {"tree": "worse"}
    assert again.cases["tree"]["interval"] == first.cases["tree"]["interval"]


@slow
@pytest.mark.skipif(not Path("/dev/full").exists(), reason="It needs a device that is always full.")
def test_a_full_disk_while_a_model_is_saved_gives_no_verdict_and_is_not_cached(tmp_path):
    folder, report = branch(tmp_path / "project", params_with({"own": moody()})), tmp_path / "r.md"
    saving = """
    def __getstate__(self):
        Path(os.environ["SPILL"]).write_text("weights")
        return super().__getstate__()

    def predict(self, X):
        guess"""
    edit(folder / "estimators.py", "\n    def predict(self, X):\n        guess", saving)
    report.write_text("PASS")
    text = run(folder, "boostdrift", "compare", f"--md={report}", status=2, SPILL="/dev/full")
    assert "No space left on device" in text
    assert not report.exists()
    saved = compare(folder, SPILL=os.devnull).document["saved_models"]
    assert {x["verdict"] for x in saved} == {"identical"}


@pytest.mark.upgrades
@pytest.mark.quick
def test_a_temporary_folder_that_takes_no_model_gives_no_verdict_and_is_not_cached(tmp_path):
    settings = {"n_estimators": 10, "num_leaves": 900, "min_child_samples": 1, "min_data_in_bin": 1}
    pins = {"requirements.txt": f"{pins_of(*FEWEST_PACKAGES)}lightgbm==4.6.0\n"}
    folder = branch(tmp_path / "p", params_with({"lightgbm": {"params": settings}}), files=pins)
    edit(folder / "requirements.txt", "4.6.0", "4.7.0")
    report = tmp_path / "report.json"
    run(folder, "boostdrift", "compare", "--only=main/*", f"--json={report}")
    # The table fits under this limit on a file's size, and the model's file does not.
    assert "File too large" in under_limit(folder, "-f 300", f"--json={report}")
    assert not report.exists()
    assert [x["verdict"] for x in compare(folder).document["saved_models"]] == ["identical"] * 4
