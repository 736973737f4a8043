import shutil

import pytest
from dvc.cli import main

from boostdrift.sides.files import revision_tree, workspace_tree
from boostdrift.support.errors import UserError
from boostdrift.support.trees import changed_files
from tests.checkouts import put, repository, save
from tests.projects import contents

PIPELINE = """
stages:
  train:
    wdir: work
    cmd:
      - cat ../rows.csv > model.txt
      - echo ran >> ran.txt
    deps: [../rows.csv]
    outs: [model.txt]
"""


def dvc(*arguments):
    assert main([*map(str, arguments), "-q"]) == 0


@pytest.fixture
def repo(tmp_path, monkeypatch):
    """Two commits of a file, a folder and a stage's output, with a cache that others share."""
    monkeypatch.setenv("DVC_NO_ANALYTICS", "1")
    monkeypatch.setenv("DVC_SITE_CACHE_DIR", str(tmp_path / "site"))
    config = (
        "[core]\n    check_update = false\n    remote = store\n[cache]\n    dir = ../../cache\n"
        "    type = symlink\n['remote \"store\"']\n    url = ../../remote\n"
    )
    files = {".dvc/config": config, ".dvc/.gitignore": "/config.local\n/tmp\n/cache\n"}
    folder = repository(tmp_path / "repo", files | {"dvc.yaml": PIPELINE, "work/ran.txt": ""})
    monkeypatch.chdir(folder)
    for version in ("old", "new"):
        for name in ("rows.csv", "parts/a.csv"):
            (folder / name).unlink(missing_ok=True)
        put(folder, {"rows.csv": version, "parts/a.csv": version, f"parts/{version}.csv": "x"})
        dvc("add", "rows.csv", "parts")
        dvc("repro")
        save(folder, {"work/ran.txt": ""})
    return folder


def old_side(tmp_path, revision="HEAD^"):
    shutil.rmtree(tmp_path / "old", ignore_errors=True)
    return revision_tree(revision, workspace_tree(), tmp_path / "old")


def test_the_old_side_gets_its_own_data_or_none(repo, tmp_path):
    assert changed_files(old_side(tmp_path, "HEAD"), workspace_tree()) == []
    old = old_side(tmp_path)
    names = ("rows.csv", "parts/a.csv", "work/model.txt")
    assert [old.source(name).read_text() for name in names] == ["old"] * 3
    assert old.absent == () and old.source("parts/old.csv") and not old.source("parts/new.csv")

    dvc("unprotect", "rows.csv", "parts", "work/model.txt")
    put(repo, {"rows.csv": "edited without dvc add"})
    assert old_side(tmp_path, "HEAD").source("rows.csv").read_text() == "new"

    put(repo, {"rows.csv": "new"})
    shutil.rmtree(tmp_path / "cache")
    assert changed_files(old_side(tmp_path, "HEAD"), workspace_tree()) == []
    old = old_side(tmp_path)
    assert old.absent == ("parts", "rows.csv", "work/model.txt")
    assert not any(map(old.source, names))

    put(repo, {"rows.csv": "old"})
    with pytest.raises(UserError, match=r"rows\.csv still holds the old data"):
        old_side(tmp_path)


def test_dvc_runs_its_stages_in_a_copy_and_leaves_the_users_cache_alone(
    repo, tmp_path, monkeypatch
):
    dvc("push")
    places = (repo, tmp_path / "cache", tmp_path / "remote")
    before = list(map(contents, places))
    for tree, version in ((old_side(tmp_path), "old"), (workspace_tree(), "new")):
        top = tmp_path / "copies" / version
        for _ in range(2):
            tree.copy_to(top)
            monkeypatch.chdir(top)
            dvc("repro")
            assert (top / "work/ran.txt").read_text() == "ran\n"
            assert (top / "work/model.txt").read_text() == version
    tree.copy_to(top)
    (top / "work/model.txt").unlink()
    dvc("pull")
    assert (top / "work/model.txt").read_text() == "new"
    assert list(map(contents, places)) == before


def test_a_pointer_with_a_merge_conflict_is_named(tmp_path, monkeypatch):
    monkeypatch.chdir(repository(tmp_path / "repo", {"rows.csv.dvc": "outs:\n<<<<<<< HEAD\n- a"}))
    with pytest.raises(UserError, match=r"rows\.csv\.dvc is not valid"):
        old_side(tmp_path, "HEAD")
