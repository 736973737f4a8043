"""Records and arrays as `.npz` bytes that any NumPy release reads.

Pickles of arrays do not cross NumPy releases, and workers run under other pins than their host.
"""

from __future__ import annotations

import dataclasses
import hashlib
import io
import json
import zlib
from collections.abc import Callable
from math import prod
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from boostdrift.support.records import ONLY_IF_SET, Record

if TYPE_CHECKING:
    Array = np.typing.NDArray[Any]
else:
    Array = np.ndarray


def dumps(content: object) -> bytes:
    text, arrays = _flatten(content)
    buffer = io.BytesIO()
    np.savez(buffer, *arrays, content=np.frombuffer(text, np.uint8))
    return buffer.getvalue()


def loads(raw: bytes) -> Any:
    with np.load(io.BytesIO(raw), allow_pickle=False) as arrays:
        return _rebuild(arrays["content"].tobytes(), lambda number: arrays[f"arr_{number}"])


def pack(content: object) -> bytes:
    """For pipes and the cache. It is several times quicker than `dumps`, and is not kept stable."""
    text, arrays = _flatten(content)
    if any(array.dtype.hasobject for array in arrays):
        raise TypeError("the result holds Python objects where numbers were expected")
    layout = json.dumps([len(text), [[x.dtype.str, x.shape] for x in arrays]]).encode()
    body = b"".join([layout, b"\n", text, *(array.tobytes() for array in arrays)])
    return zlib.crc32(body).to_bytes(4, "little") + body


def unpack(raw: bytes) -> Any:
    if len(raw) <= 4 or zlib.crc32(memoryview(raw)[4:]) != int.from_bytes(raw[:4], "little"):
        raise ValueError("the packed content is damaged")
    start = raw.index(b"\n", 4) + 1
    length, layouts = json.loads(raw[4:start])
    arrays, at = [], start + length
    for dtype, shape in layouts:
        arrays.append(np.frombuffer(raw, dtype, prod(shape), at).reshape(shape).copy())
        at += arrays[-1].nbytes
    return _rebuild(raw[start : start + length], arrays.__getitem__)


def _rebuild(text: bytes, array: Callable[[int], Array]) -> Any:
    def revive(node: dict[str, Any]) -> Any:
        if "$array" in node:
            return array(node["$array"])
        if "$bytes" in node:
            return node["$bytes"].tobytes()
        if "$items" in node:
            return dict(node["$items"])
        if "$record" in node:
            return Record.kinds[node.pop("$record")](**node)
        return node

    return json.loads(text, object_hook=revive)


def save(path: Path, content: object) -> None:
    from boostdrift.support.files import write

    write(path, dumps(content))


def load(path: Path) -> Any:
    return loads(path.read_bytes())


def digest(content: object) -> str:
    """A digest of the values, whatever their layout in memory or on disk."""
    text, arrays = _flatten(content)
    hashed = hashlib.sha256(text)
    for array in arrays:
        hashed.update(f"{array.dtype.str}{array.shape}".encode())
        hashed.update(array.tobytes())
    return hashed.hexdigest()


def _flatten(content: object) -> tuple[bytes, list[Array]]:
    arrays: list[Array] = []

    def plain(node: Any) -> Any:
        if isinstance(node, np.ndarray):
            arrays.append(np.ascontiguousarray(node))
            return {"$array": len(arrays) - 1}
        if isinstance(node, np.generic):
            return node.item()
        if isinstance(node, bytes):
            return {"$bytes": plain(np.frombuffer(node, np.uint8))}
        if isinstance(node, Record):
            fields = {
                field.name: plain(getattr(node, field.name))
                for field in dataclasses.fields(node)
                if field.metadata != ONLY_IF_SET or getattr(node, field.name)
            }
            return {"$record": type(node).__name__, **fields}
        if isinstance(node, dict):
            if all(isinstance(key, str) and not key.startswith("$") for key in node):
                return {key: plain(value) for key, value in node.items()}
            return {"$items": plain(list(node.items()))}
        if isinstance(node, (list, tuple)):
            return [plain(value) for value in node]
        return node

    return json.dumps(plain(content), default=str).encode(), arrays
