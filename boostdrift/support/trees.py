"""The files of one side of a check, and the scratch copies in which its code runs."""

import hashlib
import json
import os
import posixpath
import shutil
import stat
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from queue import LifoQueue

from boostdrift.support import copying
from boostdrift.support.files import file_digest, replacing
from boostdrift.support.git import History, make_repository
from boostdrift.support.listing import MARKERS, is_internal, parents
from boostdrift.support.loans import Loan, choose_loans, uncover
from boostdrift.support.scratch import remove

# An ignored file that is larger, or one of more, is known by its size and time, and is not read.
LARGEST_READ, MOST_READ = 2**16, 1000
# The bytes that the copies of one tree may take together, unless a single copy is larger.
ROOM_FOR_COPIES = 2 * 10**9
MOST_LINKS = 40


@dataclass(frozen=True, eq=False)
class Tree:
    """Paths count from the repository's top, with forward slashes."""

    # Where each file's content lies. A link that stays a link is listed here and in `links`.
    files: Mapping[str, Path]
    # The top of a folder in which the tracked files can be read in place. Never write there.
    root: Path
    # The project's folder, "." at the top.
    project: str = "."
    tracked: frozenset[str] = frozenset()
    commit: str | None = None
    ignored: frozenset[str] = frozenset()
    links: Mapping[str, str] = field(default_factory=dict)
    # Folders that a copy has even if they are empty.
    folders: frozenset[str] = frozenset()
    # Data of DVC or Git LFS that this side should have, and that is not on this machine.
    absent: tuple[str, ...] = ()
    # What a copy holds in place of these files, or in addition to them.
    overrides: Mapping[str, str] = field(default_factory=dict)
    exclude: tuple[str, ...] = ()
    history: History | None = None
    # Where the data that Git does not hold lies: the checkout, under the empty path, and each
    # folder that a link leads to. Empty on a machine that has only a packed copy.
    lenders: Mapping[str, Path] = field(default_factory=dict)
    # What the lenders hold, and this tree does not.
    left_out: frozenset[str] = frozenset()
    _copies: dict[Path, dict[str, copying.Signature]] = field(
        default_factory=dict, init=False, repr=False
    )

    @cached_property
    def digest(self) -> str:
        digest = hashlib.sha256(os.fsencode(self.project))
        for path in sorted(self.files):
            digest.update(ascii((path, self._identity(path))).encode())
        return digest.hexdigest()

    @cached_property
    def sizes(self) -> dict[str, int]:
        return {path: os.lstat(source).st_size for path, source in self.files.items()}

    @property
    def checkout(self) -> Path | None:
        return self.lenders.get("")

    @cached_property
    def loans(self) -> list[Loan]:
        """What a copy can borrow where overlays work."""
        if not self.lenders:
            return []
        linked = tuple(f"{folder}/" for folder in self.lenders if folder)
        data = {}
        for path, source in self.files.items():
            is_data = path in self.ignored or path.startswith(linked)
            if is_data and path not in self.links and path not in self.overrides:
                data[path] = source
        return choose_loans(data, self.sizes, self.lenders)

    def source(self, path: str | Path) -> Path | None:
        """Where to read a file, given its path from the project's folder."""
        name = posixpath.normpath(posixpath.join(self.project, path))
        for _ in range(MOST_LINKS):
            link = next((x for x in (*parents(name), name) if x in self.links), None)
            if link is None:
                return self.files.get(name)
            target = posixpath.join(posixpath.dirname(link), self.links[link])
            name = posixpath.normpath(target + name.removeprefix(link))
        return None

    def copy_to(self, top: Path, loans: Sequence[Loan] = ()) -> None:
        """Make `top` a copy of all that is not borrowed. A later call only undoes changes."""
        top.mkdir(parents=True, exist_ok=True)
        wanted = self.copied_files(loans)
        folders = self._copied_folders(wanted, loans)
        intact = self._remove_changes(top, folders, bool(loans))
        missing = [path for path in wanted if path not in intact]
        copying.require_room(top, {path: self.sizes.get(path, 0) for path in missing})
        for folder in folders:
            (top / folder).mkdir(parents=True, exist_ok=True)
        for path in missing:
            self._place(path, top / path)
            intact[path] = self._set_times(path, top / path)
        self._copies[top] = intact
        make_repository(top, self.history, self.commit)

    def copied_files(self, loans: Sequence[Loan]) -> set[str]:
        return {*self.files, *self.overrides}.difference(*(loan.files for loan in loans))

    def written(self, top: Path) -> list[str]:
        """The files that were created or changed in a copy, from its top."""
        copied, found = self._copies[top], dict(copying.entries(top))
        marked = {posixpath.dirname(x) for x in found if posixpath.basename(x) in MARKERS}
        return sorted(
            path
            for path, status in found.items()
            if stat.S_ISREG(status.st_mode)
            and copying.signature(status) != copied.get(path)
            and not (path not in copied and self._is_as_lent(path, status))
            and not is_internal(path)
            and marked.isdisjoint(parents(path))
        )

    def read(self, top: Path) -> list[str]:
        """The files of a copy that any program has read since, and that are still as copied.

        Their access times tell. On a disk that keeps none, every file may have been read.
        """
        copied, intact, read = self._copies[top], [], []
        for path, status in copying.entries(top):
            if copying.signature(status) == copied.get(path):
                intact.append(path)
                if status.st_atime_ns != status.st_mtime_ns:
                    read.append(path)
            elif path not in copied and self._is_as_lent(path, status):
                read.append(path)
        return read or intact

    def pack(self, path: Path) -> None:
        """Write the tree as one file. Git's history is left out."""
        names = [name for name in self.files if name not in self.links]
        description = {
            "names": names, "modes": [self.files[name].stat().st_mode for name in names],
            "project": self.project, "tracked": sorted(self.tracked), "commit": self.commit,
            "ignored": sorted(self.ignored), "links": dict(self.links), "absent": self.absent,
            "folders": sorted(self._all_folders), "overrides": dict(self.overrides),
            "digest": self.digest,
        }  # fmt: skip
        with replacing(path) as stream, zipfile.ZipFile(stream, "w") as archive:
            archive.writestr("tree.json", json.dumps(description))
            # Members are numbered, since a zip file cannot hold every name that a folder can.
            for number, name in enumerate(names):
                with (
                    self.files[name].open("rb") as reader,
                    archive.open(str(number), "w", force_zip64=True) as writer,
                ):
                    shutil.copyfileobj(reader, writer)

    @classmethod
    def unpack(cls, path: Path, folder: Path) -> "Tree":
        with zipfile.ZipFile(path) as archive:
            description = json.loads(archive.read("tree.json"))
            for name in description["folders"]:
                (folder / name).mkdir(parents=True, exist_ok=True)
            for number, name in enumerate(description["names"]):
                with archive.open(str(number)) as reader, (folder / name).open("wb") as writer:
                    shutil.copyfileobj(reader, writer)
                (folder / name).chmod(stat.S_IMODE(description["modes"][number]) | stat.S_IWUSR)
        for name, target in description["links"].items():
            remove(folder / name)
            (folder / name).symlink_to(target)
        tree = cls(
            {name: folder / name for name in (*description["names"], *description["links"])},
            folder,
            project=description["project"],
            tracked=frozenset(description["tracked"]),
            commit=description["commit"],
            ignored=frozenset(description["ignored"]),
            links=description["links"],
            folders=frozenset(description["folders"]),
            absent=tuple(description["absent"]),
            overrides=description["overrides"],
        )
        # The times of large ignored files did not travel, so the digest cannot be computed again.
        vars(tree)["digest"] = description["digest"]
        return tree

    @cached_property
    def _all_folders(self) -> set[str]:
        holding = {path.rpartition("/")[0] or "." for path in (*self.files, *self.overrides)}
        known = {".", self.project, *self.folders, *holding}
        return known | {folder for path in known for folder in parents(path)}

    def _copied_folders(self, files: set[str], loans: Sequence[Loan]) -> set[str]:
        """Those inside a loan show through from the lender, unless the copy has a file in them."""
        if not loans:
            return self._all_folders
        borrowed = tuple(f"{loan.folder}/" for loan in loans if loan.folder)
        own = {folder for folder in self.folders if not folder.startswith(borrowed)}
        needed = [*files, self.project, *(loan.folder for loan in loans)]
        return {".", self.project, *own, *(folder for path in needed for folder in parents(path))}

    def _is_as_lent(self, path: str, status: os.stat_result) -> bool:
        """An overlay copies a file that is opened for writing, as SQLite opens any database."""
        if path not in self.files or not stat.S_ISREG(status.st_mode):
            return False
        lent = self.files[path].stat()
        return (lent.st_size, lent.st_mtime_ns) == (status.st_size, status.st_mtime_ns)

    def _identity(self, path: str) -> object:
        if path in self.links:
            return self.links[path]
        status = self.files[path].stat()
        if path in self.ignored and (
            status.st_size > LARGEST_READ or len(self.ignored) > MOST_READ
        ):
            return [os.fspath(self.files[path]), status.st_size, status.st_mtime_ns]
        return [file_digest(self.files[path]), bool(status.st_mode & stat.S_IXUSR)]

    def _remove_changes(
        self, top: Path, folders: set[str], borrows: bool
    ) -> dict[str, copying.Signature]:
        """Gives the files that are still as they were copied."""
        copied, intact = self._copies.pop(top, {}), {}
        for path, status in copying.entries(top):
            if stat.S_ISDIR(status.st_mode) and path in folders:
                (top / path).chmod(status.st_mode | stat.S_IRWXU)
                if borrows:
                    uncover(top / path)
            elif copying.signature(status) != copied.get(path):
                remove(top / path)
            elif status.st_atime_ns == status.st_mtime_ns:
                intact[path] = copied[path]
            else:
                intact[path] = self._set_times(path, top / path)
        return intact

    def _place(self, path: str, target: Path) -> None:
        if path in self.overrides:
            target.write_text(self.overrides[path], encoding="utf-8")
        elif path in self.links:
            target.symlink_to(self.links[path])
        else:
            copying.copy_file(self.files[path], target)

    def _set_times(self, path: str, target: Path) -> copying.Signature:
        moment = copying.modification_time(path, path in self.ignored)
        os.utime(target, (moment, moment), follow_symlinks=False)
        return copying.signature(target.lstat())


