"""The locks that `upgrade` proposes. Tools write them in scratch copies, never in the checkout."""

import shutil
from collections.abc import Collection, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp

from packaging.specifiers import SpecifierSet

from boostdrift.check.choosing import with_lock_in
from boostdrift.check.upgrade_findings import OutOfRange
from boostdrift.sides.environments.finding import find_locks, label
from boostdrift.sides.environments.locks import read_lock
from boostdrift.sides.environments.releases import releases_after
from boostdrift.sides.environments.writers import writer_of
from boostdrift.sides.environments.writers.drafts import Ceilings, Draft
from boostdrift.sides.request import Request
from boostdrift.sides.side import Side
from boostdrift.support.errors import UserError
from boostdrift.support.files import replacing
from boostdrift.support.progress import progress
from boostdrift.support.threads import map_at_once

# A tool may build the project to learn its dependencies. That takes its code, but not its data.
LARGEST_SOURCE = 2**20
ALWAYS_COPIED = (".whl", ".tar.gz", ".toml", ".lock", ".python-version")


@dataclass(frozen=True)
class Proposal:
    side: Side
    # By their paths from the top, the files that differ, and where their new content lies.
    files: Mapping[str, Path]


class Proposals:
    def __init__(self, present: Side, request: Request) -> None:
        self._present, self._request, tree = present, request, present.tree
        named = request.lock or present.settings.compare.lock
        found = find_locks(tree.root / tree.project, tree.root, named)
        # The lock that is judged, and then any that are exported from it.
        self._locks = [label(file, tree.root) for file in found]
        self._writer = writer_of(found[0])
        if present.lock.moved:
            raise UserError(
                f"{present.lock.source} cannot be installed as it is for Python "
                f"{present.lock.python}. Run `upgrade` with the Python that it was written for."
            )
        self._original = self._copy(Path(mkdtemp(dir=present.scratch)).resolve(), tree.files)

    def newest(self, ceilings: Ceilings) -> Proposal:
        top = Path(mkdtemp(dir=self._present.scratch)).resolve()
        self._copy(top, self._original)
        with progress(f"Updating a copy of {self._present.lock.source}", 1):
            self._update(top, self._locks[0], ceilings)
            for export in self._locks[1:]:
                before, after = self._present.lock, self._draft(top, self._locks[0]).lock
                moved = [pin for pin in after.pins if before.versions.get(pin.name) != pin.shown]
                self._update(top, export, {pin.name: pin.version for pin in moved})
        changed = {
            path: top / path
            for path, original in self._original.items()
            if (top / path).read_bytes() != original.read_bytes()
        }
        return Proposal(with_lock_in(self._present, top, changed, self._request), changed)

    def out_of_range(self, packages: Collection[str]) -> list[OutOfRange]:
        lock = self._present.lock
        ranges = self._writer.own_ranges(self._draft(self._present.tree.root, self._locks[0]))
        capped = []
        for name, allowed in sorted(ranges.items()):
            if name in packages and any(part.operator[0] != ">" for part in SpecifierSet(allowed)):
                capped.append(name)
        later = map_at_once(lambda name: releases_after(lock, name), capped)
        return [
            OutOfRange(name, lock.versions[name], ranges[name], releases[-1])
            for name, releases in zip(capped, later, strict=True)
            if releases and releases[-1] not in SpecifierSet(ranges[name])
        ]

    def write(self, proposal: Proposal) -> None:
        """Every file is written beside its place before any of them takes it."""
        with ExitStack() as drafts:
            for path, content in proposal.files.items():
                file = (self._present.checkout / path).resolve()
                if not file.is_file() or file.read_bytes() != self._original[path].read_bytes():
                    raise UserError(
                        f"{path} was changed during the search, so nothing was written. Run "
                        "`upgrade` again."
                    )
                stream = drafts.enter_context(replacing(file))
                stream.write(content.read_bytes())
                stream.flush()
                shutil.copymode(file, stream.name)

    def _update(self, top: Path, lock: str, ceilings: Ceilings) -> None:
        draft = self._draft(top, lock)
        if own := {name: ceilings[name] for name in ceilings if name in draft.lock.versions}:
            writer_of(draft.file).write(draft, own)

    def _draft(self, top: Path, name: str) -> Draft:
        present, project = self._present.lock, top / self._present.tree.project
        named, python = label(top / name, project), self._request.python
        lock = read_lock(project, top, python=python, named=named, without=present.left_out)
        return Draft(top / name, top, lock)

    def _copy(self, top: Path, files: Mapping[str, Path]) -> dict[str, Path]:
        tree, copied = self._present.tree, {}
        for path, source in files.items():
            is_source = path not in tree.ignored and tree.sizes[path] <= LARGEST_SOURCE
            is_for_locking = path.endswith(ALWAYS_COPIED) or path in self._present.lock.files
            if (is_source or is_for_locking) and source.is_file():
                (top / path).parent.mkdir(parents=True, exist_ok=True)
                copied[path] = shutil.copyfile(source, top / path)
        (top / tree.project).mkdir(parents=True, exist_ok=True)
        return copied
