"""Runs scripts under the recorder, and replays them, in real processes."""

import os
import pickle
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

from boostdrift.commands.recording.events import read_recording
from boostdrift.commands.recording.recorder import recorder_variables
from boostdrift.running.code import recorder_code

# Another environment's Python can be given, to run these tests on other releases.
PYTHON = os.environ.get("RECORDER_TEST_PYTHON", sys.executable)
TABLE = """
import numpy as np, pandas as pd
rng = np.random.RandomState(0)
X = pd.DataFrame(rng.normal(size=(300, 4)), columns=list("abcd"))
y = (2 * X.a + X.b + rng.normal(size=300) / 2).to_numpy()
binary, three, w = (y > 0).astype(int), np.digitize(y, [-1, 1]), rng.uniform(1, 2, 300)
"""
# Like the real worker, it forks for each job. Arrays travel as lists, which any NumPy reads.
WORKER = """
import os, pickle, sys, traceback
folder = sys.argv[1]
for name in sys.argv[2:]:
    __import__(name)
from boostdrift_recorder import replay
def listed(value):
    if isinstance(value, dict):
        return {key: listed(item) for key, item in value.items()}
    return value.tolist() if hasattr(value, "tolist") else value
for number, (handler, job, files) in enumerate(pickle.load(sys.stdin.buffer)):
    if not os.fork():
        try:
            result = listed(getattr(replay, handler)(job, files))
        except Exception:
            result = {"error": traceback.format_exc()}
        with open(os.path.join(folder, f"result{number}"), "wb") as file:
            pickle.dump(result, file, 4)
        os._exit(0)
    os.wait()
"""


@dataclass
class Project:
    folder: Path
    python: str = PYTHON
    runs: int = 0

    def __post_init__(self):
        self.top, self.checkout = self.folder / "copy", self.folder / "checkout"
        for made in (self.top, self.checkout, self.folder / "tmp"):
            made.mkdir(parents=True, exist_ok=True)
        for name, content in recorder_code().items():
            (self.folder / "code" / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / "code" / name).write_bytes(content)

    def write(self, name, *parts):
        (self.top / name).parent.mkdir(parents=True, exist_ok=True)
        (self.top / name).write_text("".join(map(textwrap.dedent, parts)))
        return self

    def run(self, *arguments, variables=None, stdin=None):
        own = {"PYTHONPATH": str(self.folder / "code"), "TMPDIR": str(self.folder / "tmp")}
        return subprocess.run(
            [self.python, *(arguments or ["train.py"])],
            cwd=self.top,
            env=os.environ | own | (variables or {}),
            input=stdin,
            capture_output=True,
        )

    def record(self, *arguments, status=0, variables=None, **options):
        self.runs += 1
        folder = self.folder / f"recording{self.runs}"
        on = recorder_variables(folder, self.top, self.checkout, **options)
        self.last = self.run(*arguments, variables=on | (variables or {}))
        assert self.last.returncode == status, self.last.stderr.decode()
        recording = read_recording(folder)
        assert recording.problems == []
        return recording

    def replay(self, jobs, imports=()):
        """Each job is (handler, job, files)."""
        plain = [
            (
                handler,
                {k: v.tolist() if hasattr(v, "tolist") else v for k, v in job.items()},
                {name: str(path) for name, path in files.items()},
            )
            for handler, job, files in jobs
        ]
        done = self.run("-c", WORKER, self.folder, *imports, stdin=pickle.dumps(plain, 4))
        assert done.returncode == 0, done.stderr.decode()
        results = [self.folder / f"result{number}" for number in range(len(jobs))]
        loaded = [pickle.loads(path.read_bytes()) for path in results]
        for path in results:
            path.unlink()
        return loaded


def refit(model, **options):
    return "refit", model.refit_job(**options), model.files
