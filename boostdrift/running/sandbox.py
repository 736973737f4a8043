"""What keeps one run of a team's code from doing harm: the kernel, or else a guard in Python."""

import json
import os
import stat
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import psutil

from boostdrift.running import mounts
from boostdrift.running.worker.namespaces import Mount
from boostdrift.support import copying
from boostdrift.support.errors import UserError
from boostdrift.support.files import cache_folder
from boostdrift.support.listing import is_internal
from boostdrift.support.lists import some
from boostdrift.support.loans import Loan, hide_unwanted
from boostdrift.support.trees import Tree
from boostdrift_recorder.guard import listening_ports

# How a process confines itself: "namespaces" or "guard" with its settings, and "variables".
Confinement = dict[str, Any]
# A run may add to these parts of our cache: compiled code, and the trials of a search.
OPEN_CACHES = ("bytecode", "searches")


class Sandbox(ABC):
    """`copy` is the scratch copy, and `private` a folder that lasts as long as the run."""

    # The top of the repository as the code sees it.
    top: Path
    loans: Sequence[Loan] = ()

    def __init__(self, tree: Tree, copy: Path, private: Path) -> None:
        self.tree, self.copy, self.private = tree, copy, private

    @property
    def borrowed_files(self) -> frozenset[str]:
        return frozenset().union(*(loan.files for loan in self.loans))

    @property
    def borrowed_folders(self) -> set[str]:
        return {path.rpartition("/")[0] for loan in self.loans for path in loan.files}

    @abstractmethod
    def confine(
        self, network: bool = False, writable: Sequence[Path] = (), without: Collection[str] = ()
    ) -> AbstractContextManager[Confinement]:
        """Wraps the run. `without` are paths that it must not find, from the top or absolute."""

    @abstractmethod
    def original(self, path: Path) -> Path:
        """Where the run finds the user's own version of a file."""

    def can_take_out(self, path: str) -> bool:
        """Whether `without` can name this path outside the repository."""
        return False

    def written_outside(self) -> list[str]:
        return []

    def _writable(self, more: Sequence[Path]) -> list[Path]:
        return [folder.resolve() for folder in (*more, *map(cache_folder, OPEN_CACHES))]


class KernelSandbox(Sandbox):
    """The copy appears at the checkout's own path. Only disposable folders are writable."""

    def __init__(
        self, tree: Tree, copy: Path, private: Path, loans: list[Loan], kept: Sequence[Path] = ()
    ) -> None:
        """`kept` are folders that the run needs, and that the copy would cover."""
        super().__init__(tree, copy, private)
        self.top, self.loans, self._kept = tree.checkout or copy, loans, kept
        self._views: list[Mount] = []

    @contextmanager
    def confine(
        self, network: bool = False, writable: Sequence[Path] = (), without: Collection[str] = ()
    ) -> Iterator[Confinement]:
        for folder in mounts.home_and_temporary_folders():
            self._views += mounts.disposable(folder, self.private)
        for path in sorted(filter(os.path.isabs, without)):
            if {*map(str, Path(path).parents)}.isdisjoint(without):
                mounts.take_out(self._views, Path(path))
        inside = [path for path in without if not Path(path).is_absolute()]
        copying.take_out(self.copy, inside)
        planned = [*self._views, Mount("memory", "/dev/shm"), *self._copy_mounts(inside)]
        for folder in (cache_folder("").resolve(), *self._kept):
            planned.append(Mount("read-only", str(folder), str(folder)))
        for folder in self._writable(writable):
            planned.append(Mount("writable", str(folder), str(folder)))
        planned.sort(key=lambda mount: len(Path(mount.target).parts))
        planned += mounts.sockets(network)
        namespaces = {"mounts": [list(mount) for mount in planned], "network": network}
        yield {"namespaces": namespaces, "variables": {}}

    def original(self, path: Path) -> Path:
        if not path.is_relative_to(self.top):
            return path
        return window_beside(self.copy) / path.relative_to(self.top)

    def can_take_out(self, path: str) -> bool:
        return any(map(Path(path).is_relative_to, mounts.home_and_temporary_folders()))

    def written_outside(self) -> list[str]:
        found = []
        for view in self._views:
            if view.kind != "read-only":
                for path, status in copying.entries(Path(view.upper or view.source)):
                    if stat.S_ISREG(status.st_mode):
                        found.append(f"{view.target}/{path}")
        return found

    def _copy_mounts(self, without: list[str]) -> list[Mount]:
        planned = [Mount("writable", str(self.top), str(self.copy))]
        if self.tree.checkout:
            planned.append(Mount("read-only", str(self.original(self.top)), str(self.top)))
        loans = [loan for loan in self.loans if loan.folder not in without]
        if loans:
            hide_unwanted(self.copy, loans, [*self.tree.left_out, *without])
        for loan in loans:
            target, upper = self.top / loan.folder, self.copy / loan.folder
            upper.mkdir(parents=True, exist_ok=True)
            planned.append(mounts.overlay(target, loan.source, upper, self.private))
        return planned


