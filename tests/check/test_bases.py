"""What `boostdrift compare` takes for the old side: its commit, its settings and its table."""

import hashlib
import shutil

import pytest

from tests.branches import (
    FEWEST_PACKAGES,
    branch,
    compare,
    edit,
    moody,
    params_with,
    pins_of,
    refusal,
    repository,
)
from tests.projects import commit, run, write_params

slow = pytest.mark.slow
TABLE = "x,y\n" + "".join(f"{n},{n * n}\n" for n in range(50))


def tree(depth):
    return params_with({"tree": {"params": {"max_depth": depth}}})


def on_file(file):
    return tree(3) | {"generate": {}, "read": {"table": {"file": file, "target": "y"}}}


def test_a_bad_commit_on_the_local_main_branch_is_not_compared_with_itself(tmp_path):
    folder = repository(tmp_path / "project", tree(5))
    write_params(folder, tree(1))
    commit(folder)
    assert "boostdrift compare HEAD^" in refusal(folder, "compare")


@slow
def test_an_edit_on_top_of_a_bad_commit_is_said_to_be_judged_alone(tmp_path):
    folder = repository(tmp_path / "project", params_with({"own": moody()}))
    edit(folder / "estimators.py", "SHRINK = 1.0", "SHRINK = 0.3")
    commit(folder)
    edit(folder / "estimators.py", "SHRINK = 0.3", "SHRINK = 0.30")
    assert "Only your uncommitted changes were judged" in compare(folder).text
    found = compare(folder, "HEAD^", status=1)
    assert found.verdicts == {"own": "worse"} and "uncommitted" not in found.text


def test_a_pin_that_the_lock_already_has_is_no_upgrade(tmp_path):
    folder = repository(tmp_path / "project", tree(5))
    assert "with --from" in refusal(folder, "try", pins_of("scikit-learn").strip())


def test_a_shallow_clone_of_the_branch_is_not_compared_with_itself(tmp_path):
    commit(folder := branch(tmp_path / "project", tree(5), tree(1)))
    run(tmp_path, "git", "clone", "-q", "--depth=1", folder.as_uri(), "clone")
    assert "git fetch --unshallow" in refusal(tmp_path / "clone", "compare")


@slow
def test_a_bad_commit_on_the_local_main_branch_is_judged_against_the_remote(tmp_path):
    repository(tmp_path / "project", tree(5))
    run(tmp_path, "git", "clone", "-q", "project", "clone")
    write_params(tmp_path / "clone", tree(1))
    commit(tmp_path / "clone")
    assert compare(tmp_path / "clone", status=1).verdicts == {"tree": "worse"}


@slow
def test_a_renamed_case_is_judged_in_a_clone_of_the_branch(tmp_path):
    old, new = params_with({"own": moody()}), params_with({"renamed": moody()})
    folder = branch(tmp_path / "project", old, new)
    edit(folder / "estimators.py", "SHRINK = 1.0", "SHRINK = 0.3")
    commit(folder)
    run(tmp_path, "git", "clone", "-q", "project", "clone")
    for revision in ([], ["main"]):
        assert compare(tmp_path / "clone", *revision, status=1).verdicts == {"renamed": "worse"}
    write_params(folder, tree(3))
    assert compare(folder, status=1).reasons("own") == ["removed"]


@slow
def test_a_project_that_moves_to_another_folder_is_judged_against_its_old_settings(tmp_path):
    folder = branch(tmp_path / "project", tree(5), tree(1))
    (folder / "ml").mkdir()
    run(folder, "git", "mv", "params.yaml", "requirements.txt", "ml")
    commit(folder)
    assert compare(folder / "ml", status=1).verdicts == {"tree": "worse"}


@slow
def test_old_settings_that_cannot_be_read_are_not_taken_for_the_new_ones(tmp_path):
    folder = branch(tmp_path / "project", tree(5), tree(1), {"params.yaml": "experiments: [\n"})
    assert "params.yaml at main" in refusal(folder, "compare", "main")


@slow
def test_a_bump_of_boostdrift_itself_goes_to_review(tmp_path):
    pins = {"requirements.txt": f"{pins_of(*FEWEST_PACKAGES)}boostdrift==0.1.0\n"}
    folder = branch(tmp_path / "project", tree(5), files=pins)
    edit(folder / "requirements.txt", "boostdrift==0.1.0", "boostdrift==0.2.0")
    found = compare(folder, status=1)
    assert found.document["decision"] == "review"
    assert "differ in boostdrift itself" in found.text


@slow
def test_cases_are_refused_on_a_python_that_cannot_fit_them(tmp_path):
    files = {".python-version": "3.10\n", "requirements.txt": "scikit-learn==1.5.2\n"}
    folder = branch(tmp_path / "project", tree(5), tree(1), files)
    assert "need 3.11 or later" in refusal(folder, "compare")


@slow
def test_changed_data_above_a_project_in_a_subfolder_is_seen(tmp_path):
    (tmp_path / "top").mkdir()
    folder, table = branch(tmp_path / "top/project", on_file("../t.csv")), tmp_path / "top/t.csv"
    shutil.move(folder / ".git", folder.parent)
    table.write_text(TABLE)
    commit(folder.parent)
    table.write_text(TABLE + "50,1\n")
    assert compare(folder, "HEAD", status=1).reasons("tree") == ["other-data"]


@slow
def test_a_table_in_git_lfs_is_compared_by_its_values(tmp_path):
    digest = hashlib.sha256(TABLE.encode()).hexdigest()
    pointer = (
        f"version https://git-lfs.github.com/spec/v1\noid sha256:{digest}\nsize {len(TABLE)}\n"
    )
    folder = branch(tmp_path / "project", on_file("t.csv"), files={"t.csv": pointer})
    (folder / "t.csv").write_text(TABLE)
    assert compare(folder).cases["tree"]["skipped"]
    (folder / "t.csv").write_text(TABLE.replace("\n", "\r\n"))
    assert "not on this machine" in compare(folder, status=1).text
    store = folder / ".git/lfs/objects" / digest[:2] / digest[2:4]
    store.mkdir(parents=True)
    (store / digest).write_text(TABLE)
    assert compare(folder).verdicts == {"tree": "identical"}


@slow
def test_a_table_in_dvc_is_compared_by_its_values(tmp_path):
    folder = branch(tmp_path / "project", on_file("t.csv"))
    run(folder, "dvc", "init", "-q", DVC_NO_ANALYTICS="1")
    run(folder, "dvc", "config", "core.check_update", "false", DVC_NO_ANALYTICS="1")
    for text in (TABLE + "50,1\n", TABLE, TABLE.replace("\n", "\r\n")):
        (folder / "t.csv").write_text(text)
        run(folder, "dvc", "add", "-q", "t.csv", DVC_NO_ANALYTICS="1")
        commit(folder)
    assert compare(folder, "HEAD^").verdicts == {"tree": "identical"}
    assert compare(folder, "HEAD^^", status=1).reasons("tree") == ["other-data"]
