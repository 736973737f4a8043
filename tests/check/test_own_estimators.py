"""`boostdrift compare` on a team's own code."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.branches import branch, compare, edit, moody, params_with
from tests.locks import write_wheel
from tests.processes import new_marks
from tests.projects import CHECKOUT, commit, run, write_params

slow = pytest.mark.slow
OWN = params_with({"own": moody()})
FILES = {"settings.json": '{"scale": 1.0}', "lib/helper.py": "SCALE = 1.0\n"}


def scaled(source):
    return {"model": "estimators:Scaled", "params": {"source": source}}


def degrade(source):
    edit(source, "SHRINK = 1.0", "SHRINK = 0.3")


@pytest.fixture(scope="module")
def rearranged(tmp_path_factory):
    cases = {"file": scaled("file"), "path": scaled("path"), "tree": {}}
    cases |= {"first": scaled("earlier fits"), "second": scaled("earlier fits") | {"seed": 1}}
    # With one worker and one copy, each case follows another in the same place.
    params = params_with(cases) | {"run": {"probes": False, "workers": 1}}
    folder = branch(tmp_path_factory.mktemp("rearranged") / "project", params, files=FILES)
    run(folder, "git", "mv", "settings.json", "config.json")
    edit(folder / "estimators.py", "settings.json", "config.json")
    for name in ("config.json", "lib/helper.py"):
        edit(folder / name, "1.0", "0.3")
    found = compare(folder, "--only=main/*", status=1)
    assert not (folder / "trace").exists()
    return found


@pytest.mark.parametrize("name", ["file", "path"])
def test_each_side_reads_its_own_files_and_modules(rearranged, name):
    case = rearranged.cases[name]
    assert (case["verdict"], case["responsible"]) == ("worse", ["the code"])


def test_no_state_passes_from_one_case_to_the_next(rearranged):
    for name in ("first", "second"):
        case = rearranged.cases[name]
        assert (case["verdict"], case["skipped"]) == ("identical", False)


def test_a_built_in_case_is_out_of_the_reach_of_the_teams_code(rearranged):
    assert rearranged.cases["tree"]["skipped"]


def test_a_change_to_the_readme_alone_passes(tmp_path):
    params = params_with({"own": moody(), "tree": {}})
    folder = branch(tmp_path / "project", params, files={"README.md": "Churn"})
    edit(folder / "README.md", "Churn", "Churn models")
    commit(folder)
    found = compare(folder)
    assert found.headline.startswith("PASS")
    assert found.verdicts == {"own": "identical", "tree": "identical"}


@slow
def test_two_checks_can_run_at_once(tmp_path):
    folder = branch(tmp_path / "project", OWN)
    degrade(folder / "estimators.py")
    with ThreadPoolExecutor() as pool:
        checks = [pool.submit(compare, folder, *revision, status=1) for revision in ([], ["main"])]
    assert [check.result().verdicts for check in checks] == [{"own": "worse"}] * 2


@slow
def test_fail_on_lets_a_loss_through_only_if_the_old_side_did(tmp_path):
    folder = branch(tmp_path / "project", OWN, params_with({"own": moody()}, fail_on=["broken"]))
    commit(folder)
    degrade(folder / "estimators.py")
    assert "drops worse" in compare(folder, "--only=main/*", status=1).headline
    assert compare(folder, "HEAD", status=1).failing == {"saved/custom/main/own/pickle"}


@slow
def test_a_model_that_only_the_old_side_can_save_fails_the_gate(tmp_path):
    folder = branch(tmp_path / "project", OWN)
    edit(folder / "estimators.py", "UNSAVABLE = False", "UNSAVABLE = True")
    assert compare(folder, "--only=saved/*", status=1).failing == {"saved/custom/main/own/saving"}


@slow
def test_a_crash_in_loading_a_model_is_not_hidden_by_a_second_try(tmp_path):
    folder = branch(tmp_path / "project", OWN)
    with (folder / "estimators.py").open("a") as source:
        source.write(
            "def load(self, state):\n"
            "    _is_first_try() and os.abort()\n"
            "    vars(self).update(state)\n"
            "Moody.__setstate__ = load\n"
        )
    found = compare(folder, "--only=saved/*", status=1, FIRST_TRY=str(new_marks() / "tried"))
    assert found.reasons("saved/custom/main/own/pickle") == ["retrain"]
    assert [x["verdict"] for x in found.document["saved_models"]] == ["broken", "identical"]


@slow
def test_a_wheel_that_is_replaced_under_the_same_name_is_judged(tmp_path):
    params = params_with({"own": {"model": "team:Moody", "requirements": ["team"]}})
    folder = branch(tmp_path / "project", params)
    source, pins = (CHECKOUT / "tests/estimators.py").read_text(), folder / "requirements.txt"
    wheel = write_wheel(folder, "team", "1", code=source)
    pins.write_text(f"{pins.read_text()}./{wheel.name}\n")
    commit(folder)
    write_wheel(folder, "team", "1", code=source.replace("SHRINK = 1.0", "SHRINK = 0.3"))
    case = compare(folder, "HEAD", status=1).cases["own"]
    assert (case["verdict"], case["responsible"]) == ("worse", ["team"])


@slow
def test_a_module_that_git_ignores_serves_both_sides(tmp_path):
    folder = branch(tmp_path / "project", OWN, files={".gitignore": "_version.py\n"})
    (folder / "_version.py").touch()
    edit(folder / "estimators.py", "import os", "import os, _version")
    commit(folder)
    degrade(folder / "estimators.py")
    assert compare(folder, "HEAD", "--only=main/*", status=1).verdicts == {"own": "worse"}


@slow
def test_no_cached_fit_outlives_a_file_that_the_estimator_reads(tmp_path):
    folder, outside = branch(tmp_path / "project", OWN), tmp_path / "shrink"
    edit(folder / "estimators.py", "SHRINK = 1.0", f"SHRINK = float(open('{outside}').read())")
    commit(folder)
    marks = new_marks()
    write_params(folder, params_with({"own": moody(blur=-0.5, marks=str(marks))}))

    def fits_to_find(verdict, shrink, status):
        outside.write_text(shrink)
        before = len(list(marks.iterdir()))
        assert compare(folder, "HEAD", "--only=main/*", status=status).verdicts == {"own": verdict}
        return len(list(marks.iterdir())) - before

    # Half of predictions that are twice too large is a gain.
    assert fits_to_find("better", "2.0", 0) > 5
    assert fits_to_find("worse", "1.0", 1) > 5
    assert fits_to_find("worse", "1.0", 1) < 5


@slow
def test_an_estimators_own_randomness_is_not_laid_on_the_change(tmp_path):
    params = params_with({mood: moody(mood=mood) for mood in ("shuffles", "fickle")})
    folder = branch(tmp_path / "project", params)
    edit(folder / "estimators.py", "import os", "import os  # Only a comment.")
    found = compare(folder)
    assert found.verdicts == {"shuffles": "identical", "fickle": "equivalent"}
    assert (found.cases["fickle"]["repeatable"], found.cases["fickle"]["responsible"]) == (
        False,
        [],
    )


@slow
def test_a_loss_at_one_site_is_seen_whichever_site_the_declared_split_tests(tmp_path):
    def params(mood):
        tables = {
            f"t{seed}": {
                "file": "t.csv",
                "target": "y",
                "split": {"method": "grouped", "column": "group", "seed": seed},
            }
            for seed in range(3)
        }
        cases = {name: moody(mood=mood) | {"data": name} for name in tables}
        return params_with(cases) | {"read": tables}

    folder = branch(tmp_path / "project", params("calm"), params("partial"))
    rows = (f"{n % 5},{n % 5},{n % 17},{n % 17 + n % 3}\n" for n in range(300))
    (folder / "t.csv").write_text("group,site,num1,y\n" + "".join(rows))
    found = compare(folder, "--only=main/*", status=1)
    assert any(case["old"] == case["new"] for case in found.cases.values())
    assert set(found.verdicts.values()) == {"worse"}
    assert "read from the workspace: t.csv" in found.text


@slow
def test_a_submodule_is_judged_at_each_sides_commit(tmp_path):
    folder = branch(tmp_path / "project", params_with({"own": {"model": "team.estimators:Moody"}}))
    run(folder, "git", "init", "-q", "team")
    source = (folder / "estimators.py").rename(folder / "team/estimators.py")
    commit(folder / "team")
    commit(folder)
    degrade(source)
    commit(folder / "team")
    assert compare(folder, "HEAD", "--only=main/*", status=1).verdicts == {"own": "worse"}


@slow
@pytest.mark.parametrize("path", ['Path("team/k")', 'Path(__file__).with_name("k")'])
def test_a_file_in_the_package_is_judged_however_it_is_found(tmp_path, path):
    params = params_with({"own": {"model": "team:Moody"}})
    folder = branch(tmp_path / "project", params, files={"team/k": "1.0"})
    source = (folder / "estimators.py").rename(folder / "team/__init__.py")
    edit(source, "SHRINK = 1.0", f"SHRINK = float({path}.read_text())")
    commit(folder)
    edit(folder / "team/k", "1.0", "0.3")
    assert compare(folder, "HEAD", "--only=main/*", status=1).verdicts == {"own": "worse"}
