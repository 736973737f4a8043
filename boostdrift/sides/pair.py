"""Two sides, and what differs between them."""

import tomllib
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePosixPath

from boostdrift.sides.environments.building import dependencies
from boostdrift.sides.environments.locks import Lock
from boostdrift.sides.side import Side
from boostdrift.support import layout
from boostdrift.support.files import PACKAGE
from boostdrift.support.git import SHORT_COMMIT
from boostdrift.support.listing import is_excluded
from boostdrift.support.threads import map_at_once
from boostdrift.support.trees import changed_files

# A change to these alone is a plain upgrade. Whether a case is run never depends on this list.
NOT_CODE = (
    "*requirements*.txt", "*requirements*.in", "requirements/*", "*constraints*.txt",
    "*.lock", "pylock*.toml", "pyproject.toml", "Pipfile",
    ".python-version", "boostdrift.yaml", "*.md", "*.rst",
)  # fmt: skip
# Where cases are declared, these are our own settings and what `dvc repro` writes.
PIPELINE_FILES = ("/params.yaml", *(f"/{path}" for path in layout.OUTPUTS))


@dataclass(frozen=True)
class Sides:
    old: Side
    new: Side
    # What the user calls the old side, where it is a revision.
    revision: str | None = None
    # Pin files that changed, and that neither side's environment comes from.
    unjudged_files: list[str] = field(default_factory=list)

    @property
    def both(self) -> tuple[Side, Side]:
        return self.old, self.new

    @property
    def library_changes(self) -> dict[str, list[str | None]]:
        return version_changes(self.old.lock, self.new.lock)

    @property
    def leaves_out_commits(self) -> bool:
        """Whether the check itself chose the last commit as the base for a change to code."""
        commit = self.new.tree.commit or ""
        return self.revision == commit[:SHORT_COMMIT] and self.code_differs

    def keeps(self, path: str) -> bool:
        """Whether both sides have this file, with the same content."""
        return path in self.new.tree.files and path not in self._changed_files

    @cached_property
    def _changed_files(self) -> set[str]:
        return set(changed_files(self.old.tree, self.new.tree))

    @cached_property
    def changed_code(self) -> list[str]:
        globs = [*NOT_CODE, *(PIPELINE_FILES if self.new.settings.project else ())]
        project = self.new.tree.project
        locks = {*self.old.lock.files, *self.new.lock.files}
        code = {
            x
            for x in self._changed_files - locks
            if x.endswith(".py") or not is_excluded(x, globs, project)
        }
        if _tool_settings(self.old) != _tool_settings(self.new):
            code.add(str(PurePosixPath(project, "pyproject.toml")))
        return sorted(code)

    @property
    def code_differs(self) -> bool:
        return bool(self.changed_code)

    @property
    def has_unjudged_own_code(self) -> bool:
        """Whether the sides have different copies of boostdrift, and their fits would not run both.

        A team's cases are fitted by the copy that makes the check, whichever its locks name.
        """
        if self.old.own_code != self.new.own_code:
            return not all(side.runs_own_package for side in self.both)
        old, new = (x.lock.left_out_pins or x.lock.versions.get(PACKAGE.name) for x in self.both)
        return bool(old and new) and old != new

    def prepare(self) -> None:
        """Builds both environments at once, where they have not been built before."""
        map_at_once(lambda side: dependencies(side.lock), self.both)


def _tool_settings(side: Side) -> dict[str, object]:
    """What pyproject.toml holds beside the packages, which may include settings for training."""
    path = side.tree.source("pyproject.toml")
    try:
        tools = tomllib.loads(path.read_text(encoding="utf-8-sig")).get("tool", {}) if path else {}
    except ValueError:
        return {}  # No tool can read its settings from such a file.
    installers = ("uv", "poetry", "pdm", "pixi")
    return {name: table for name, table in tools.items() if name not in installers}


def version_changes(old: Lock, new: Lock) -> dict[str, list[str | None]]:
    both = ((x, [old.versions.get(x), new.versions.get(x)]) for x in {*old.versions, *new.versions})
    return {name: versions for name, versions in sorted(both) if versions[0] != versions[1]}
