"""Whether an exported model still predicts as the model that it was made from."""

from functools import partial

import numpy as np

from boostdrift.check.evidence.values import Doubt
from boostdrift.commands.output.control import ALLOWANCE
from boostdrift.commands.run import CommandRun
from boostdrift.running.calls import Call
from boostdrift.running.runner import Runner
from boostdrift.running.worker.failures import Failure
from boostdrift.support.archive import Array
from boostdrift.support.threads import map_at_once
from boostdrift_recorder.data.tables import spread

# A gap is a share of the spread of the predictions. An export has floats of 32 bits, so a few rows
# take another branch of a tree, and a gap of this size is always allowed.
ROUNDING_GAP = 0.01
# With a larger gap, the export is not that of any recorded model.
UNRELATED_GAP = 0.5


def compare_exports(
    old: CommandRun, new: CommandRun, runner: Runner
) -> tuple[list[str], list[Doubt]]:
    """The files that could be judged by running them, and a doubt for each that got worse."""
    judged, doubts = [], []
    for path in sorted(old.exports.keys() & new.exports.keys()):
        before, after = map_at_once(partial(_gap, path=path, runner=runner), [old, new])
        if before > UNRELATED_GAP:
            continue
        judged.append(path)
        if after == np.inf:
            doubts.append(Doubt("export", f"On the new side, {path} cannot be run."))
        elif after > max(ROUNDING_GAP, ALLOWANCE * before):
            detail = (
                f"On the new side, {path} is off from its model by {after:.1%} of the spread of "
                f"the predictions. On the old side it is off by {before:.1%}."
            )
            doubts.append(Doubt("export", detail))
    return judged, doubts


def _gap(run: CommandRun, path: str, runner: Runner) -> float:
    """How far the export is from the nearest of the run's models."""
    rows = {given.file.name: given.file for given in run.recording.rows if given.for_model}
    call = Call(
        environment=run.side.environment,
        handler="boostdrift_recorder.exports:predict_exported",
        job=sorted(rows),
        files={"export": run.exports[path], **rows},
        fingerprint=f"{run.side.fingerprint} {path}",
        cacheable=False,
        folder=run.side.copies,
    )
    (found,) = runner.run("Running exported models", [call])
    models, gaps = {model.id: model for model in run.recording.models}, [np.inf]
    for given in () if isinstance(found, Failure) else run.recording.rows:
        model = models.get(given.model_id)
        if model and model.predictions is not None and given.file.name in found:
            gaps.append(_relative_gap(found[given.file.name], model.predictions))
    return min(gaps)


def _relative_gap(exported: Array, predictions: Array) -> float:
    # The rows that are kept are spread evenly over those that the model predicted.
    expected = predictions[spread(len(predictions), len(exported))]
    expected, exported = (array.reshape(len(array), -1) for array in (expected, exported))
    if expected.shape[1] == 2 and exported.shape[1] == 1:
        expected = expected[:, 1:]
    deviation = abs(expected - expected.mean(axis=0)).mean()
    if expected.shape != exported.shape or not deviation or not np.isfinite(exported).all():
        return np.inf
    return float(abs(exported - expected).mean() / deviation)
