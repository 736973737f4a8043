"""The tables of declared cases. The host makes each once, so that both sides get the same rows."""

from dataclasses import replace
from functools import cache
from pathlib import Path
from threading import RLock

from boostdrift.comparison.sides.side import Side
from boostdrift.data.generators import fresh_sample
from boostdrift.data.holdouts import Holdout
from boostdrift.data.sources import make_table
from boostdrift.data.splits import replicate_seed
from boostdrift.data.table import Table
from boostdrift.pipeline.jobs import JobFactory
from boostdrift.settings.datasets import Dataset, Generated, Split
from boostdrift.settings.project import Project
from boostdrift.settings.tables import UserTable
from boostdrift.support import archive
from boostdrift.support.files import file_digest


class Tables:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        # Cases are prepared from several threads, and a table is read lazily from one open file.
        self.guard = RLock()
        self.factory = cache(self._factory)
        self.origin = cache(self._origin)
        self.fresh = cache(self._fresh)
        # Files that the old revision lacks, and that were read from the workspace.
        self.from_workspace: set[str] = set()

    def root(self, side: Side, settings: Dataset) -> Path:
        """The folder from which a data set's file is read."""
        folder = side.tree.root / side.tree.project
        if not isinstance(settings, UserTable) or folder == Path.cwd():
            return Path()
        if (folder / settings.file).is_file():
            return folder
        self.from_workspace.add(settings.file)
        return Path()

    def has_other_version(self, side: Side, settings: Dataset) -> bool:
        """Whether DVC or Git LFS points this side at other content than the workspace's."""
        if not isinstance(settings, UserTable) or self.root(side, settings) != Path():
            return False
        source, here = side.tree.source(settings.file), Path(settings.file)
        if source is None:
            return any(here.absolute().is_relative_to(side.checkout / x) for x in side.tree.absent)
        return here.exists() and not source.samefile(here)

    def _factory(self, side: Side) -> JobFactory:
        return JobFactory(project_of(side), lambda name: self._path(side, name))

    def _origin(self, side: Side, name: str) -> str:
        """A digest of what a table is made from, which spares making it."""
        settings, content = project_of(side).datasets[name], None
        if isinstance(settings, UserTable):
            file = self.root(side, settings) / settings.file
            content = file_digest(file) if file.is_file() else None
        split = Split(settings.split.method, settings.split.column)
        return archive.digest([replace(settings, split=split), content])

    def _path(self, side: Side, name: str) -> Path:
        path, settings = (
            self._folder / f"{self.origin(side, name)}.npz",
            project_of(side).datasets[name],
        )
        if not path.exists():
            make_table(settings, self.root(side, settings)).save(path)
        return path

    def _fresh(
        self, settings: Generated, train_rows: int, number: int
    ) -> tuple[Table, Path, Holdout] | None:
        """A new table from the same generator, where it can make one."""
        drawn = fresh_sample(settings, replicate_seed(settings.seed, number + 1), train_rows)
        if drawn is None:
            return None
        path = self._folder / f"fresh-{drawn[0].digest[:32]}.npz"
        drawn[0].save(path)
        return drawn[0], path, drawn[1]


def project_of(side: Side) -> Project:
    assert side.settings.project
    return side.settings.project
