"""What one side declares, in boostdrift.yaml, in params.yaml or in neither."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from boostdrift.settings.commands import Command
from boostdrift.settings.document import Document
from boostdrift.settings.options import CompareOptions, RunOptions
from boostdrift.settings.project import Project
from boostdrift.support.errors import UserError

OWN_FILE, PIPELINE_FILE = "boostdrift.yaml", "params.yaml"


@dataclass(frozen=True)
class Settings:
    # The file that `compare` is read from, or would be.
    file: str = OWN_FILE
    # The settings that declare cases, if any do.
    project: Project | None = None
    commands: dict[str, Command] = field(default_factory=dict)
    run: RunOptions = field(default_factory=RunOptions)
    compare: CompareOptions = field(default_factory=CompareOptions)

    @property
    def declares_anything(self) -> bool:
        return bool(self.project or self.commands)


def read_settings(folder: Path, where: str = "", lenient: bool = False) -> Settings:
    """`where` follows a file's name in errors.

    A params.yaml may be the team's own. It is passed over if it does not look like ours and there
    is something else to judge, which is the case with `lenient` or beside a boostdrift.yaml.
    """
    names = [name for name in (OWN_FILE, PIPELINE_FILE) if (folder / name).is_file()]
    if PIPELINE_FILE in names and (lenient or OWN_FILE in names) and not _is_ours(folder):
        names.remove(PIPELINE_FILE)
    files = {name: Project(folder, name + where, name) for name in names}
    with_cases = [project for project in files.values() if project.all_cases]
    if len(with_cases) > 1:
        raise UserError(f"both {OWN_FILE} and {PIPELINE_FILE} have `experiments`. Keep one.")
    if not files:
        return Settings()

    def holder(section: str) -> str:
        holders = [name for name, x in files.items() if x.document.mapping((section,))]
        return (holders or names)[0]

    return Settings(
        holder("compare"),
        with_cases[0] if with_cases else None,
        {k: v for name in reversed(names) for k, v in files[name].params.commands.items()},
        files[holder("run")].params.run,
        files[holder("compare")].params.compare,
    )


def _is_ours(folder: Path) -> bool:
    try:
        keys = Document(folder / PIPELINE_FILE).mapping(()).keys()
    except UserError:
        # A slip in our own file must be reported, or its cases would go unjudged.
        return re.search(rb"(?m)^experiments:", (folder / PIPELINE_FILE).read_bytes()) is not None
    data_sets = keys & {"fetch", "generate", "read"}
    return bool("experiments" in keys and data_sets) or {"format", "commands"} <= keys
