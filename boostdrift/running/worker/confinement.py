"""Confining this process as the host has planned, before it runs any of a team's code."""

from __future__ import annotations

import os
import tempfile
from typing import Any


def confine(confinement: dict[str, Any]) -> None:
    os.environ.update(confinement["variables"])
    tempfile.tempdir = None
    if "namespaces" in confinement:
        from boostdrift.running.worker.namespaces import enter

        enter(**confinement["namespaces"])
    else:
        from boostdrift_recorder.guard import install

        install(confinement["guard"])
