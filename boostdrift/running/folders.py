"""The working folder of a team's code."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from shutil import copy2, copytree
from typing import TYPE_CHECKING

from boostdrift.support.trees import Copies, Tree

if TYPE_CHECKING:
    from boostdrift.sides.environments.locks import Lock


@dataclass(frozen=True)
class Place:
    """The top of a repository's files, the project's folder, and its editable installs."""

    top: Path
    project: Path
    site: Path | None = None


class ProjectFolder(ABC):
    # The files that go to a Dask worker, which shares no folder with the host.
    tree: Tree

    @abstractmethod
    def lease(self) -> AbstractContextManager[Place]: ...


class InPlace(ProjectFolder):
    """The project's own folder, in which `dvc repro` runs its estimators."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree

    @contextmanager
    def lease(self) -> Iterator[Place]:
        yield Place(Path.cwd(), Path.cwd())


class ScratchCopies(ProjectFolder):
    """Each lease is a clean copy of the tree, so that nothing written there has any effect."""

    def __init__(self, tree: Tree, lock: "Lock | None", folder: Path, most: int) -> None:
        self.tree, self._lock, self._folder = tree, lock, folder
        self._copies = Copies(tree, folder / "copies", most)
        self._installs: dict[Path, Path] = {}

    @contextmanager
    def lease(self) -> Iterator[Place]:
        with self._copies.lease() as top:
            yield Place(top, top / self.tree.project, self._site(top))

    def _site(self, top: Path) -> Path | None:
        if not (self._lock and self._lock.local_projects):
            return None
        if top in self._installs:
            copytree(self._installs[top] / "built", top, dirs_exist_ok=True)
        else:
            self._installs[top] = self._install(self._lock, top)
        return self._installs[top] / "site"

    def _install(self, lock: "Lock", top: Path) -> Path:
        from tempfile import mkdtemp

        from boostdrift.sides.environments.building import install_local_projects

        folder = Path(mkdtemp(dir=self._folder))
        install_local_projects(lock, top, folder / "site")
        # A build can add files such as _version.py to the copy, and every later lease needs them.
        (folder / "built").mkdir()
        for name in self.tree.written(top):
            (folder / "built" / name).parent.mkdir(parents=True, exist_ok=True)
            copy2(top / name, folder / "built" / name)
        return folder
