"""A worker's entry point for a team's own metric. It must run on Python 3.8."""

from __future__ import annotations

from typing import Any

from boostdrift.tasks.own_metric import evaluate


def score(job: list[Any], _files: object) -> list[float]:
    return evaluate(*job)
