import os
import shutil
from collections import namedtuple
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256
from threading import Barrier

import pytest

from boostdrift.sides.files import revision_tree, workspace_tree
from boostdrift.support import trees
from boostdrift.support.errors import UserError
from boostdrift.support.trees import Copies, Tree, changed_files
from tests.checkouts import git, put, repository, save, texts
from tests.projects import contents, run

FILES = {".gitignore": "data/\nout/\n", "train.py": "old", "lib/util.py": "util"}


@pytest.fixture
def repo(tmp_path, monkeypatch):
    folder = repository(tmp_path / "repo", FILES)
    put(folder, {"data/rows.csv": "rows"})
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def sides(tmp_path_factory):
    def both(revision="HEAD", exclude=()):
        new = workspace_tree(exclude)
        return revision_tree(revision, new, tmp_path_factory.mktemp("old")), new

    return both


@pytest.fixture
def copy(tmp_path_factory):
    def made(tree):
        top = tmp_path_factory.mktemp("copy")
        tree.copy_to(top)
        return top

    return made


def test_each_side_has_its_own_files_and_both_have_the_ignored_ones(repo, sides, copy):
    put(repo, {"train.py": "new", "notes.txt": "untracked"})
    (repo / "lib/util.py").unlink()
    (repo / "out").mkdir()
    old, new = sides()
    shared = {".gitignore": FILES[".gitignore"], "data/rows.csv": "rows"}
    assert texts(copy(old)) == FILES | shared
    assert texts(copy(new)) == shared | {"train.py": "new", "notes.txt": "untracked"}
    assert (copy(old) / "out").is_dir()
    assert changed_files(old, new) == ["lib/util.py", "notes.txt", "train.py"]
    assert (old.tracked, new.tracked) == (set(FILES), {".gitignore", "train.py"})
    assert ((old.root / "train.py").read_text(), new.root) == ("old", repo)


def test_the_checkout_stays_as_it_was(repo, sides, copy):
    os.utime(repo / "train.py", (1, 1))  # Git would refresh its index for this.
    before = contents(repo)
    for tree in sides():
        top = copy(tree)
        put(top, {"data/rows.csv": "written", "train.py": "written"})
        save(top, {})
    assert contents(repo) == before


def test_the_digest_follows_content_and_large_ignored_files_are_not_read(repo, sides, monkeypatch):
    put(repo, {"data/large.csv": "x" * 100_000})
    read, digest = [], trees.file_digest
    monkeypatch.setattr(trees, "file_digest", lambda path: read.append(path.name) or digest(path))
    old, new = sides()
    seen = [new.digest]
    assert old.digest == new.digest and changed_files(old, new) == []
    for change in (
        {"train.py": "OLD"},
        {"data/rows.csv": "ROWS"},
        {"data/large.csv": "y" * 99_999},
    ):
        put(repo, change)
        seen.append(workspace_tree().digest)
    assert len(set(seen)) == 4 and "large.csv" not in read


def test_environments_caches_and_excluded_files_are_left_out(repo, sides, monkeypatch):
    monkeypatch.setenv("BOOSTDRIFT_CACHE", str(repo / "out/cache"))
    left_out = [
        "env/pyvenv.cfg", "conda/conda-meta/x", "web/node_modules/x", "lib/__pycache__/x.pyc",
        "tool/CACHEDIR.TAG", ".dvc/cache/x", ".dvc/tmp/x", "out/cache/boostdrift-cache/x",
        "data/images/a.png",
        "data/a.mp4",
    ]  # fmt: skip
    put(repo, dict.fromkeys(left_out, ""))
    os.mkfifo(repo / "data/pipe")
    for tree in sides(exclude=["data/images/", "*.mp4"]):
        assert set(tree.files) == {*FILES, "data/rows.csv"}


def test_a_project_in_a_subfolder_has_the_files_above_it(repo, sides, monkeypatch):
    monkeypatch.chdir(repo / "lib")
    for tree in sides(exclude=["../data"]):
        assert tree.project == "lib" and tree.source("../train.py").read_text() == "old"
        assert tree.source("util.py") and not tree.source("../data/rows.csv")


