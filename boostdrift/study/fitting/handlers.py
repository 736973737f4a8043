"""The entry point through which a worker runs the jobs of declared cases and probes."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any

from boostdrift.data.table import Table
from boostdrift.study.fitting import messages
from boostdrift.study.fitting.check import check_recipe
from boostdrift.study.fitting.data_digests import run_data
from boostdrift.study.fitting.fit import Context, run_fit, run_load
from boostdrift.study.fitting.probe import run_probe

HANDLERS: dict[type, Callable[[Any, Table, Context], object]] = {
    messages.FitJob: run_fit,
    messages.ProbeJob: run_probe,
    messages.CheckJob: check_recipe,
    messages.LoadJob: run_load,
    messages.DataJob: run_data,
}

open_table = lru_cache(maxsize=16)(Table.load)


def run_job(
    job: messages.Job, files: dict[str, Path], run: str, cores: int, journal: str | None
) -> object:
    context = Context(run, cores, Path(journal) if journal else None)
    return HANDLERS[type(job)](job, open_table(files["table"]), context)
