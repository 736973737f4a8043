"""Where files live, and writing them whole or not at all."""

import hashlib
import json
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from boostdrift.support.errors import UserError

PACKAGE = Path(__file__).resolve().parent.parent


def shipped(name: str) -> Path:
    """A top-level file of the checkout, which a wheel carries inside the package."""
    inside = PACKAGE / "shipped"
    return (inside if inside.is_dir() else PACKAGE.parent) / name


def cache_folder(kind: str) -> Path:
    from platformdirs import user_cache_path

    # The folder that the user names may hold their own files, so ours lie in a folder below it.
    named = os.environ.get("BOOSTDRIFT_CACHE")
    root = Path(named, "boostdrift-cache") if named else user_cache_path("boostdrift")
    folder = root.resolve() / kind
    folder.mkdir(parents=True, exist_ok=True)
    return folder


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("wb") as stream:
            yield stream
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write(path: Path, content: str | bytes) -> None:
    with replacing(path) as stream:
        stream.write(content.encode() if isinstance(content, str) else content)


def write_json(path: Path, content: object) -> None:
    write(path, json_text(content))


def json_text(content: object) -> str:
    return json.dumps(content, indent=2, ensure_ascii=False, allow_nan=False) + "\n"


def require_file(path: Path, label: object) -> None:
    if not path.is_file():
        raise UserError(f"{label} {'is not a file' if path.exists() else 'does not exist'}.")


def file_digest(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def text_digest(content: object) -> str:
    """A digest of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()
