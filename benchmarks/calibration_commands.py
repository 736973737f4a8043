"""How often the verdicts on a command's models are right, where folds leak and the truth is known.

    python benchmarks/calibration_commands.py FOLDER

The scripts run under the real recorder, and their recordings go through the code that a check
uses, up to its decision. Only the refits differ: they run in this process. FOLDER keeps recordings
and refits. Empty it after changing the scripts or the recorder.
"""

import json
import os
import pickle
import shutil
import subprocess
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from threading import Lock
from types import SimpleNamespace

from calibration_scripts import SCRIPTS

from boostdrift.check.decision.decide import count_moved, decide
from boostdrift.check.decision.gate import Gate
from boostdrift.check.decision.rule import judge, looks
from boostdrift.check.evidence import recorded
from boostdrift.check.evidence.collecting import refit_moved
from boostdrift.check.evidence.model_pairs import match_models
from boostdrift.check.evidence.replicates import Stopping
from boostdrift.check.evidence.values import Evidence
from boostdrift.commands.recorded_case import RecordedCase
from boostdrift.commands.recording.events import read_recording
from boostdrift.commands.recording.recorder import recorder_variables
from boostdrift.running.code import recorder_code
from boostdrift.settings.cases import Measures
from boostdrift.settings.options import CompareOptions
from boostdrift_recorder import replay

REAL_CHANGE = 0.03
# By their rows, the numbers of the tables. Those below 100 were looked at while the rule was made.
TABLES = {2000: range(100, 112), 8000: range(100, 103)}
HARMLESS, HARMS = ("another seed", "other bins"), ("overfitting", "a lost column")
OPTIONS = CompareOptions()
GATE = Gate.stricter_of(OPTIONS, OPTIONS)
# The scripts are the same on both sides, as under an upgrade, and no setting names a metric.
COMMAND = SimpleNamespace(
    id="train", id_of=str, measures=Measures(), old=Measures(), code_differs=lambda sides: False
)
SIDE = SimpleNamespace(
    environment=None, fingerprint="", copies=None, lock=SimpleNamespace(versions={})
)


@dataclass(frozen=True)
class Check:
    table: str
    sides: tuple[str, str]
    has_labels: bool
    true_loss: float
    decision: str
    reasons: list[str]


class Refitter:
    """Stands in for the runner."""

    def __init__(self, folder):
        self.folder, self.one_at_a_time = folder, Lock()
        folder.mkdir(exist_ok=True)

    def run_groups(self, title, groups):
        # A refit seeds the global generators, which all threads share.
        with self.one_at_a_time:
            return [[self.outcome(call) for call in group] for group in groups]

    def crash_of(self, call):
        return None

    def outcome(self, call):
        path = self.folder / call.key
        if not path.exists():
            here = {"argv": sys.argv, "path": [], "folder": "."}
            path.write_bytes(pickle.dumps(replay.refit(call.job | {"process": here}, call.files)))
        return pickle.loads(path.read_bytes())


def record(tables, folder):
    code, top = folder / "code", folder / "top"
    for name, content in recorder_code().items():
        (code / name).parent.mkdir(parents=True, exist_ok=True)
        (code / name).write_bytes(content)
    top.mkdir(exist_ok=True)
    shutil.copy(Path(__file__).with_name("calibration_scripts.py"), top / "train.py")
    variables = recorder_variables(folder / "recorded", top, top) | {"PYTHONPATH": str(code)}
    command = [sys.executable, "-W", "ignore", "train.py", *tables]
    subprocess.run(command, cwd=top, env=os.environ | variables, check=True)


def recording(run, has_labels):
    """Without labels, it is that of a script which computes its score by hand."""
    events = map(json.loads, (run / "events.jsonl").read_text().splitlines())
    kept = [event for event in events if has_labels or not event.get("metrics")]
    folder = run / str(has_labels)
    if not folder.exists():
        folder.mkdir()
        (folder / "data").symlink_to(run.parent.parent / "data")
        (folder / "events.jsonl").write_text("\n".join(map(json.dumps, kept)))
    return read_recording(folder)


def ruling(old, new, runner):
    sides = SimpleNamespace(both=(SIDE, SIDE), old=SIDE)
    runs = SimpleNamespace(once_more=lambda command, side: SimpleNamespace(recording=old))
    pairs = match_models(old.models, new.models)
    cases = [RecordedCase(COMMAND, pair, sides, runs, runner) for pair in pairs]
    observed = recorded.first_look(cases, OPTIONS.max_models)
    moved = count_moved(seen.evidence for seen in observed)

    def stopping(case):
        cap = GATE.most_splits(case.rows)
        return Stopping(looks(cap), lambda scores: judge(scores, GATE.margin, cap, moved).final)

    found = tuple(seen.evidence for seen in refit_moved(observed, stopping, runner))
    return decide(Evidence(frozenset(case.id for case in cases), found), GATE)


def checks_of(table, folder):
    """Each harm is also undone, which is a true gain."""
    runs, runner = folder / "recorded" / table, Refitter(folder / "refits")
    changes = [("old", name) for name in (*HARMLESS, *HARMS)] + [(name, "old") for name in HARMS]
    for sides in changes:
        old, new = (json.loads((runs / name / "truth.json").read_text()) for name in sides)
        loss = (new / old - 1) * (-1 if table.startswith("oversampled") else 1)
        if sides[1] not in HARMLESS and abs(loss) < REAL_CHANGE / 3:
            continue
        for has_labels in (True, False):
            found = ruling(*(recording(runs / name, has_labels) for name in sides), runner)
            reasons = sorted({concern.reason for concern in found.concerns})
            yield Check(table, sides, has_labels, loss, found.decision, reasons)


def outcomes(checks):
    counts = Counter(check.decision for check in checks)
    return " / ".join(str(counts[decision]) for decision in ("pass", "review", "fail"))


def show(title, checks):
    harmless = [check for check in checks if check.sides[1] in HARMLESS]
    others = [check for check in checks if check not in harmless]
    losses = [check for check in others if check.true_loss >= REAL_CHANGE]
    gains = [check for check in others if check.true_loss < 0]
    print("|", " | ".join([title, *map(outcomes, (harmless, losses, gains))]), "|")


def main(folder):
    kinds = [script.__name__ for script in SCRIPTS]
    tables = [f"{kind}-{rows}-{n}" for rows in TABLES for n in TABLES[rows] for kind in kinds]
    folder.mkdir(parents=True, exist_ok=True)
    if missing := [table for table in tables if not (folder / "recorded" / table).exists()]:
        record(missing, folder)
    checks = []
    for table in tables:
        for check in checks_of(table, folder):
            print(check, file=sys.stderr, flush=True)
            checks.append(check)
    for has_labels in (True, False):
        print(f"\n| {'With' if has_labels else 'Without'} labels | Harmless | Losses | Gains |")
        chosen = [check for check in checks if check.has_labels == has_labels]
        for kind in kinds:
            show(kind, [check for check in chosen if check.table.startswith(f"{kind}-2000-")])
        for rows in TABLES:
            show(f"All, {rows:,} rows", [check for check in chosen if f"-{rows}-" in check.table])
    print(f"\n{sum(os.times()[:4]):.0f} CPU seconds")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