class GuardedSandbox(Sandbox):
    """For a machine that forbids namespaces. The guard sees only what Python itself does."""

    def __init__(self, tree: Tree, copy: Path, private: Path) -> None:
        super().__init__(tree, copy, private)
        self.top = copy
        # These differ from run to run, and the code may print them.
        self.own_folders = [str(copy)]

    @contextmanager
    def confine(
        self, network: bool = False, writable: Sequence[Path] = (), without: Collection[str] = ()
    ) -> Iterator[Confinement]:
        copying.take_out(self.copy, without)
        before = self._checkout_state()
        # A socket's path has a short limit, which a folder inside the cache would exceed.
        with TemporaryDirectory(prefix="bd", ignore_cleanup_errors=True) as temporary:
            folders = [self.copy, self.private, Path(temporary), *writable]
            rules = {
                "writable": list(map(str, self._writable(folders))),
                "network": network,
                "services": sorted(listening_ports()),
            }
            home = self._make_home(network)
            self.own_folders += [temporary, str(home)]
            variables = {"HOME": str(home), "XDG_CACHE_HOME": str(home / ".cache")}
            variables |= {"TMPDIR": temporary, "BOOSTDRIFT_GUARD": json.dumps(rules)}
            yield {"guard": rules, "variables": variables}
        changed = {path for path, _ in before.items() ^ self._checkout_state().items()}
        if changed:
            raise UserError(
                f"{some(sorted(changed), 3)} in your checkout changed while your code ran. This "
                "machine forbids Linux namespaces, so only Python's own writes can be refused. "
                "Look at `git status`, and have the code use paths relative to the project."
            )

    def original(self, path: Path) -> Path:
        return path

    def _make_home(self, network: bool) -> Path:
        """Hidden folders hold caches, which would be shared, and logins, which need the network."""
        home = self.private / "home"
        home.mkdir()
        with suppress(OSError):
            for entry in Path.home().iterdir():
                is_hidden_folder = entry.name.startswith(".") and entry.is_dir()
                if not is_hidden_folder or (network and entry.name != ".cache"):
                    (home / entry.name).symlink_to(entry)
        return home

    def _checkout_state(self) -> dict[str, copying.Signature | None]:
        checkout, state = self.tree.checkout, {}
        if checkout is None:
            return {}
        logs = _files_held_open()
        for folder in {"", *self.tree.folders}:
            with suppress(OSError):
                for entry in list(os.scandir(checkout / folder)):
                    path = f"{folder}/{entry.name}".lstrip("/")
                    if not (is_internal(path) or entry.path in logs):
                        state[path] = None if entry.is_dir() else copying.signature(entry.stat())
        return state


def window_beside(copy: Path) -> Path:
    """An empty folder, in which a run sees the user's checkout that its copy covers."""
    return copy.with_name("checkout")


def _files_held_open() -> set[str]:
    """The output of this check may go to a file in the checkout, also through `tee`."""
    found = set()
    for pid in psutil.pids():
        with suppress(OSError, psutil.Error):
            if os.getpgid(pid) == os.getpgrp():
                files = psutil.Process(pid).open_files()
                found |= {file.path for file in files if file.mode != "r"}
    return found
