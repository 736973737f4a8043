"""Reading TOML, and remembering results that cannot change."""

import codecs
import json
import tomllib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from boostdrift.support.cache import touch
from boostdrift.support.errors import UserError
from boostdrift.support.files import cache_folder, text_digest, write
from boostdrift.support.masking import mask

Table = dict[str, Any]
# tomllib takes half a second for a large lock, and reading it back as JSON a hundredth of that.
LONG_TEXT = 50_000


def recall(key: object) -> Any:
    """What was remembered under this key, or None if nothing was or the entry is damaged."""
    touch(path := _entry(key))
    with suppress(OSError, ValueError):
        digest, text = path.read_text(encoding="utf-8").split("\n", 1)
        if digest == text_digest(text):
            return json.loads(text)
    return None


def remember(key: object, content: object) -> None:
    """Content that holds a password is not kept."""
    text = json.dumps(content, default=str)
    if mask(text) == text:
        write(_entry(key), f"{text_digest(text)}\n{text}")


def remembered(key: object, compute: Callable[[], Any]) -> Any:
    if (content := recall(key)) is None:
        remember(key, content := compute())
    return content


def parse_toml(text: str) -> Table:
    if len(text) < LONG_TEXT:
        return tomllib.loads(text)
    return dict(remembered(["toml", text], lambda: tomllib.loads(text)))


def read_toml(path: Path) -> Table:
    """An empty table if there is no such file."""
    try:
        return parse_toml(path.read_text(encoding="utf-8-sig")) if path.is_file() else {}
    except ValueError as error:
        raise UserError(f"{path.name} is not valid TOML: {error}.") from None


def read_text(path: Path) -> str:
    """Empty if there is no such file."""
    content = path.read_bytes() if path.is_file() else b""
    # PowerShell writes UTF-16, and pip reads it.
    wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return content.decode("utf-16" if wide else "utf-8-sig", "replace").replace("\r\n", "\n")


def _entry(key: object) -> Path:
    return cache_folder("resolutions") / text_digest(key)[:32]
