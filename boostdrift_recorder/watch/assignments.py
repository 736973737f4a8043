"""Notes the project's assignments that pandas ignores, such as `df["a"][rows] = 1` in pandas 3."""

from __future__ import annotations

import sys
from typing import Any

from boostdrift_recorder.watch.session import log, own_work, project_frame

_noted: set[str] = set()


def watch(errors: Any) -> None:
    """Python creates a warning before it asks the filters, so one that is silenced is seen too."""
    if hasattr(errors, "ChainedAssignmentError"):
        errors.ChainedAssignmentError.__init__ = _create_warning


def _create_warning(warning: Warning, *args: Any) -> None:
    Warning.__init__(warning, *args)
    frame: Any = sys._getframe(1)
    with own_work("noting an ignored assignment"):
        while frame.f_back and str(frame.f_globals.get("__name__")).startswith("pandas."):
            frame = frame.f_back
        own = project_frame(frame, frame.f_lineno)
        if own and (place := f"{own[0]}:{own[1]}") not in _noted:
            _noted.add(place)
            log("ignored assignment", place=place)