def test_outside_git_the_current_folder_is_the_top(tmp_path, monkeypatch, copy):
    put(tmp_path, {"plain/train.py": "code", "beside": ""})
    monkeypatch.chdir(tmp_path / "plain")
    tree = workspace_tree()
    assert (tree.commit, tree.project, texts(copy(tree))) == (None, ".", {"train.py": "code"})


def test_no_link_leads_out_of_a_copy(repo, tmp_path, sides, copy):
    put(tmp_path, {"outside/table.csv": "table"})
    links = {
        "inner": "lib", "absolute": repo / "train.py", "far": "../outside", "up": "..",
        "one.csv": tmp_path / "outside/table.csv", "nowhere": tmp_path / "missing", "loop": "loop",
    }  # fmt: skip
    for name, target in links.items():
        (repo / name).symlink_to(target)
    (tmp_path / "outside/again").symlink_to(tmp_path / "outside")
    save(repo, {})
    put(repo, {"train.py": "new"})
    old, new = sides()
    assert changed_files(old, new) == ["train.py"]
    for tree, code in ((old, "old"), (new, "new")):
        top = copy(tree)
        assert (top / "inner").is_symlink() and tree.source("inner/util.py")
        assert (top / "absolute").read_text() == code
        assert (top / "far/table.csv").read_text() == (top / "one.csv").read_text() == "table"
        put(top, dict.fromkeys(["far/table.csv", "one.csv", "absolute", "nowhere"], "written"))
    assert (tmp_path / "outside/table.csv").read_text() == "table"
    assert (repo / "train.py").read_text() == "new" and not (tmp_path / "missing").exists()


def test_a_second_copy_undoes_what_changed_and_nothing_else(repo, tmp_path, copy):
    tree = workspace_tree()
    top = copy(tree)
    clean = texts(top)
    # While this holds the file open, a new copy could not get the same inode.
    untouched = os.open(top / ".gitignore", os.O_RDONLY)
    stamp = (top / "train.py").stat().st_mtime_ns
    put(top, {"train.py": "NEW", "out/m.json": "{}", "lib/__pycache__/x.pyc": ""})
    os.utime(top / "train.py", ns=(stamp, stamp))
    (top / "lib/util.py").unlink()
    shutil.rmtree(top / "data")
    (top / "data").symlink_to(repo / "data")
    assert tree.written(top) == ["out/m.json", "train.py"]
    tree.copy_to(top)
    assert texts(top) == clean and tree.written(top) == [] and not (top / "data").is_symlink()
    assert os.path.samestat(os.fstat(untouched), (top / ".gitignore").stat())
    os.close(untouched)


def test_a_copy_knows_what_was_read_since_it_was_last_made(repo, copy):
    tree = workspace_tree()
    top = copy(tree)
    for name in ("data/rows.csv", "train.py"):
        (top / name).read_text()
        # A disk that keeps no access times gives every file.
        assert tree.read(top) == [name] or set(tree.read(top)) == set(tree.files)
        tree.copy_to(top)
    assert (repo / "data/rows.csv").exists()


def test_make_rebuilds_outputs_and_committed_models(repo, sides, copy):
    rules = {"out/rows.csv": "train.py", "clf.pkl": "data/rows.csv", "model.json": "raw.csv"}
    makefile = "".join(f"{out}: {source}\n\t@echo built $@\n" for out, source in rules.items())
    save(repo, {"Makefile": makefile, "raw.csv": ""} | dict.fromkeys(rules, "stale"))
    for tree in sides():
        assert run(copy(tree), "make", "-s", *rules).split()[1::2] == list(rules)


def test_too_little_disk_names_the_largest_folder(repo, tmp_path, monkeypatch):
    put(repo, {"data/raw/rows.csv": "x" * 5000})
    monkeypatch.setattr(shutil, "disk_usage", lambda _: namedtuple("Usage", "free")(1000))
    with pytest.raises(UserError, match=r"largest parts are data/raw .*compare\.exclude"):
        workspace_tree().copy_to(tmp_path / "copy")
    assert texts(tmp_path / "copy") == {}


