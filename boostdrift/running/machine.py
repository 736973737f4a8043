"""Telling trouble with the machine from a fault of a library."""

import os
import re
import tempfile
from contextlib import suppress
from pathlib import Path

from boostdrift.support.errors import UserError
from boostdrift.support.files import cache_folder

TRIAL_BYTES = 8 * 2**20


def usable_cores() -> int:
    # joblib also knows the limits of a container.
    from joblib import cpu_count

    return int(cpu_count())


def oom_kills() -> int:
    """How many processes Linux has killed for lack of memory since it started."""
    with suppress(OSError):
        if found := re.search(r"oom_kill (\d+)", Path("/proc/vmstat").read_text()):
            return int(found[1])
    return 0


def require_disk_space() -> None:
    """Libraries word a full disk in many ways, so after a failure we try to write for ourselves."""
    temporary = os.environ.get("TMPDIR", "")
    for folder in (temporary if Path(temporary).is_absolute() else None, cache_folder("")):
        try:
            with tempfile.TemporaryFile(dir=folder, buffering=0) as trial:
                trial.write(bytes(TRIAL_BYTES))
                trial.write(b"\0")
        except FileNotFoundError:
            continue  # Python and the libraries then choose another temporary folder.
        except OSError as error:
            raise UserError(
                f"cannot write to {folder or tempfile.gettempdir()} ({error.strerror}). "
                "Make room there, and run this again."
            ) from None
