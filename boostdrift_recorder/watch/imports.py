"""Which packages a process has used. A search for a fault's cause looks at those first."""

from __future__ import annotations

import atexit
import sys

from boostdrift_recorder.watch.session import log


def note_at_exit() -> None:
    atexit.register(_note)


def _note() -> None:
    log("imported", modules=sorted({name.partition(".")[0] for name in list(sys.modules)}))
