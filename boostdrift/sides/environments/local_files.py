"""Wheels and source folders on this machine. They count by their content, not by their path."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlsplit

from boostdrift.sides.environments.pins import Pin
from boostdrift.support.cache import touch
from boostdrift.support.errors import UserError
from boostdrift.support.files import cache_folder, file_digest, replacing, text_digest


def local_path(url: str, folder: Path) -> Path | None:
    """The path that a relative path or a file: URL names, and None for any other URL."""
    if url.startswith("file:"):
        from urllib.request import url2pathname

        url = url2pathname(urlsplit(url).path)
    return None if "://" in url else Path(os.path.normpath(folder / url))


def local_pin(name: str, version: str, path: Path, hashes: tuple[str, ...] = ()) -> Pin:
    """A pin to a copy in the cache, since the original may be replaced or be a scratch file."""
    if not path.exists():
        raise UserError(f"{name} is pinned to {path}, which does not exist here.")
    files = list(source_files(path)) if path.is_dir() else [path]
    digests = {file.relative_to(path.parent).as_posix(): file_digest(file) for file in files}
    digest = text_digest(digests)[:16]
    touch(entry := cache_folder("wheels") / digest)
    for relative, expected in digests.items():
        if not (entry / relative).is_file() or file_digest(entry / relative) != expected:
            with replacing(entry / relative) as copy, (path.parent / relative).open("rb") as file:
                shutil.copyfileobj(file, copy)
    url = (entry / path.name).as_uri()
    return Pin(name, version, url=url, hashes=hashes, content=f"@ {path.name}#{digest[:8]}")


def source_files(folder: Path) -> Iterator[Path]:
    """A project's files, without environments and what earlier builds left."""
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(x for x in folders if not is_generated(Path(parent, x), folder))
        yield from (path for name in sorted(names) if (path := Path(parent, name)).is_file())


def is_generated(path: Path, project: Path) -> bool:
    return (
        path.name.startswith((".", "__pycache__"))
        or path.suffix == ".egg-info"
        or path == project / "build"
        or (path / "pyvenv.cfg").exists()
        or (path / "conda-meta").exists()
    )