@pytest.mark.parametrize("kind", ["plain", "shallow", "worktree"])
def test_a_copy_has_a_repository_of_its_own(repo, tmp_path, kind, sides, copy, monkeypatch):
    save(repo, {"train.py": "second"})
    commits = [save(repo, {"train.py": text}) for text in ("third", "fourth")]
    git(repo, "tag", "v1", commits[0])
    if kind == "shallow":
        git(tmp_path, "clone", "-q", "--depth=2", repo.as_uri(), kind)
    elif kind == "worktree":
        git(repo, "worktree", "add", "-q", "--detach", tmp_path / kind)
    monkeypatch.chdir(repo if kind == "plain" else tmp_path / kind)
    for tree, commit in zip(sides("HEAD^"), commits, strict=True):
        top = copy(tree)
        assert git(top, "log", "--format=%H").split()[0] == tree.commit == commit
        assert git(top, "describe", "--tags").startswith("v1")
        assert git(top, "status", "--short") == git(top, "remote") == ""


def test_submodules_are_at_each_sides_commit(repo, tmp_path, sides):
    git(repo, "submodule", "-q", "add", repository(tmp_path / "inner", {"m.py": "1"}), "sub")
    save(repo, {})
    save(repo / "sub", {"m.py": "2", ".gitignore": "*.csv"})
    put(repo, {"sub/rows.csv": "rows", "sub/new.py": ""})
    old, new = sides()
    assert [tree.source("sub/m.py").read_text() for tree in (old, new)] == ["1", "2"]
    assert changed_files(old, new) == ["sub/.gitignore", "sub/m.py", "sub/new.py"]


def test_lfs_content_comes_from_the_workspace_or_the_store(repo, sides):
    digests = {name: sha256(name.encode()).hexdigest() for name in ("same", "kept", "lost")}
    pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:{}\nsize 4\n"
    save(repo, {name: pointer.format(digest) for name, digest in digests.items()})
    kept = digests["kept"]
    put(repo, {f".git/lfs/objects/{kept[:2]}/{kept[2:4]}/{kept}": "kept"})
    put(repo, {"same": "same", "kept": "newer", "lost": "LOST"})
    old, _ = sides()
    assert [old.source(name).read_text() for name in ("same", "kept")] == ["same", "kept"]
    assert old.absent == ("lost",) and old.source("lost") is None


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="Git LFS is not installed")
def test_real_lfs(repo, sides):
    git(repo, "lfs", "install", "--local")
    git(repo, "lfs", "track", "*.bin")
    for text in ("first", "second"):
        save(repo, {"table.bin": text})
    before = contents(repo)
    assert [x.source("table.bin").read_text() for x in sides("HEAD^")] == ["first", "second"]
    assert contents(repo) == before


def test_a_packed_tree_gives_the_same_copy(repo, tmp_path, copy):
    put(repo, {"data/large.csv": "x" * 100_000, "naïve name": "text"})
    (repo / "train.py").chmod(0o755)
    (repo / "link").symlink_to("lib")
    (repo / "out").mkdir()
    tree = workspace_tree()
    tree.pack(tmp_path / "tree.zip")
    travelled = Tree.unpack(tmp_path / "tree.zip", tmp_path / "unpacked")
    top = copy(travelled)
    assert texts(top) == texts(copy(tree)) and travelled.digest == tree.digest
    assert os.access(top / "train.py", os.X_OK)
    assert (top / "link").is_symlink() and (top / "out").is_dir()


def test_leased_copies_are_clean_and_never_shared(repo, tmp_path):
    copies, together = Copies(workspace_tree(), tmp_path / "copies", most=2), Barrier(2)

    def job(number):
        with copies.lease() as top:
            assert not (top / "mark").exists()
            (top / "mark").write_text(str(number))
            together.wait(60)
            assert (top / "mark").read_text() == str(number)
            return top

    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(job, range(4)))) == 2


def test_copies_are_made_lazily_and_a_large_tree_has_one(repo, tmp_path, monkeypatch):
    copies = Copies(workspace_tree(), tmp_path / "copies", most=4)
    for _ in range(2):
        with copies.lease():
            assert len(list((tmp_path / "copies").iterdir())) == 1
    monkeypatch.setattr(trees, "ROOM_FOR_COPIES", 10)
    assert Copies(workspace_tree(), tmp_path / "copies", most=4).most == 1
