"""Results that neither a recorded fit nor a readable file shows, as further lines of output.

They are what a written model file holds, such as a threshold beside the model, and the predictions
of models that are not recorded.
"""

import filecmp
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from boostdrift.commands.findings import OTHER_PREDICTIONS
from boostdrift.commands.output.reading import Output
from boostdrift.commands.output.written import TOOL_FOLDERS
from boostdrift.commands.recorded_case import modules_to_import
from boostdrift.commands.recording.models import Recording
from boostdrift.commands.recording.recorder import saved_model_job
from boostdrift.commands.run import CommandRun
from boostdrift.running.calls import Call
from boostdrift.running.runner import Runner
from boostdrift.running.worker.failures import Failure
from boostdrift.support.files import write
from boostdrift.support.threads import map_at_once

PREDICTIONS = re.compile(r"(?m)^.*\.(predictions|labels) checksum = .*$")


def whole_outputs(runs: Sequence[CommandRun], runner: Runner, models_agree: bool) -> list[Output]:
    """A file that the first two runs write byte for byte alike is not loaded."""
    old, new = runs[0].models, runs[1].models
    same = {x for x in old.keys() & new.keys() if filecmp.cmp(old[x], new[x], shallow=False)}

    def whole(run: CommandRun) -> Output:
        def describe(path: str) -> str:
            text = _described(run, path, runner)
            if isinstance(text, Failure):
                # The side is named so that two files which differ unread never count as equal.
                return f"[it cannot be read on the {'new' if run is runs[1] else 'old'} side]"
            # What a model that moved predicts is judged by its scores.
            return text if models_agree else PREDICTIONS.sub("", text)

        paths = [path for path in run.models if path not in same]
        paths = [x for x in paths if not (TOOL_FOLDERS.search(x) or run.output.ignored.has_file(x))]
        texts = dict(zip(paths, map_at_once(describe, paths), strict=True))
        others = sorted(run.recording.other_predictions.items())
        texts[OTHER_PREDICTIONS] = "\n".join(f"{name} checksum = {x:.9e}" for name, x in others)
        return replace(run.output, texts={**run.output.texts, **texts})

    distinct = {id(run): run for run in runs}
    outputs = dict(zip(distinct, map_at_once(whole, distinct.values()), strict=True))
    return [outputs[id(run)] for run in runs]


def _described(run: CommandRun, path: str, runner: Runner) -> str | Failure:
    """Each file is loaded once, although a run may be compared with several others."""
    kept = run.models[path].with_name(f"{run.models[path].name}.described")
    if not kept.exists():
        text = load_file("describe_saved", run.models[path], path, run, run.recording, runner)
        if isinstance(text, Failure):
            return text
        write(kept, text.encode(errors="replace"))
    return kept.read_text("utf-8")


def load_file(
    handler: str,
    content: Path,
    path: str,
    run: CommandRun,
    rows_from: Recording,
    runner: Runner,
    rows: dict[str, str] | None = None,
) -> Any:
    """Has a handler of `boostdrift_recorder.replay` load a model file, on the side of `run`."""
    job, files = saved_model_job(rows_from, content, path, run.recording, rows)
    call = Call(
        environment=run.side.environment,
        handler=f"boostdrift_recorder.replay:{handler}",
        job=job,
        files=files,
        fingerprint=run.side.fingerprint,
        cacheable=False,
        folder=run.side.copies,
        from_top=True,
        imports=modules_to_import(run.side, [model.library for model in rows_from.models]),
    )
    outcome = runner.run("Loading saved models", [call])[0]
    crash = runner.crash_of(call)
    return Failure(crash, "crash") if crash else outcome
