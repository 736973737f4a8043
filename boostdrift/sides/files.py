"""The trees of the workspace and of a Git revision. Neither touches the checkout."""

import posixpath
import re
from collections.abc import Collection, Sequence
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from boostdrift.sides import dvc
from boostdrift.sides.revisions import known_commit
from boostdrift.support.files import cache_folder, file_digest
from boostdrift.support.git import History, commit_of, common_folder, git, git_list
from boostdrift.support.listing import Listing, is_excluded, parents
from boostdrift.support.trees import Tree

SUBMODULE_MODE = "160000"
# Git LFS would download what it lacks, and write it into the user's repository.
WITHOUT_LFS = (
    "-c", "filter.lfs.smudge=", "-c", "filter.lfs.process=", "-c", "filter.lfs.required=false",
)  # fmt: skip
LFS_POINTER = re.compile(rb"version https://git-lfs\S+\noid sha256:([0-9a-f]{64})\nsize (\d+)\n")
LFS_POINTER_SIZES = range(120, 200)


def workspace_tree(exclude: Sequence[str] = ()) -> Tree:
    here = Path.cwd()
    in_git = any((folder / ".git").exists() for folder in (here, *here.parents))
    top = Path(git("rev-parse", "--show-toplevel")) if in_git else here
    project = here.relative_to(top).as_posix()
    listing = _listing(top, top, project, exclude)
    known = _known_to_git(top) if in_git else (set(), set(listing.files))
    tracked, untracked = (_at_or_below(listing.files, names) for names in known)
    return Tree(
        listing.files,
        top,
        project=project,
        tracked=tracked,
        commit=commit_of("HEAD") if in_git else None,
        ignored=frozenset(listing.files) - tracked - untracked,
        links=listing.links,
        folders=frozenset(listing.folders),
        overrides=dvc.overrides(listing.files, top),
        exclude=tuple(exclude),
        history=History.of(top) if in_git else None,
        lenders={"": top.resolve(), **listing.followed},
        left_out=frozenset(listing.left_out),
    )


def revision_tree(revision: str, workspace: Tree, folder: Path) -> Tree:
    """The revision's files, exported below `folder`, and the workspace's ignored files."""
    commit, checkout, root = known_commit(revision), workspace.root, folder.absolute() / "tree"
    stores: list[Path] = []
    absent = _export(common_folder(checkout), checkout, commit, root, stores)
    listing = _listing(root, checkout, workspace.project, workspace.exclude)
    files = listing.files
    absent += _fill_in_lfs(files, workspace, stores)
    tracked = frozenset(files)

    @cache
    def is_free_folder(folder: str) -> bool:
        return tracked.isdisjoint((*parents(folder), folder))

    def is_free(path: str) -> bool:
        return path not in tracked and is_free_folder(path.rpartition("/")[0])

    ignored = {path: workspace.files[path] for path in workspace.ignored}
    ignored, lacking = dvc.data_of_revision(files, ignored, workspace)
    ignored = {
        path: source
        for path, source in ignored.items()
        if is_free(path)
        and path not in listing.folders
        and not is_excluded(path, workspace.exclude, workspace.project)
    }
    links = {x: to for x, to in workspace.links.items() if ignored.get(x) == workspace.files[x]}
    # Git holds no empty folders, and a script may expect one that the user made by hand.
    made_by_user = workspace.folders - {x for path in workspace.tracked for x in parents(path)}
    made_by_user -= {
        x for x in made_by_user if x in ignored or not {*lacking}.isdisjoint((*parents(x), x))
    }
    files = files | ignored
    folders = frozenset({*listing.folders, *filter(is_free, made_by_user)})
    only_in_workspace = (workspace.files.keys() - files.keys()) | (workspace.folders - folders)
    # A folder that the revision lacks may still hold ignored files.
    holding = {path.rpartition("/")[0] for path in ignored}
    holding |= {folder for path in holding for folder in parents(path)}
    return Tree(
        files,
        root,
        project=workspace.project,
        tracked=tracked,
        commit=commit,
        ignored=frozenset(ignored),
        links=listing.links | links,
        folders=folders,
        absent=tuple(sorted([*absent, *lacking])),
        overrides=dvc.overrides(files, checkout),
        exclude=workspace.exclude,
        history=workspace.history,
        lenders={**workspace.lenders, **listing.followed},
        left_out=workspace.left_out | (only_in_workspace - holding),
    )


