"""Fitted models as bytes, in their library's own format or as a pickle."""

import pickle
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from boostdrift.models.adapter import Adapter
from boostdrift.tasks.kinds import Task
from boostdrift.worker.failures import SaveError

PICKLE = ".pkl"


def own_format(adapter: Adapter) -> str:
    return adapter.native_suffix or PICKLE


def to_bytes(adapter: Adapter, estimator: Any, suffix: str) -> bytes:
    with TemporaryDirectory() as folder:
        path = Path(folder, "model" + suffix)
        try:
            if suffix == PICKLE:
                return pickle.dumps(estimator, protocol=5)
            adapter.save(estimator, path)
        except (MemoryError, OSError):
            raise
        except Exception as error:
            raise SaveError(f"the model cannot be saved as {suffix}: {error}") from error
        return path.read_bytes()


def from_bytes(adapter: Adapter, saved: bytes, suffix: str, task: Task) -> Any:
    if suffix == PICKLE:
        return pickle.loads(saved)
    with TemporaryDirectory() as folder:
        path = Path(folder, "model" + suffix)
        path.write_bytes(saved)
        return adapter.load(path, task)


def pickled_size(estimator: Any) -> int:
    """Counted without holding the pickle, which for a forest is hundreds of megabytes."""
    sizes: list[int] = []

    class Counter:
        def write(self, chunk: Any) -> None:
            sizes.append(memoryview(chunk).nbytes)

    pickle.dump(estimator, Counter(), protocol=5)
    return sum(sizes)
