"""Fitted models as bytes, in their library's own format or as a pickle."""

import pickle
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from boostdrift.running.worker.failures import SaveError
from boostdrift.study.models.adapter import Adapter
from boostdrift.tasks.kinds import Task

PICKLE = ".pkl"
# Models that were saved by releases up to 0.2.0 name our classes under this package.
STORED_PACKAGE = "boostdrift.models."


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if module.startswith(STORED_PACKAGE):
            module = f"{__package__}.{module.removeprefix(STORED_PACKAGE)}"
        return super().find_class(module, name)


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
        return _Unpickler(BytesIO(saved)).load()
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
