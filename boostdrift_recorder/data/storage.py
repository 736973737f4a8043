"""Files named by their content, so that data which many fits share is stored once."""

from __future__ import annotations

import hashlib
import io
import os
import pickle
import types
from dataclasses import dataclass, field
from typing import Any, Callable, Iterable, Iterator, Mapping

# Anything smaller stays inside the pickle that holds it.
OWN_FILE_BYTES = 1 << 16
CHUNK_BYTES = 1 << 22

# Where the files lie that a pickle being loaded refers to.
_paths: dict[str, Any] = {}


class OverBudget(Exception):
    """The recording has used the disk space that it may."""


@dataclass(frozen=True)
class Stored:
    """A value as it was when it was pickled. Inside another pickle, it loads as that value."""

    # The pickle, or the name of the file that holds it.
    content: bytes | str
    files: frozenset[str] = field(default_factory=frozenset)


class Store:
    def __init__(self, folder: str, budget: int, substitute: Callable[[Any], Any]) -> None:
        """`substitute` may give what `__reduce__` would, for an object that cannot be pickled."""
        self.folder, self.budget, self.substitute = folder, budget, substitute
        # It grows by a byte for each OWN_FILE_BYTES stored, so all processes share one count.
        self._usage_file = os.path.join(folder, "used")

    def has_room(self, size: int = 0) -> bool:
        used = os.path.getsize(self._usage_file) if os.path.exists(self._usage_file) else 0
        return used * OWN_FILE_BYTES + size <= self.budget

    def put(self, content: bytes, suffix: str) -> str:
        return self._put(lambda: [content], suffix)

    def put_array(self, array: Any) -> str:
        return self._put(lambda: _npy_chunks(array), ".npy")

    def keep(self, value: Any, own_file: bool = False, most_bytes: float = float("inf")) -> Stored:
        """Pickles the value without holding a second copy of it in memory."""
        import boostdrift_cloudpickle
        import numpy as np

        store = self
        files: set[str] = set()

        def reserve(size: int) -> None:
            if size > most_bytes or not store.has_room(size):
                raise OverBudget

        class Pickler(boostdrift_cloudpickle.Pickler):  # type: ignore[misc]
            def reducer_override(self, item: Any) -> Any:
                if isinstance(item, Stored):
                    files.update(item.files)
                    return _load, (item.content,)
                if isinstance(item, types.GeneratorType):
                    return _UsedUp, ()
                if isinstance(item, io.TextIOBase) and item.writable():
                    # What a refit would print or log is of no use to anyone.
                    return open, (os.devnull, "w")
                is_array = type(item) in (np.ndarray, np.memmap) and not item.dtype.hasobject
                if is_array and item.nbytes >= OWN_FILE_BYTES:
                    # A sum may round differently in another layout, so the layout is kept.
                    by_column = abs(item.strides[0]) < abs(item.strides[-1])
                    array = item.T if by_column else item
                    name = store._put(lambda: _npy_chunks(array), ".npy", reserve)
                    files.add(name)
                    return _load_array, (name, by_column)
                return store.substitute(item) or super().reducer_override(item)

        stream = _Spool(self._temporary, reserve)
        try:
            Pickler(stream, protocol=pickle.HIGHEST_PROTOCOL).dump(value)
            if stream.path is None:
                if not own_file:
                    return Stored(stream.file.getvalue(), frozenset(files))
                name = self.put(stream.file.getvalue(), ".pkl")
            else:
                stream.file.close()
                name = stream.digest.hexdigest() + ".pkl"
                if not os.path.exists(os.path.join(self.folder, name)):
                    self._publish(stream.path, name)
        finally:
            stream.discard()
        return Stored(name, frozenset({name, *files}))

    def restore(self, stored: Stored) -> Any:
        _paths.update({name: os.path.join(self.folder, name) for name in stored.files})
        return _load(stored.content)

    def _put(
        self,
        chunks: Callable[[], Iterable[Any]],
        suffix: str,
        reserve: Callable[[int], None] = lambda size: None,
    ) -> str:
        digest, size = hashlib.sha1(), 0
        for chunk in chunks():
            digest.update(chunk)
            size += len(chunk)
        name = digest.hexdigest() + suffix
        if not os.path.exists(os.path.join(self.folder, name)):
            reserve(size)
            temporary = self._temporary()
            with open(temporary, "wb") as file:
                file.writelines(chunks())
            self._publish(temporary, name)
        return name

    def _temporary(self) -> str:
        return os.path.join(self.folder, f"{os.getpid()}-{os.urandom(8).hex()}.part")

    def _publish(self, temporary: str, name: str) -> None:
        with open(self._usage_file, "ab") as usage:
            usage.write(b"." * (os.path.getsize(temporary) // OWN_FILE_BYTES))
        os.replace(temporary, os.path.join(self.folder, name))


def load(name: str, files: Mapping[str, Any]) -> Any:
    """The value in the file of this name, given the paths of all that it refers to."""
    _paths.update(files)
    return _load(name)


class _Spool:
    """Takes a pickle into memory, and moves it to a file once it is large."""

    def __init__(self, temporary: Callable[[], str], reserve: Callable[[int], None]) -> None:
        self.temporary, self.reserve = temporary, reserve
        self.file: Any = io.BytesIO()
        self.path: str | None = None
        self.digest = hashlib.sha1()

    def write(self, content: Any) -> None:
        content = content.raw() if isinstance(content, pickle.PickleBuffer) else content
        size = self.file.tell() + len(content)
        if size >= OWN_FILE_BYTES:
            self.reserve(size)
            if self.path is None:
                held, self.path = self.file.getvalue(), self.temporary()
                self.file = open(self.path, "wb")  # noqa: SIM115
                self.file.write(held)
        self.digest.update(content)
        self.file.write(content)

    def discard(self) -> None:
        self.file.close()
        if self.path is not None and os.path.exists(self.path):
            os.remove(self.path)


class _UsedUp:
    """Stands for a generator, such as the folds of a search, which a refit may never need."""

    def __iter__(self) -> Iterator[Any]:
        raise TypeError("The fit was given a generator, which can be run only once.")


def _npy_chunks(array: Any) -> Iterator[Any]:
    import numpy as np

    array = np.atleast_1d(np.asarray(array))
    header = io.BytesIO()
    npy: Any = np.lib.format
    description = npy.dtype_to_descr(array.dtype)
    npy.write_array_header_1_0(
        header, {"descr": description, "fortran_order": False, "shape": array.shape}
    )
    yield header.getvalue()
    step = max(1, CHUNK_BYTES * len(array) // max(array.nbytes, 1))
    for start in range(0, len(array) if array.size else 0, step):
        yield np.ascontiguousarray(array[start : start + step]).reshape(-1).view(np.uint8).data


def _load(content: bytes | str) -> Any:
    if isinstance(content, bytes):
        return pickle.loads(content)
    with open(_paths[content], "rb") as file:
        return pickle.load(file)


def _load_array(name: str, by_column: bool) -> Any:
    import numpy as np

    array = np.load(_paths[name])
    return array.T if by_column else array
