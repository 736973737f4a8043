import os

import pytest

from boostdrift.sides.revisions import TARGET_VARIABLES, base_revision
from boostdrift.support.errors import UserError
from tests.checkouts import git, put, repository, save
from tests.projects import contents

FILES = {"requirements.txt": "a==1", "train.py": "", "README.md": ""}
BAD = {"requirements.txt": "a==2"}
STRAYS = [{}, {"verdict.json": "{}"}, {"README.md": "edit"}, {"train.py": "edit"}, {"uv.lock": ""}]


@pytest.fixture
def origin(tmp_path, monkeypatch):
    for name in TARGET_VARIABLES:
        monkeypatch.delenv(name, raising=False)
    monkeypatch.chdir(repository(tmp_path / "origin", FILES))
    return tmp_path / "origin"


@pytest.fixture
def good(origin):
    return save(origin, {"train.py": "good"})


@pytest.fixture
def clone(origin, tmp_path, monkeypatch):
    def cloned(*options):
        git(tmp_path, "clone", "-q", *options, origin.as_uri(), "clone")
        monkeypatch.chdir(tmp_path / "clone")
        return tmp_path / "clone"

    return cloned


def refusal(given=None):
    with pytest.raises(UserError) as caught:
        base_revision(given)
    return str(caught.value)


@pytest.mark.parametrize("name", ["main", "master", "trunk", "stable"])
def test_the_base_is_where_the_branch_left_the_main_branch(origin, good, name):
    git(origin, "branch", "-m", name)
    git(origin, "checkout", "-qb", "change")
    save(origin, BAD)
    assert base_revision(None) == good


@pytest.mark.parametrize("on_a_branch", [False, True])
def test_the_remotes_default_branch_may_have_any_name(origin, good, clone, on_a_branch):
    git(origin, "branch", "-m", "production")
    git(origin, "branch", "other", "HEAD^")
    folder = clone()
    if on_a_branch:
        git(folder, "checkout", "-qb", "change")
    save(folder, BAD)
    assert base_revision(None) == good


@pytest.mark.parametrize("stray", STRAYS)
def test_a_commit_on_local_main_is_compared_with_the_remotes(good, clone, stray):
    folder = clone()
    save(folder, BAD)
    put(folder, stray)
    assert base_revision(None) == good


@pytest.mark.parametrize("pushed", [False, True])
@pytest.mark.parametrize("stray", STRAYS)
def test_a_commit_on_main_is_never_compared_with_itself(origin, good, clone, pushed, stray):
    save(origin, BAD)
    put(clone() if pushed else origin, stray)
    assert "HEAD^" in refusal()
    assert base_revision("HEAD^") == good


@pytest.mark.parametrize("name", ["feature", "dev"])
def test_a_shallow_clone_of_one_branch_is_told_to_fetch(origin, good, clone, name):
    git(origin, "checkout", "-qb", name)
    save(origin, BAD)
    folder = clone("--depth=1")
    put(folder, {"verdict.json": "{}", "train.py": "edit"})
    assert "git fetch origin main" in refusal()
    save(folder, {})
    assert "git fetch origin main" in refusal()
    git(folder, "fetch", "-q", "origin", "main:refs/remotes/origin/main")
    git(folder, "fetch", "-q", "--unshallow")
    assert base_revision(None) == good


@pytest.mark.parametrize("main_is_known", [False, True])
def test_a_detached_merge_is_compared_with_its_target(origin, good, main_is_known):
    git(origin, "checkout", "-qb", "change", "HEAD^")
    save(origin, BAD)
    git(origin, "checkout", "-q", "--detach", "main")
    git(origin, "merge", "-q", "--no-edit", "change")
    if not main_is_known:
        git(origin, "branch", "-D", "main")
    assert base_revision(None) == good


def test_a_pull_requests_own_target_comes_first(origin, monkeypatch):
    git(origin, "checkout", "-qb", "release")
    target = save(origin, {"train.py": "released"})
    git(origin, "checkout", "-qb", "change")
    save(origin, BAD)
    monkeypatch.setenv("GITHUB_BASE_REF", "release")
    assert base_revision(None) == target


@pytest.mark.parametrize("edit", [BAD, {".python-version": "3.12"}, {"train.py": "edit"}])
def test_an_uncommitted_change_on_main_is_compared_with_head(origin, good, edit):
    put(origin, edit)
    assert base_revision(None) == good


def test_any_edit_on_a_new_branch_is_compared_with_head(origin, good):
    git(origin, "checkout", "-qb", "change")
    put(origin, {"README.md": "edit"})
    assert base_revision(None) == good


def test_a_named_base_must_differ_from_the_workspace(origin, good):
    assert "workspace itself" in refusal("main")
    assert "knows no revision" in refusal("--help")
    save(origin, BAD)
    put(origin, FILES | {"train.py": "good"})
    os.utime(origin / "README.md", (1, 1))
    before = contents(origin)
    assert "workspace itself" in refusal(good)
    assert contents(origin) == before
    git(origin, "checkout", "-q", ".")
    put(origin, {"verdict.json": "{}"})
    assert "apart from verdict.json" in refusal("HEAD")
