"""The tables of a check, each made once by the host so that both sides get the same rows."""

from dataclasses import replace
from pathlib import Path

from boostdrift.comparison.revisions import pointer_differs
from boostdrift.data.sources import make_table
from boostdrift.pipeline.jobs import JobFactory
from boostdrift.settings.datasets import Split
from boostdrift.settings.project import Project
from boostdrift.settings.tables import UserTable
from boostdrift.support import archive
from boostdrift.support.files import file_digest


class SharedTables:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        # The files that the old side takes from the workspace.
        self.lent: list[Path] = []
        self._origins: dict[tuple[Path, str], str] = {}

    def factory(self, project: Project) -> JobFactory:
        return JobFactory(project, lambda name: self._path(project, name))

    def origin(self, project: Project, name: str) -> str:
        """A digest of what a table is made from, which spares making it."""
        if (project.root, name) not in self._origins:
            settings, content = project.datasets[name], None
            if isinstance(settings, UserTable):
                file = self._root(project, settings) / settings.file
                content = file_digest(file) if file.is_file() else None
            split = Split(settings.split.method, settings.split.column)
            self._origins[project.root, name] = archive.digest(
                [replace(settings, split=split), content]
            )
        return self._origins[project.root, name]

    def differs_under_dvc(self, project: Project, name: str) -> bool:
        """Whether the project's revision points at other data than the workspace has."""
        settings = project.datasets[name]
        if not isinstance(settings, UserTable) or (project.root / settings.file).exists():
            return False
        return pointer_differs(Path(settings.file), project.root)

    def _path(self, project: Project, name: str) -> Path:
        path, settings = self.folder / f"{self.origin(project, name)}.npz", project.datasets[name]
        if not path.exists():
            root = self._root(project, settings) if isinstance(settings, UserTable) else Path()
            make_table(settings, root).save(path)
        return path

    def _root(self, project: Project, settings: UserTable) -> Path:
        if (project.root / settings.file).exists() or project.root == Path():
            return project.root
        self.lent.append(Path(settings.file))
        return Path()
