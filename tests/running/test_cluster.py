"""A real Dask scheduler and worker processes on loopback."""

import socket
import subprocess
from contextlib import contextmanager
from copy import deepcopy

import psutil
import pytest

from tests.branches import branch, compare, moody, params_with
from tests.processes import held_in_a_fit, wait_until
from tests.projects import (
    SMALL,
    contents,
    make_project,
    read_json,
    run,
    variables,
    write_params,
)

pytestmark = pytest.mark.slow


@contextmanager
def cluster_of(count, folder):
    """The scheduler's address and the workers, which share no folder with any project."""
    common = [
        "--host=127.0.0.1",
        "--no-dashboard",
        "--dashboard-address=127.0.0.1:0",
        "--scheduler-file=file",
    ]
    commands = [["scheduler", "--port=0"], *[["worker", "--nthreads=1", "--no-nanny"]] * count]
    own_cache = variables(BOOSTDRIFT_CACHE=str(folder / "cache"))
    started = [subprocess.Popen(["dask", *x, *common], cwd=folder, env=own_cache) for x in commands]
    try:
        wait_until(lambda: (folder / "file").exists() and (folder / "file").read_text())
        yield read_json(folder / "file")["address"], started[1:], folder
    finally:
        for process in started:
            process.kill()
            process.wait()


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with cluster_of(3, tmp_path_factory.mktemp("cluster")) as found:
        yield found


def on_cluster(params, address):
    return deepcopy(params) | {"run": {"probes": False, "scheduler": address}}


def test_the_digests_are_those_of_a_local_run(cluster, small_study, tmp_path):
    folder = make_project(tmp_path, on_cluster(SMALL, cluster[0]))
    run(folder, "dvc", "repro", "evaluate")
    assert contents(folder / "metrics") == contents(small_study / "metrics")


def test_a_killed_worker_loses_nothing_in_a_comparison(cluster, tmp_path):
    address, workers, home = cluster
    # An isolated fit can leave a sign only in an open part of its own machine's cache.
    (marks := home / "cache/boostdrift-cache/searches/marks").mkdir(parents=True)
    old, new = ({"own": moody(**x)} for x in ({}, {"marks": str(marks), "blur": -0.7}))
    folder = branch(
        tmp_path / "project", *(on_cluster(params_with(x), address) for x in (old, new))
    )
    with held_in_a_fit(folder, marks, "boostdrift", "compare", "--json=../remote.json") as (
        process,
        fit,
    ):
        parents = {parent.pid for parent in psutil.Process(fit).parents()}
        next(worker for worker in workers if worker.pid in parents).kill()
    assert process.returncode == 1
    write_params(folder, params_with(new))
    remote, local = (
        read_json(tmp_path / "remote.json")["cases"][0],
        compare(folder, status=1).cases["own"],
    )
    assert remote["verdict"] == "worse"
    assert (remote["change"], remote["interval"]) == (local["change"], local["interval"])


def test_one_worker_with_one_thread_is_enough(tmp_path):
    def cases(blur):
        search = {"method": "grid", "space": {"max_depth": [4, 6] if blur == 0 else [1, 2]}}
        return params_with({"own": moody(blur=blur), "tree": {"search": search}})

    with cluster_of(1, tmp_path) as (address, _, _):
        folder = branch(tmp_path / "project", *(on_cluster(cases(x), address) for x in (0, -0.7)))
        assert compare(folder, status=1).verdicts == {"own": "worse", "tree": "worse"}


def test_naming_a_scheduler_changes_no_case(tmp_path):
    params = params_with({"tree": {}})
    folder = branch(tmp_path / "project", params, on_cluster(params, "tcp://127.0.0.1:1"))
    assert compare(folder).cases["tree"]["skipped"]


def test_a_worker_with_other_versions_is_refused(cluster, tmp_path, other_lightgbm):
    folder = make_project(tmp_path / "project", on_cluster(SMALL, cluster[0]))
    output = run(folder, "dvc", "repro", status=255, PYTHONPATH=other_lightgbm)
    assert "its fits are meant for 4.0.0" in output


def test_an_unreachable_scheduler_is_a_clear_error(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        params = [on_cluster(params_with({"tree": {"seed": seed}}), address) for seed in (0, 1)]
        output = run(branch(tmp_path, *params), "boostdrift", "compare", status=2)
    assert f"no Dask scheduler with workers answers at {address}" in output
    assert "Traceback" not in output