def changed_files(old: Tree, new: Tree) -> list[str]:
    """The paths that differ in content, or that one side lacks."""

    def differs(path: str) -> bool:
        if path not in old.files or path not in new.files:
            return True
        if old.files[path] is new.files[path]:
            return False
        return old.files[path] != new.files[path] and old._identity(path) != new._identity(path)

    return sorted(filter(differs, {*old.files, *new.files}))


class Copies:
    """Clean copies of a tree for jobs that run at once. A job waits if all are in use."""

    def __init__(self, tree: Tree, folder: Path, most: int, loans: Sequence[Loan] = ()) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        # The other side needs as much, and the commands need room to write.
        room = min(ROOM_FOR_COPIES, shutil.disk_usage(folder).free // 4)
        self.tree = tree
        size = sum(tree.sizes.get(path, 0) for path in tree.copied_files(loans))
        self.most = max(1, min(most, room // max(1, size)))
        # Last in, first out: a copy that exists is taken before a new one is made.
        self._free: LifoQueue[Path] = LifoQueue()
        for number in reversed(range(self.most)):
            self._free.put(folder / f"copy-{number}")

    @contextmanager
    def lease(self, loans: Sequence[Loan] = ()) -> Iterator[Path]:
        top = self._free.get()
        try:
            self.tree.copy_to(top, loans)
            yield top
        finally:
            self._free.put(top)
