"""uv.lock. Its format is uv's own, so uv itself exports what `uv sync` would install."""

from pathlib import Path

from boostdrift.sides.environments.documents import parse_toml, read_toml
from boostdrift.sides.environments.formats import pylock, pyproject
from boostdrift.sides.environments.pins import Declared
from boostdrift.sides.environments.projects import project_name
from boostdrift.sides.environments.pythons import Python
from boostdrift.sides.environments.uv import UvError, uv
from boostdrift.support.errors import UserError


def read(file: Path, python: Python, project: Path | None = None) -> Declared:
    """`project` may lie in a member of the workspace that the lock belongs to."""
    member = _member(file, project or file.parent)
    arguments = ["--frozen", "--no-header", "--format=pylock.toml", f"-p{python.path}"]
    arguments += [f"--package={project_name(member)}"] if member != file.parent else []
    try:
        text = uv("export", *arguments, folder=file.parent)
    except UvError as error:
        raise UserError(f"cannot read {file.name}. ({str(error)[:400]})") from None
    declared = pylock.of_document(parse_toml(text), file.parent, python)
    declared.overrides = pyproject.uv_overrides(file.parent)
    declared.files = [file]
    entries = read_toml(file).get("package", ())
    declared.optional = {x["name"]: x["version"] for x in entries if "version" in x}
    for folder in dict.fromkeys([member, *(folder.path for folder in declared.folders)]):
        groups = pyproject.default_groups(folder) if folder == member else []
        pyproject.check_lock(declared, file, folder, python, "Run `uv lock`", groups)
    return declared


def _member(file: Path, project: Path) -> Path:
    if project == file.parent:
        return project
    sources = [package["source"] for package in read_toml(file).get("package", ())]
    places = [source.get("editable") or source.get("virtual") for source in sources]
    members = {(file.parent / place).resolve() for place in places if place}
    return next((x for x in (project, *project.parents) if x in members), file.parent)
