"""`compare`, `try`, `history` and `upgrade`, from arguments to output and exit status."""

import signal
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from boostdrift.check.findings import Comparison
from boostdrift.report.outputs import Outputs
from boostdrift.running.worker.failures import MACHINE_TROUBLE
from boostdrift.sides.request import Request
from boostdrift.support.cache import in_use
from boostdrift.support.errors import UserError
from boostdrift.support.progress import progress_bar, say
from boostdrift.support.scratch import scratch_folder

if TYPE_CHECKING:
    from boostdrift.sides.pair import Sides

# Below this, OpenBLAS cannot load, and tries again for ever.
LEAST_ADDRESS_SPACE = 2 * 2**30


def compare(revision: str | None, request: Request, outputs: Outputs) -> None:
    def choose(scratch: Path) -> "Sides":
        from boostdrift.check.choosing import revision_and_workspace

        return revision_and_workspace(revision, request, scratch)

    _check(choose, request, outputs)


def try_pins(pins: list[str], request: Request, outputs: Outputs) -> None:
    def choose(scratch: Path) -> "Sides":
        from boostdrift.check.choosing import before_and_after_pins

        return before_and_after_pins(pins, request, scratch)

    _check(choose, request, outputs)


def upgrade(packages: list[str], dry_run: bool, request: Request, outputs: Outputs) -> None:
    with _checking(outputs) as scratch:
        from boostdrift.check.choosing import workspace_with_pins
        from boostdrift.check.session import open_session
        from boostdrift.check.upgrading import NoPassingLock, Upgrading

        present = workspace_with_pins(request, scratch)
        try:
            with open_session(present, request) as session:
                found = Upgrading(present, packages, session).run(dry_run)
        except NoPassingLock as error:
            raise UserError(outputs.refusal(error.check)) from None
    _conclude(True, lambda: outputs.deliver(found))


def history(
    package: str, ends: tuple[str, str], bisect: bool, request: Request, outputs: Outputs
) -> None:
    with _checking(outputs) as scratch:
        from boostdrift.check.choosing import workspace_with_pins
        from boostdrift.check.history import ReleaseHistory
        from boostdrift.check.session import open_session

        base = workspace_with_pins(request, scratch)
        with open_session(base, request) as session:
            found = ReleaseHistory(package, base, session).run(*ends, bisect)
    _conclude(True, lambda: outputs.deliver(found))


def _check(choose: Callable[[Path], "Sides"], request: Request, outputs: Outputs) -> None:
    """Once the decision is known, stopping the check loses only the causes."""
    known: list[Comparison] = []

    def announce(found: Comparison) -> None:
        outputs.announce(found)
        known.append(found)
        if len(known) == 1:
            say(f"The decision is: {found.decision}. Looking for causes, which Ctrl-C skips.")

    try:
        with _checking(outputs) as scratch:
            from boostdrift.check.check import run_check

            known.append(run_check(choose(scratch), request, announce))
    except KeyboardInterrupt:
        if not known:
            raise
    except Exception:
        # Status 2 promises that there is no report.
        with suppress(UserError):
            outputs.clear()
        raise
    _conclude(known[-1].passed, lambda: outputs.deliver(known[-1]))


def _conclude(passed: bool, deliver: Callable[[], None]) -> None:
    with _without_a_verdict_on_error():
        deliver()
    raise SystemExit(0 if passed else 1)


@contextmanager
def _checking(outputs: Outputs) -> Iterator[Path]:
    outputs.clear()
    _require_address_space()
    for name in {"SIGTERM", "SIGHUP"} & set(dir(signal)):
        if signal.getsignal(getattr(signal, name)) == signal.SIG_DFL:  # Not under nohup.
            signal.signal(getattr(signal, name), signal.default_int_handler)
    with _without_a_verdict_on_error(), in_use(), scratch_folder() as folder, progress_bar():
        yield folder


@contextmanager
def _without_a_verdict_on_error() -> Iterator[None]:
    try:
        yield
    except (UserError, OSError, ModuleNotFoundError):
        raise
    except MemoryError:
        raise UserError("boostdrift ran out of memory, so there is no verdict.") from None
    except Exception as error:
        if MACHINE_TROUBLE.search(str(error)):
            raise UserError(
                f"this machine is at a limit, so there is no verdict: {error}"
            ) from None
        # Python would exit with 1, which says that the upgrade is bad.
        say(traceback.format_exc())
        raise UserError(f"boostdrift itself failed, so there is no verdict: {error!r}") from None


def _require_address_space() -> None:
    if sys.platform != "win32":
        import resource

        if 0 <= (limit := resource.getrlimit(resource.RLIMIT_AS)[0]) < LEAST_ADDRESS_SPACE:
            raise UserError(
                f"a process may use only {limit // 2**20:,} MB of memory here (ulimit -v), and "
                f"the libraries need {LEAST_ADDRESS_SPACE // 2**20:,} MB. Raise the limit."
            )
