"""Listing the files of a folder that belong in a copy of it."""

import os
import posixpath
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

INTERNAL = re.compile(r"/(\.git|node_modules|__pycache__|\.dvc/cache|\.dvc/tmp)/")
ENVIRONMENT_MARKERS = ("pyvenv.cfg", "conda-meta")
# A folder that holds one of these is an environment or a cache.
MARKERS = frozenset({*ENVIRONMENT_MARKERS, "CACHEDIR.TAG"})


def is_internal(path: str) -> bool:
    """Whether a path belongs to Git, DVC, Python or Node rather than to the project."""
    return INTERNAL.search(f"/{path}/") is not None


def parents(path: str) -> list[str]:
    parts = path.split("/")
    return ["/".join(parts[:count]) for count in range(1, len(parts))]


def is_excluded(path: str, globs: Sequence[str], project: str) -> bool:
    """A glob starts from the project's folder. Without a slash, it matches a name at any depth."""
    for glob in globs:
        whole = posixpath.normpath(posixpath.join(project, glob.lstrip("/")))
        name = glob.rstrip("/")
        for candidate in (*parents(path), path):
            if (
                fnmatchcase(candidate, whole)
                or fnmatchcase(candidate, whole.replace("**/", ""))
                or fnmatchcase(posixpath.basename(candidate), name)
            ):
                return True
    return False


@dataclass
class Listing:
    """Paths count from the top, with forward slashes."""

    # Links lead where they would from here, also when the folder listed is an exported revision.
    checkout: Path
    project: str
    exclude: Sequence[str]
    caches: Collection[Path]
    files: dict[str, Path] = field(default_factory=dict)
    links: dict[str, str] = field(default_factory=dict)
    folders: set[str] = field(default_factory=set)
    # The folders elsewhere that links lead to, by the link's path.
    followed: dict[str, Path] = field(default_factory=dict)
    left_out: set[str] = field(default_factory=set)

    def add_folder(self, source: Path, path: str = "", above: tuple[Path, ...] = ()) -> None:
        """`above` holds the folders that lead here, since a link may lead back to one of them."""
        if path and (source in (*above, self.checkout, *self.caches)):
            return
        try:
            entries = list(os.scandir(source))
        except PermissionError:  # The user's own command could not read it either.
            return
        if path:
            if any(entry.name in MARKERS for entry in entries):
                return
            self.folders.add(path)
        above = (*above, source)
        for entry in entries:
            inner = f"{path}/{entry.name}" if path else entry.name
            if not (is_internal(inner) or is_excluded(inner, self.exclude, self.project)):
                self._add_entry(entry, source / entry.name, inner, above)
            if inner not in self.files and inner not in self.folders:
                self.left_out.add(inner)

    def _add_entry(
        self, entry: os.DirEntry[str], source: Path, path: str, above: tuple[Path, ...]
    ) -> None:
        if entry.is_symlink():
            self._add_link(source, path, above)
        elif entry.is_dir():
            self.add_folder(source, path, above)
        elif entry.is_file() and os.access(entry, os.R_OK):
            self.files[path] = source

    def _add_link(self, link: Path, path: str, above: tuple[Path, ...]) -> None:
        in_tree = link == above[0] / path
        written = (self.checkout / path if in_tree else link).parent / link.readlink()
        followed = Path(os.path.realpath(written))
        for target in (Path(os.path.normpath(written)), followed):
            if target.is_relative_to(self.checkout) and not self._is_cached(target):
                self.files[path] = link
                self.links[path] = os.path.relpath(target, (self.checkout / path).parent)
                return
        if followed.is_dir():
            self.followed[path] = followed
            self.add_folder(followed, path, above)
        elif followed.is_file():
            self.files[path] = followed

    def _is_cached(self, target: Path) -> bool:
        return is_internal(target.relative_to(self.checkout).as_posix()) or any(
            target.is_relative_to(cache) for cache in self.caches
        )
