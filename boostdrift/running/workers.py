"""One worker process. Its crash or hang is a result."""

import os
import signal
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path
from threading import Event, Timer
from typing import Any

# An outcome can be decoded only once its classes are imported, also on a cluster's machine.
from boostdrift.running import fits  # noqa: F401
from boostdrift.running.calls import Call
from boostdrift.running.code import unpack
from boostdrift.running.machine import oom_kills
from boostdrift.running.worker.failures import NO_MEMORY, Failure, one_line
from boostdrift.running.worker.protocol import receive, send
from boostdrift.support import archive
from boostdrift.support.errors import UserError
from boostdrift.support.processor import fixed_dispatch

THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS",
                 "VECLIB_MAXIMUM_THREADS")  # fmt: skip
# Without bytecode, every worker would compile scikit-learn again.
NOT_INHERITED = ("PYTHONDONTWRITEBYTECODE", "PYTHONWARNINGS")
START = "from boostdrift.running.worker.main import serve; serve()"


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
