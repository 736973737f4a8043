"""The working folder of a team's code."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from shutil import copy2, copytree
from tempfile import mkdtemp
from typing import TYPE_CHECKING

from boostdrift.running.mounts import namespaces_work
from boostdrift.running.sandbox import GuardedSandbox, KernelSandbox, Sandbox, window_beside
from boostdrift.support.git import also_read_objects_in
from boostdrift.support.loans import Loan
from boostdrift.support.scratch import remove
from boostdrift.support.trees import Copies, Tree

if TYPE_CHECKING:
    from boostdrift.sides.environments.locks import Lock


@dataclass(frozen=True)
class Place:
    """The top of a repository's files, the project's folder, and its editable installs.

    The paths are those that the code sees, once it is inside the sandbox.
    """

    top: Path
    project: Path
    site: Path | None = None
    sandbox: Sandbox | None = None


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
    """Each lease is a clean copy of the tree in a sandbox, so nothing done there has any effect."""

    def __init__(self, tree: Tree, lock: "Lock | None", folder: Path, most: int) -> None:
        self.tree, self._lock, self._folder = tree, lock, folder
        self._loans = tree.loans if namespaces_work() else []
        self._copies = Copies(tree, folder / "copies", most, self._loans)
        self._installs: dict[Path, Path] = {}

    def stop_borrowing(self) -> None:
        """From now on the copies hold all the data."""
        self._loans = []

    @contextmanager
    def lease(self) -> Iterator[Place]:
        loans = self._loans
        with self._copies.lease(loans) as copy:
            private = Path(mkdtemp(dir=self._folder))
            try:
                sandbox = self._sandbox(copy, private, loans)
                top = sandbox.top
                yield Place(top, top / self.tree.project, self._site(sandbox), sandbox)
            finally:
                remove(private)

    def _sandbox(self, copy: Path, private: Path, loans: list[Loan]) -> Sandbox:
        if not namespaces_work():
            return GuardedSandbox(self.tree, copy, private)
        # The side's Python may come from an environment that lies in the checkout.
        checkout, kept = self.tree.checkout, []
        base = self._lock.interpreter.path.resolve().parent.parent if self._lock else None
        if base and checkout and checkout in base.parents:
            kept.append(base)
        sandbox = KernelSandbox(self.tree, copy, private, loans, kept)
        window_beside(copy).mkdir(exist_ok=True)
        if self.tree.history and self.tree.commit:
            also_read_objects_in(copy, sandbox.original(self.tree.history.common))
        return sandbox

    def _site(self, sandbox: Sandbox) -> Path | None:
        if not (self._lock and self._lock.local_projects):
            return None
        copy = sandbox.copy
        if copy in self._installs:
            copytree(self._installs[copy] / "built", copy, dirs_exist_ok=True)
        else:
            self._installs[copy] = self._install(self._lock, copy, sandbox.top)
        return self._installs[copy] / "site"

    def _install(self, lock: "Lock", copy: Path, top: Path) -> Path:
        from boostdrift.sides.environments.building import install_local_projects

        folder = Path(mkdtemp(dir=self._folder))
        install_local_projects(lock, copy, folder / "site")
        # An editable install is a pointer to its sources, which the code finds at `top`.
        for pointer in (*folder.glob("site/*.pth"), *folder.glob("site/*.py")):
            pointer.write_bytes(pointer.read_bytes().replace(bytes(copy), bytes(top)))
        # A build can add files such as _version.py to the copy, and every later lease needs them.
        (folder / "built").mkdir()
        for name in self.tree.written(copy):
            (folder / "built" / name).parent.mkdir(parents=True, exist_ok=True)
            copy2(copy / name, folder / "built" / name)
        return folder
