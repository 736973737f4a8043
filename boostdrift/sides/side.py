"""One side of a check: a tree of files, its lock and its Python."""

import platform
import re
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from tempfile import mkdtemp

from boostdrift.running import code
from boostdrift.running.calls import Environment
from boostdrift.running.folders import ScratchCopies
from boostdrift.running.machine import usable_cores
from boostdrift.sides.environments.locks import Lock
from boostdrift.sides.settings import Settings
from boostdrift.support.copying import CODE_SUFFIXES
from boostdrift.support.files import PACKAGE, text_digest
from boostdrift.support.listing import parents
from boostdrift.support.processor import processor_digest
from boostdrift.support.trees import Tree

# Code and settings stay in every copy. They may be what keeps a command from uploading its model.
NEVER_REMOVED = re.compile(
    rf"({'|'.join(map(re.escape, CODE_SUFFIXES))})$|\.env($|\.)|\.(dvc|egg-info)($|/)"
)


@dataclass(frozen=True, eq=False)
class Side:
    tree: Tree
    lock: Lock
    settings: Settings
    # The check's scratch folder.
    scratch: Path

    def under(self, lock: Lock) -> "Side":
        """The same files with other packages."""
        return replace(self, lock=lock)

    @property
    def checkout(self) -> Path:
        """The top of the user's own files."""
        assert self.tree.checkout
        return self.tree.checkout

    def is_versioned(self, path: str) -> bool:
        """Whether Git, or a .dvc file, holds this file."""
        pointers = (f"{x}.dvc" for x in (*parents(path), path))
        return not self.tree.tracked.isdisjoint([path, *pointers])

    def is_removable(self, path: str) -> bool:
        """Whether a command may be tried without this file, to see if it makes the file itself."""
        is_plain_file = path in self.tree.files and path not in self.tree.links
        return is_plain_file and not (NEVER_REMOVED.search(path) or self.is_versioned(path))

    @cached_property
    def folder(self) -> Path:
        return Path(mkdtemp(dir=self.scratch))

    @cached_property
    def copies(self) -> ScratchCopies:
        # Two threads may both get here, and their copies must not be the same folders.
        folder, most = Path(mkdtemp(dir=self.scratch)), self.settings.run.workers or usable_cores()
        return ScratchCopies(self.tree, self.lock, folder, most)

    @cached_property
    def own_package(self) -> Path | None:
        """The source of boostdrift in this tree, where the project is boostdrift itself."""
        source = self.tree.source(f"{PACKAGE.name}/stage.py")
        return source.parent if source else None

    @cached_property
    def own_code(self) -> code.Code:
        return code.package_code(code.IN_WORKERS, self.own_package) if self.own_package else {}

    @cached_property
    def runs_own_package(self) -> bool:
        """A tree's own boostdrift does its fits, if it can exchange messages with this one."""
        own, ours = self.own_package, code.package_code(code.MESSAGES)
        return own is not None and code.package_code(code.MESSAGES, own) == ours

    @cached_property
    def fitting_code(self) -> code.Code:
        return self.own_code if self.runs_own_package else code.package_code(code.IN_WORKERS)

    @cached_property
    def environment(self) -> Environment:
        sources = self.fitting_code | code.recorder_code()
        # That file turns recording on in a command, and has no work to do in a worker.
        del sources["sitecustomize.py"]
        return Environment(sources, self.lock)

    @cached_property
    def platform(self) -> list[object]:
        """Fits from another kind of machine would pass for drift."""
        return [self.lock.python, platform.libc_ver(), processor_digest()]

    @cached_property
    def fingerprint(self) -> str:
        """A digest of the whole side, which is what a team's own code may depend on."""
        return text_digest([self.platform, self.environment.key, self.tree.digest])
