"""Tiny Git repositories for tests of trees, revisions and commands."""

from tests.projects import commit, run


def put(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def save(folder, files):
    """Commits these files, and gives the commit."""
    put(folder, files)
    commit(folder)
    return git(folder, "rev-parse", "HEAD")


def git(folder, *arguments):
    settings = ("user.name=t", "user.email=t@example.org", "protocol.file.allow=always")
    return run(folder, "git", *(word for x in settings for word in ("-c", x)), *arguments).strip()


def repository(folder, files, branch="main"):
    folder.mkdir(parents=True)
    git(folder, "init", "-qb", branch)
    save(folder, files)
    return folder


def texts(top):
    """The files of a copy, apart from its repository."""
    files = {path.relative_to(top).as_posix(): path for path in top.rglob("*") if path.is_file()}
    return {name: path.read_text() for name, path in files.items() if not name.startswith(".git/")}
