import os

import pytest

from boostdrift.data.generators import categorical
from boostdrift.running.fits import Fit
from boostdrift.running.runner import Runner
from boostdrift.settings.cases import Recipe
from boostdrift.settings.options import RunOptions
from boostdrift.study.pipeline.installed import InstalledLibraries
from boostdrift.study.pipeline.libraries import this_python
from tests.projects import CHECKOUT
from tests.tables import job_for


@pytest.fixture
def call_in(tmp_path, monkeypatch):
    monkeypatch.chdir(CHECKOUT / "tests")
    table, path = categorical(0), tmp_path / "table.npz"
    table.save(path)

    def call_in(mood):
        job = job_for(table, Recipe(model="estimators:Moody", params={"mood": mood}))
        return InstalledLibraries(this_python(), {}).call(job, path)

    return call_in


def test_a_fit_that_crashes_is_tried_again_alone_and_remembered(call_in, tmp_path, monkeypatch):
    monkeypatch.setenv("FIRST_TRY", str(tmp_path / "tried"))
    monkeypatch.setenv("HOST", str(os.getpid()))
    greedy, calm = call_in("greedy"), call_in("calm")
    with Runner(RunOptions(workers=2), cache=True) as runner:
        assert list(map(type, runner.run("Fitting", [greedy, calm]))) == [Fit, Fit]
        assert "SIGSEGV" in runner.crash_of(greedy)
        assert runner.crash_of(calm) is None
        # The cache would hide the crash from the next run.
        assert runner.recall([greedy.key, calm.key]).keys() == {calm.key}


@pytest.mark.slow
def test_a_crash_is_seen_although_a_forked_process_lives_on(call_in):
    with Runner(RunOptions(workers=1), timeout=120) as runner:
        (outcome,) = runner.run("Fitting", [call_in("forks")])
    assert outcome.kind == "crash"
