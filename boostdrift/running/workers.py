"""Worker processes, kept between jobs. A worker's crash or hang is a result."""

import os
import signal
import subprocess
import tempfile
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Event, Lock, Timer
from typing import Any

from boostdrift.running.calls import FIT_HANDLER, Call
from boostdrift.running.code import unpack
from boostdrift.running.folders import Place
from boostdrift.running.machine import oom_kills
from boostdrift.support import archive
from boostdrift.support.errors import UserError
from boostdrift.support.files import cache_folder
from boostdrift.support.processor import fixed_dispatch
from boostdrift.worker.failures import NO_MEMORY, Failure, one_line
from boostdrift.worker.protocol import receive, send

THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS",
                 "VECLIB_MAXIMUM_THREADS")  # fmt: skip
# Without bytecode, every worker would compile scikit-learn again.
NOT_INHERITED = ("PYTHONDONTWRITEBYTECODE", "PYTHONWARNINGS")
MOST_IDLE = 3 * (os.cpu_count() or 1)
START = "from boostdrift.worker.main import serve; serve()"


@dataclass(frozen=True)
class Conditions:
    """How a call is run. Only `threads` can change its outcome."""

    run: str
    threads: int
    cores: int
    timeout: float | None


class Worker:
    def __init__(self, call: Call, threads: int) -> None:
        self.key, self._environment = (call.worker_key, threads), call.environment
        self._verified = False
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self.process = subprocess.Popen(
            [call.environment.interpreter(), "-c", START],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            cwd=unpack(call.environment.code),
            env=_variables(call, threads),
            start_new_session=True,
        )

    def ask(self, request: dict[str, Any], timeout: float | None) -> Any:
        timed_out, kills = Event(), oom_kills()

        def give_up() -> None:
            timed_out.set()
            self.kill()

        alarm = Timer(timeout or 0, give_up)
        if timeout:
            alarm.start()
        try:
            self._verify()
            return self._exchange(request)
        except (EOFError, BrokenPipeError):
            self.kill()
            if timed_out.is_set():
                return Failure(f"no result after {timeout:g} s (compare.timeout)", "timeout")
            return self._crash(oom_kills() > kills)
        finally:
            alarm.cancel()

    def kill(self) -> None:
        with suppress(ProcessLookupError, PermissionError):
            if self.process.returncode is None and hasattr(os, "killpg"):
                os.killpg(self.process.pid, signal.SIGKILL)  # With whatever an estimator started.
            self.process.kill()
        self.process.wait()

    def _exchange(self, request: object) -> Any:
        assert self.process.stdin and self.process.stdout
        self._log.seek(0)
        self._log.truncate()
        send(self.process.stdin, archive.pack(request))
        return archive.unpack(receive(self.process.stdout))

    def _verify(self) -> None:
        if self._verified:
            return
        expected = self._environment.versions
        found = self._exchange([name for name in expected if name != "python"])
        for name, version in expected.items():
            if found[name] != version:
                self.kill()
                raise UserError(
                    f"a worker has {name} {found[name] or 'missing'}, but its fits are meant for "
                    f"{version}. Install the same versions wherever fits run."
                )
        self._verified = True

    def _crash(self, system_killed: bool) -> Failure:
        status = self.process.returncode
        cause = signal.Signals(-status).name if status < 0 else f"exit status {status}"
        self._log.seek(0)
        lines = self._log.read().decode(errors="replace").strip().splitlines()
        message = one_line(f"the process died ({cause})" + (f": {lines[-1]}" if lines else ""))
        no_memory = (cause == "SIGKILL" and system_killed) or NO_MEMORY.search(message)
        return Failure(message, "memory" if no_memory else "crash")


class Pool:
    def __init__(self) -> None:
        self._idle: list[Worker] = []
        self._busy: set[Worker] = set()
        self._guard = Lock()
        self._closed = False

    def execute(self, call: Call, conditions: Conditions) -> Any:
        with ExitStack() as stack:
            place = stack.enter_context(call.folder.lease()) if call.folder else None
            request = {
                "handler": call.handler,
                "job": archive.pack(call.job),
                "files": {name: str(path.absolute()) for name, path in call.files.items()},
                "imports": call.imports,
                "folder": place and _folder(place, call.from_top),
                "context": _context(call, conditions),
            }
            worker = self._take(call, conditions.threads)
            stack.callback(self._give_back, worker)
            if place and not hasattr(os, "fork"):
                stack.callback(worker.kill)
            return worker.ask(request, conditions.timeout)

    def idle_keys(self) -> set[tuple[str, bool]]:
        with self._guard:
            return {worker.key[0] for worker in self._idle}

    def release_idle(self) -> None:
        with self._guard:
            workers, self._idle = self._idle, []
        for worker in workers:
            worker.kill()

    def close(self) -> None:
        with self._guard:
            self._closed = True
            self._idle += self._busy
        self.release_idle()

    def _take(self, call: Call, threads: int) -> Worker:
        with self._guard:
            worker = next((x for x in self._idle if x.key == (call.worker_key, threads)), None)
            if worker:
                self._idle.remove(worker)
        worker = worker or Worker(call, threads)
        with self._guard:
            self._busy.add(worker)
            if self._closed:
                worker.kill()
        return worker

    def _give_back(self, worker: Worker) -> None:
        with self._guard:
            self._busy.discard(worker)
            if worker.process.returncode is None:
                self._idle.append(worker)
            if len(self._idle) > MOST_IDLE:
                self._idle.pop(0).kill()


def journal_of(call: Call) -> Path | None:
    """Where a search keeps its finished trials, so that it can resume after an interrupt."""
    recipe = getattr(call.job, "recipe", None)
    resumable = recipe is not None and recipe.search and call.cacheable
    return cache_folder("searches") / call.key if resumable else None


def _folder(place: Place, from_top: bool) -> dict[str, Any]:
    path = [] if from_top else [place.project, place.project / "src"]
    return {
        "folder": str(place.top if from_top else place.project),
        "path": list(map(str, path)),
        "sites": [str(place.site)] if place.site else [],
    }


def _context(call: Call, conditions: Conditions) -> dict[str, Any]:
    if call.handler != FIT_HANDLER:
        return {}
    journal = journal_of(call)
    return {"run": conditions.run, "cores": conditions.cores, "journal": journal and str(journal)}


def _variables(call: Call, threads: int) -> dict[str, str]:
    variables = {k: v for k, v in os.environ.items() if k not in NOT_INHERITED}
    variables |= dict.fromkeys(THREAD_LIMITS, str(threads))
    # A recorded model must be fitted as its command fitted it, with the processor's own choices.
    if call.folder is None or call.environment.lock is None:
        variables |= fixed_dispatch()
    path = [str(unpack(call.environment.code))]
    if call.environment.lock is None and "PYTHONPATH" in os.environ:
        path += (str(Path(x).absolute()) for x in os.environ["PYTHONPATH"].split(os.pathsep))
    return variables | {"PYTHONPATH": os.pathsep.join(path), "PYTHONHASHSEED": "0"}
