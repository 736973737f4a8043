"""Choosing the commit that the workspace is compared with."""

import os
import re

from boostdrift.support.copying import CODE_SUFFIXES
from boostdrift.support.errors import UserError
from boostdrift.support.git import SHORT_COMMIT, ask_git, commit_of, git, git_list
from boostdrift.support.lists import some

# GitHub and GitLab name the branch that a pull request would be merged into.
TARGET_VARIABLES = ("GITHUB_BASE_REF", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME")
MAIN_BRANCHES = ("main", "master")
OTHER_MAIN_BRANCHES = ("trunk", "develop", "development", "dev", "default")
PINS = re.compile(
    r"(^|/)([^/]*(requirements|constraints)[^/]*(/[^/]+)?\.(txt|in)|(uv|poetry|pdm|Pipfile)\.lock"
    r"|Pipfile|pylock[^/]*\.toml|pyproject\.toml|\.python-version|pixi\.(lock|toml)"
    r"|(environment|conda|conda-lock)\.ya?ml)$"
)
# Reports and notes lie around in a checkout without being a change that anyone means to judge.
REPORTS = (".md", ".rst", ".html", ".json", ".log", ".txt", ".png", ".svg", "dvc.lock")
INPUTS = (*CODE_SUFFIXES, ".csv", ".parquet", ".dvc")
FETCH = "`git fetch origin main:refs/remotes/origin/main`"


def base_revision(given: str | None) -> str:
    """The commit that was named, or else the one at which the branch left the main branch."""
    git("rev-parse", "--git-dir")
    if not (head := commit_of("HEAD")):
        raise UserError("the repository has no commit to compare with. Commit first.")
    base, on_own_branch = (known_commit(given), False) if given else _fork_point(head)
    edited, untracked = _uncommitted()
    if base != head and _changed_between(base, head):
        # Uncommitted edits can undo what was committed.
        if untracked or _differs_from_workspace(base):
            return base
        raise _same_as_workspace(given or base[:SHORT_COMMIT], [])
    if given or on_own_branch or _is_first_commit():
        has_change = bool(edited or _without_reports(untracked))
    else:
        has_change = _outweighs_last_commit(edited, untracked)
    if not has_change:
        raise _same_as_workspace(given or "HEAD", [*edited, *untracked])
    return base


def known_commit(revision: str) -> str:
    if commit := commit_of(revision) or commit_of(f"origin/{revision}"):
        return commit
    advice = "Run `git fetch --unshallow`." if _is_shallow() else "Check its name, or fetch it."
    raise UserError(f"Git knows no revision {revision!r}. {advice}")


def _fork_point(head: str) -> tuple[str, bool]:
    """Also whether HEAD is on a branch other than the main one."""
    current = ask_git("symbolic-ref", "--short", "HEAD")
    refs = git("for-each-ref", "--format=%(refname)", "refs/heads", "refs/remotes").splitlines()
    names = _main_branches(refs, current)
    remote = [ref for ref in refs if ref.startswith("refs/remotes/") and _branch(ref) in names]
    local = [ref for ref in refs if ref.startswith("refs/heads/") and _branch(ref) in names]
    # Commits that are only on the local main branch have not been reviewed yet.
    if remote:
        local = [ref for ref in local if ask_git("merge-base", head, ref) != head]
    fork = ask_git("merge-base", head, *remote, *local) if remote or local else head
    if fork in (head, None) and not current and commit_of("HEAD^2"):
        return known_commit("HEAD^1"), False  # CI merges the pull request into its target.
    if not fork:
        raise UserError(
            "HEAD shares no history with the main branch. Run `git fetch --unshallow`, or name a "
            "revision."
        )
    return fork, bool(current and names and current not in names)


def _main_branches(refs: list[str], current: str | None) -> set[str]:
    """The names that the main branch has here. Empty if it was not fetched, or cannot be told."""
    default = _branch(ask_git("symbolic-ref", "refs/remotes/origin/HEAD") or "")
    known = {_branch(ref) for ref in refs}
    # In a clone of one branch, origin/HEAD is that branch, even if it is a pull request's.
    if "*" not in (ask_git("config", "remote.origin.fetch") or "*"):
        known -= {default} - {*MAIN_BRANCHES}
    others = known - {current, "HEAD"}
    for names in (
        [os.environ.get(variable, "") for variable in TARGET_VARIABLES],
        MAIN_BRANCHES,
        [default] if default != current else [],
        [ask_git("config", "init.defaultBranch") or "", *OTHER_MAIN_BRANCHES],
        [default],
        # The only other branch is the main one if this branch grew from it.
        [
            x
            for x in others
            if current and len(others) == 1 and ask_git("merge-base", "HEAD", x) == commit_of(x)
        ],
    ):
        if found := known.intersection(names):
            return found
    return set()


def _branch(ref: str) -> str:
    return re.sub(r"^refs/(heads|remotes/[^/]+)/", "", ref)


def _uncommitted() -> tuple[list[str], list[str]]:
    entries = git_list("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all")
    untracked = [entry[3:] for entry in entries if entry.startswith("??")]
    return [entry[3:] for entry in entries if not entry.startswith("??")], untracked


def _changed_between(first: str, second: str) -> list[str]:
    return git_list("diff-tree", "-r", "-z", "--name-only", first, second)


def _differs_from_workspace(commit: str) -> bool:
    # `git diff` would rewrite the index. Under --numstat, a file that was only touched is left out.
    return bool(git_list("diff-index", "-z", "--numstat", commit, "--"))


def _outweighs_last_commit(edited: list[str], untracked: list[str]) -> bool:
    """Whether the change to judge is plainly the uncommitted one, and not the last commit."""
    pins = set(filter(PINS.search, edited))
    # pyproject.toml also holds the settings of tools, so an edit there need not be an upgrade.
    if any(not path.endswith("pyproject.toml") for path in pins):
        return True
    if not commit_of("HEAD^"):
        return False
    if committed := set(filter(PINS.search, _changed_between("HEAD^", "HEAD"))):
        return bool(committed & pins)
    return any(x.endswith(INPUTS) for x in edited) or any(map(PINS.search, untracked))


def _without_reports(paths: list[str]) -> list[str]:
    return [path for path in paths if PINS.search(path) or not path.endswith(REPORTS)]


def _is_shallow() -> bool:
    return git("rev-parse", "--is-shallow-repository") == "true"


def _is_first_commit() -> bool:
    return not commit_of("HEAD^") and not _is_shallow()


def _same_as_workspace(base: str, uncommitted: list[str]) -> UserError:
    problem = f"the base, {base}, is the workspace itself"
    if uncommitted:
        problem += f" apart from {some(uncommitted, 3)}"
    if _is_first_commit():
        advice = "Change a pin first, or use `boostdrift try PACKAGE==VERSION`."
    else:
        advice = (
            "Name the revision from before the change: `boostdrift compare HEAD^` judges the last "
            f"commit. If the main branch is missing here, fetch it with {FETCH}"
        )
        advice += " and `git fetch --unshallow`." if _is_shallow() else "."
    if uncommitted:
        advice += " To judge only the uncommitted files, pass HEAD, after `git add` for new ones."
    return UserError(f"{problem}, so there is no upgrade to judge. {advice}")
