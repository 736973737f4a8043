"""Running Git, and giving a copy of a checkout a repository of its own."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from boostdrift.support.errors import UserError
from boostdrift.support.files import write

# Git sets these for its hooks. They would lead every call to one repository, whatever its folder.
REPOSITORY_VARIABLES = (
    "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
)  # fmt: skip
SHA1_DIGITS, SHORT_COMMIT = 40, 12


class GitRefusal(UserError):
    pass


def git(*arguments: str | Path, **variables: str) -> str:
    inherited = {k: v for k, v in os.environ.items() if k not in REPOSITORY_VARIABLES}
    # With optional locks, `git status` rewrites the index.
    variables = inherited | {"GIT_OPTIONAL_LOCKS": "0"} | variables
    try:
        finished = subprocess.run(
            ["git", *arguments], capture_output=True, env=variables, check=False
        )
    except FileNotFoundError:
        raise UserError(
            "Git is not installed. Upgrades are judged between its revisions."
        ) from None
    if finished.returncode:
        raise GitRefusal(f"git failed: {' '.join(os.fsdecode(finished.stderr).split())}")
    return os.fsdecode(finished.stdout).removesuffix("\n")


def ask_git(*arguments: str | Path) -> str | None:
    """None where Git's answer is no."""
    try:
        return git(*arguments)
    except GitRefusal:
        return None


def git_list(*arguments: str | Path) -> list[str]:
    """The entries that a command prints under its option -z."""
    return git(*arguments).split("\0")[:-1]


def commit_of(revision: str, repository: Path = Path()) -> str | None:
    name = f"{revision}^{{commit}}"
    return ask_git("-C", repository, "rev-parse", "--verify", "--end-of-options", name)


def common_folder(repository: Path) -> Path:
    """The .git folder that holds the objects, which linked worktrees share."""
    return (repository / git("-C", repository, "rev-parse", "--git-common-dir")).resolve()


@dataclass(frozen=True)
class History:
    """What a scratch repository borrows from a checkout."""

    common: Path
    tags: str

    @classmethod
    def of(cls, checkout: Path) -> "History":
        tags = git("-C", checkout, "for-each-ref", "--format=%(objectname) %(refname)", "refs/tags")
        return cls(common_folder(checkout), tags)


def make_repository(top: Path, history: History | None, commit: str | None) -> None:
    """A repository without remotes or hooks. It reads the checkout's objects and writes its own."""
    folder = top / ".git"
    for name in ("objects/info", "objects/pack", "refs/heads", "refs/tags"):
        (folder / name).mkdir(parents=True)
    write(folder / "HEAD", "ref: refs/heads/boostdrift\n")
    sha256 = len(commit or "") > SHA1_DIGITS
    config = f"[core]\nrepositoryformatversion = {int(sha256)}\nbare = false\n"
    write(folder / "config", config + "[extensions]\nobjectformat = sha256\n" * sha256)
    if not (history and commit):
        return
    write(folder / "objects/info/alternates", os.fsencode(history.common / "objects") + b"\n")
    write(folder / "refs/heads/boostdrift", f"{commit}\n")
    if history.tags:
        write(folder / "packed-refs", os.fsencode(history.tags) + b"\n")
    for name in ("shallow", "info/exclude"):
        if (history.common / name).is_file():
            write(folder / name, (history.common / name).read_bytes())
    git("-C", top, "read-tree", commit)


def also_read_objects_in(top: Path, common: Path) -> None:
    """Names a second place for the checkout's .git folder, as a sandbox shows it."""
    # Outside the sandbox the place is empty, and Git would complain if it were missing.
    (common / "objects").mkdir(parents=True, exist_ok=True)
    with (top / ".git/objects/info/alternates").open("ab") as alternates:
        alternates.write(os.fsencode(common / "objects") + b"\n")
