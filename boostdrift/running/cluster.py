"""Running calls on a Dask cluster, whose machines share no folder with the host."""

import atexit
import hashlib
from concurrent.futures import Future
from contextlib import ExitStack
from dataclasses import replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from threading import Lock
from typing import Any

from boostdrift.running.calls import Call
from boostdrift.running.folders import ScratchCopies
from boostdrift.running.machine import usable_cores
from boostdrift.running.pool import Conditions, Pool
from boostdrift.support.errors import UserError
from boostdrift.support.files import cache_folder, write
from boostdrift.support.scratch import scratch_folder
from boostdrift.support.trees import Tree

CONNECT_SECONDS = 5
FIRST_WORKER_SECONDS = 60
TREE = "the project's files"

# A file's name in a worker's cache, and its content.
Shipped = tuple[str, bytes]


class DaskScheduler:
    def __init__(self, address: str) -> None:
        try:
            from distributed import Client
        except ModuleNotFoundError:
            raise UserError("`run.scheduler` needs Dask. Run: pip install distributed") from None
        try:
            self._client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
            self._client.wait_for_workers(1, timeout=FIRST_WORKER_SECONDS)
        except (OSError, ValueError) as error:
            raise UserError(
                f"no Dask scheduler with workers answers at {address} ({error}). Start one, or "
                "remove `run.scheduler` from the settings."
            ) from None
        self._executor = self._client.get_executor(pure=False)
        self._sent: dict[Path | str, Any] = {}
        self._guard = Lock()

    def submit(
        self, calls: list[tuple[Call, Conditions]], alone: bool = False
    ) -> list[Future[Any]]:
        """Dask decides what runs beside a call, so `alone` has no effect."""
        ordered = sorted(enumerate(calls), key=lambda entry: -entry[1][0].cost)
        futures = {number: self._submit(*entry) for number, entry in ordered}
        return [futures[number] for number in range(len(calls))]

    def close(self) -> None:
        self._client.close()

    def _submit(self, call: Call, conditions: Conditions) -> Future[Any]:
        with self._guard:
            files = {name: self._send_file(path) for name, path in call.files.items()}
            if call.folder:
                files[TREE] = self._send_tree(call.folder.tree)
        future: Future[Any] = self._executor.submit(
            execute, Parcel(replace(call, folder=None), conditions), files
        )
        return future

    def _send_file(self, path: Path) -> Any:
        if path not in self._sent:
            self._sent[path] = self._send(path)
        return self._sent[path]

    def _send_tree(self, tree: Tree) -> Any:
        if tree.digest not in self._sent:
            with TemporaryDirectory() as folder:
                tree.pack(Path(folder, "tree.tar"))
                self._sent[tree.digest] = self._send(Path(folder, "tree.tar"))
        return self._sent[tree.digest]

    def _send(self, path: Path) -> Any:
        """As a task and not as scattered data, a file outlives the worker that holds it."""
        content = path.read_bytes()
        name = hashlib.sha256(content).hexdigest()[:32] + path.suffix
        return self._client.submit(_named, name, content, pure=False)


class Parcel:
    """Dask takes dataclasses apart in search of futures, and leaves a plain object whole."""

    def __init__(self, call: Call, conditions: Conditions) -> None:
        self.call, self.conditions = call, conditions


def _named(name: str, content: bytes) -> Shipped:
    return name, content


class ClusterMachine:
    """What a Dask worker keeps between calls."""

    guard = Lock()

    def __init__(self) -> None:
        stack = ExitStack()
        atexit.register(stack.close)
        self.pool, self._scratch = Pool(), stack.enter_context(scratch_folder())
        self._folders: dict[tuple[Path, str], ScratchCopies] = {}

    def localise(self, call: Call, files: dict[str, Shipped]) -> Call:
        paths = {key: cache_folder("tables") / name for key, (name, _) in files.items()}
        for key, path in paths.items():
            if not path.exists():
                write(path, files[key][1])
        packed = paths.pop(TREE, None)
        return replace(call, files=paths, folder=self._copies(packed, call) if packed else None)

    def _copies(self, packed: Path, call: Call) -> ScratchCopies:
        key = packed, call.environment.key
        if key not in self._folders:
            folder = Path(mkdtemp(dir=self._scratch))
            tree = Tree.unpack(packed, folder / "tree")
            self._folders[key] = ScratchCopies(tree, call.environment.lock, folder, usable_cores())
        return self._folders[key]


this_machine = cache(ClusterMachine)


def execute(parcel: Parcel, files: dict[str, Shipped]) -> Any:
    with ClusterMachine.guard:
        call = this_machine().localise(parcel.call, files)
    return this_machine().pool.execute(call, parcel.conditions)
