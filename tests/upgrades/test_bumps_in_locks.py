"""A real bump in each kind of lock, as its own tool writes it."""

import sys

import pytest

from tests.branches import (
    FEWEST_PACKAGES,
    branch,
    check,
    compare,
    edit,
    params_with,
    pins_of,
    refusal,
)
from tests.locks import FILES, run_tool, write_lock
from tests.projects import commit, write_params

pytestmark = [pytest.mark.upgrades, pytest.mark.quick]
OLD, NEW = "2.3.3", "3.0.0"
PARAMS = params_with({"tidy": {"model": "estimators:Tidy", "save_model": False}})
OTHERS = pins_of(*{*FEWEST_PACKAGES} - {"pandas"})


def locked(tmp_path, lock):
    """`lock` writes the project's lock for a release of pandas."""
    folder = branch(tmp_path / "project", PARAMS, files={"requirements.txt": None})
    lock(folder, OLD)
    commit(folder)
    lock(folder, NEW)
    return folder


def pinned(folder, version):
    (folder / "requirements.txt").write_text(f"{OTHERS}pandas=={version}\n")


def assert_pandas_is_blamed(found, lock):
    assert found.verdicts == {"tidy": "worse"}
    assert found.cases["tidy"]["responsible"] == ["pandas"]
    assert found.document["libraries"]["pandas"][0] == OLD
    assert found.document["locks"] == [lock, lock]


@pytest.mark.parametrize("kind", FILES)
def test_a_bump_of_pandas_is_judged(tmp_path, kind):
    def lock(folder, version):
        write_lock(folder, kind, [*OTHERS.split(), f"pandas=={version}"])

    assert_pandas_is_blamed(compare(locked(tmp_path, lock), "HEAD", status=1), FILES[kind])


def test_a_bump_of_a_caret_range_is_judged(tmp_path):
    def lock(folder, version):
        others = "".join('{} = "{}"\n'.format(*pin.split("==")) for pin in OTHERS.split())
        (folder / "pyproject.toml").write_text(
            "[tool.poetry]\npackage-mode = false\n[tool.poetry.dependencies]\n"
            f'python = "~3.11"\npandas = "^{version}"\n{others}'
        )
        run_tool(folder, "poetry", "lock")

    assert_pandas_is_blamed(compare(locked(tmp_path, lock), "HEAD", status=1), "poetry.lock")


def test_a_bump_behind_a_marker_is_judged_on_its_python_and_refused_on_another(tmp_path):
    other = "3.13" if sys.version_info[:2] == (3, 12) else "3.12"

    def lock(folder, version):
        (folder / "requirements.txt").write_text(
            f"{OTHERS}pandas=={OLD} ; python_version != '{other}'\n"
            f"pandas=={version} ; python_version == '{other}'\n"
        )

    folder = locked(tmp_path, lock)
    assert f"moves pandas from {OLD} to {NEW} only for" in refusal(folder, "compare", "HEAD")
    found = compare(folder, "HEAD", f"--python={other}", status=1)
    assert_pandas_is_blamed(found, "requirements.txt")


def test_a_change_of_python_is_judged(tmp_path):
    files = {"requirements.txt": f"{OTHERS}pandas=={OLD}\n", ".python-version": "3.11\n"}
    folder = branch(tmp_path / "project", PARAMS, files=files)
    edit(folder / "estimators.py", "import json", "import imp, json")
    commit(folder)
    edit(folder / ".python-version", "3.11", "3.12")
    case = compare(folder, "HEAD", status=1).cases["tidy"]
    assert (case["verdict"], case["responsible"]) == ("broken", ["Python"])


def test_an_accepted_upgrade_does_not_cover_the_next_release(tmp_path):
    folder = locked(tmp_path, pinned)
    # pandas 3 also takes pytz out of the lock, which needs no entry of its own.
    assert compare(folder, "HEAD", status=1).document["upgrade"].split()[0] == f"pandas=={NEW}"
    entry = {"id": "main/tidy", "upgrade": f"pandas=={NEW}", "reason": "It is being replaced"}
    write_params(folder, PARAMS | {"compare": {"accept": [entry]}})
    assert "Accepted: main/tidy (It is being replaced)." in compare(folder, "HEAD").headline
    found = check(folder, "try", "pandas==3.0.1", f"--from=pandas=={OLD}", status=1)
    assert found.failing == {"tidy"}


def test_a_search_is_judged_by_the_old_winner_where_only_a_library_moves(tmp_path):
    search = {"method": "grid", "space": {"marker": [-999.0, 0.5]}}
    params = params_with({"tidy": {"model": "estimators:Tidy", "search": search}})
    folder = branch(tmp_path / "project", params)
    pinned(folder, OLD)
    case = check(folder, "try", f"pandas=={NEW}", "--only=main/*", status=1).cases["tidy"]
    assert [{"marker": -999.0}, {"marker": 0.5}] in case["differences"].values()
    # The new winner is nearly as good as the old one was, and the old winner is now ruined.
    assert case["verdict"] == "worse"
    assert case["change"] > 3 * (case["new"] / case["old"] - 1)