def _listing(folder: Path, checkout: Path, project: str, exclude: Sequence[str]) -> Listing:
    caches = [cache_folder("scratch").parent.resolve()]
    caches += [dvc.cache_of(checkout / x) for x in {".", *parents(project), project}]
    listing = Listing(checkout, project, exclude, caches)
    listing.add_folder(folder)
    return listing


def _known_to_git(repository: Path) -> tuple[set[str], set[str]]:
    """The tracked paths, and the untracked ones that are not ignored, also in submodules."""
    others = git_list("-C", repository, "ls-files", "-z", "--others", "--exclude-standard")
    tracked, untracked = set(), {path.rstrip("/") for path in others}
    for entry in git_list("-C", repository, "ls-files", "-z", "--stage"):
        path = entry.partition("\t")[2]
        if entry.startswith(SUBMODULE_MODE) and (repository / path / ".git").exists():
            inner_tracked, inner_untracked = _known_to_git(repository / path)
            tracked |= {f"{path}/{inner}" for inner in inner_tracked}
            untracked |= {f"{path}/{inner}" for inner in inner_untracked}
        else:
            tracked.add(path)
    return tracked, untracked


def _at_or_below(paths: Collection[str], names: set[str]) -> frozenset[str]:
    """Git lists a link to a folder, or another repository, as one entry."""

    @cache
    def is_named(folder: str) -> bool:
        return not names.isdisjoint((*parents(folder), folder))

    return frozenset(path for path in paths if path in names or is_named(path.rpartition("/")[0]))


def _export(store: Path, checkout: Path, commit: str, root: Path, stores: list[Path]) -> list[str]:
    """Adds each .git folder that it reads to `stores`, and gives the submodules that it lacks."""
    root.mkdir(parents=True, exist_ok=True)
    stores.append(store)
    at = ("-C", root, f"--git-dir={store}", f"--work-tree={root}", "-c", "core.splitIndex=false")
    # An index of our own leaves the checkout's alone; unlike `git archive`, it omits nothing.
    with TemporaryDirectory(dir=root.parent) as scratch:
        index = f"{scratch}/index"
        git(*at, "read-tree", "--no-sparse-checkout", commit, GIT_INDEX_FILE=index)
        git(*at, *WITHOUT_LFS, "checkout-index", "--all", "--force", GIT_INDEX_FILE=index)
    absent = []
    for entry in git_list(*at, "ls-tree", "-rz", commit):
        if not entry.startswith(SUBMODULE_MODE):
            continue
        _, _, pinned, path = entry.split(maxsplit=3)
        # Git keeps the objects of a submodule that has since been removed.
        inner = store / "modules" / path
        if (checkout / path / ".git").exists():
            inner = common_folder(checkout / path)
        if inner.is_dir() and commit_of(pinned, inner):
            lacking = _export(inner, checkout / path, pinned, root / path, stores)
            absent += [posixpath.join(path, name) for name in lacking]
        else:
            absent.append(path)
    return absent


def _fill_in_lfs(files: dict[str, Path], workspace: Tree, stores: list[Path]) -> list[str]:
    """Replaces pointers by their content, and gives those whose content is not on this machine."""
    absent = []
    for path, source in list(files.items()):
        if source.is_symlink() or source.stat().st_size not in LFS_POINTER_SIZES:
            continue
        if not (pointer := LFS_POINTER.fullmatch(source.read_bytes())):
            continue
        digest, size = pointer[1].decode(), int(pointer[2])
        own = None if path in workspace.links else workspace.files.get(path)
        if own and own.stat().st_size in LFS_POINTER_SIZES and own.read_bytes() == pointer[0]:
            continue  # The workspace has not fetched it either.
        stored = (x / "lfs/objects" / digest[:2] / digest[2:4] / digest for x in stores)
        if own and own.stat().st_size == size and file_digest(own) == digest:
            files[path] = own
        elif content := next(filter(Path.is_file, stored), None):
            files[path] = content
        else:
            del files[path]
            absent.append(path)
    return absent
