"""The tables of declared cases. The host makes each once, so that both sides get the same rows."""

from collections.abc import Callable
from dataclasses import replace
from filecmp import cmp
from functools import cache
from os.path import normpath
from pathlib import Path
from tempfile import mkdtemp
from threading import RLock
from typing import cast

from boostdrift.data.generators import fresh_sample
from boostdrift.data.holdouts import Holdout
from boostdrift.data.sources import make_table
from boostdrift.data.splits import Draw, Sample, replicate_seed, sample_of
from boostdrift.data.table import Table
from boostdrift.running import code
from boostdrift.running.runner import Runner
from boostdrift.settings.datasets import Dataset, Generated, Split
from boostdrift.settings.project import Project
from boostdrift.settings.tables import UserTable
from boostdrift.sides.side import Side
from boostdrift.study.pipeline.jobs import JobFactory
from boostdrift.study.pipeline.libraries import installed_versions
from boostdrift.support import archive
from boostdrift.support.copying import copy_file
from boostdrift.support.files import file_digest


class Tables:
    def __init__(self, folder: Path, runner: Runner) -> None:
        self._folder, self._runner = folder, runner
        # Cases are prepared from several threads, and a table is read lazily from one open file.
        self.guard = RLock()
        self.factory = cache(self._factory)
        self.origin = cache(self._origin)
        self.fresh = cache(self._fresh)
        # Files that the old revision lacks, and that were read from the workspace.
        self.from_workspace: set[str] = set()

    def lacks_file(self, side: Side, settings: Dataset) -> bool:
        """Whether DVC or Git LFS points this side at content that is not on this machine."""
        if not isinstance(settings, UserTable) or side.tree.source(settings.file):
            return False
        path = side.tree.root / side.tree.project / settings.file
        return any(
            Path(normpath(path)).is_relative_to(side.tree.root / x) for x in side.tree.absent
        )

    def sample(self, table: Table, rule: Split, draw: Draw, outer: Holdout, number: int) -> Sample:
        def draw_rows() -> Sample:
            return sample_of(table, rule, draw, outer, number)

        # Only validation rows are drawn by scikit-learn.
        if not draw.validation:
            return draw_rows()
        return cast(Sample, self._cached([table.digest, rule, draw, outer, number], draw_rows))

    def _factory(self, side: Side) -> JobFactory:
        return JobFactory(project_of(side), lambda name: self._path(side, name), self._cached)

    def _cached(self, inputs: list[object], compute: Callable[[], object]) -> object:
        """Splitting rows imports scikit-learn, which would be half the time of a repeated check."""
        key = archive.digest([inputs, _splitting_code()])[:32]
        if not (found := self._runner.recall([key])):
            found[key] = compute()
            self._runner.keep(key, found[key])
        return found[key]

    def _origin(self, side: Side, name: str) -> str:
        """A digest of what a table is made from, which spares making it."""
        settings, content = project_of(side).datasets[name], None
        if isinstance(settings, UserTable):
            file = self._file(side, settings)
            content = file_digest(file) if file.is_file() else None
        split = Split(settings.split.method, settings.split.column)
        return archive.digest([replace(settings, split=split), content])

    def _file(self, side: Side, settings: UserTable) -> Path:
        """A revision's file may lie in the store of DVC or Git LFS, under another name."""
        name = normpath(Path(side.tree.project, settings.file))
        if side.tree.root != side.checkout and not side.is_versioned(name):
            self.from_workspace.add(settings.file)
        return side.tree.source(settings.file) or Path(settings.file)

    def _path(self, side: Side, name: str) -> Path:
        path = self._folder / f"{self.origin(side, name)}.npz"
        if not path.exists():
            settings = project_of(side).datasets[name]
            make_table(settings, self._root(side, settings)).save(path)
        return path

    def _root(self, side: Side, settings: Dataset) -> Path:
        """A folder in which a data set's file has the name that the settings give it."""
        if not isinstance(settings, UserTable):
            return Path()
        source, here = self._file(side, settings), Path(settings.file)
        if not source.is_file() or (here.is_file() and cmp(source, here, shallow=False)):
            return Path()
        root = Path(mkdtemp(dir=self._folder), side.tree.project)
        for folder in (root, (root / here).parent):
            folder.mkdir(parents=True, exist_ok=True)
        copy_file(source, root / here)
        return root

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


@cache
def _splitting_code() -> object:
    ours = code.code_digest(code.package_code(["data/*.py"]))
    return [ours, installed_versions(["numpy", "scikit-learn"])]


def project_of(side: Side) -> Project:
    assert side.settings.project
    return side.settings.project
