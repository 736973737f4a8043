"""A team that has fallen behind. Its model library is real, and its other packages are made up."""

import re
import subprocess
import sys
from contextlib import contextmanager
from textwrap import dedent

from tests.branches import pins_of
from tests.locks import serve_index, write_wheel

PINS = pins_of("lightgbm", "numpy", "scipy", "narwhals")
REAL = dict(re.findall(r"^(\S+)==(\S+)", PINS, re.MULTILINE))
CRASH = "def log():\n    raise RuntimeError('row 17 is bad')"
QUIET = "def log():\n    pass"
# By package and release: what it needs, and its code.
RELEASES = {
    "tracker": {
        "1.0": (["wire<2"], QUIET),
        "1.5": (["wire<2"], QUIET),
        "2.0": (["wire>=2"], CRASH),
        "2.1": (["wire>=2"], CRASH),
    },
    "wire": {"1.0": ([], ""), "1.1": ([], ""), "2.0": ([], "")},
    "frames": {
        "1.0": ([], "LOST = 0"),
        "1.1": ([], "LOST = 0"),
        "2.0": ([], "LOST = 2"),
        "2.1": ([], "LOST = 2"),
        "2.2": ([], "LOST = 2"),
    },
    "left": {"1.0": ([], ""), "2.0": ([], "")},
    "right": {"1.0": ([], ""), "2.0": ([], "")},
    "plain": {"1.0": ([], ""), "2.0": (["leaf"], ""), "3.0": (["leaf"], "")},
    "leaf": {"1.0": ([], "")},
}
TRAIN = """
import lightgbm
import numpy as np

rng = np.random.default_rng(0)
rows = rng.normal(size=(600, 4))
target = rows.sum(axis=1) + rng.normal(size=600)
{}
settings = {{"objective": "regression", "verbose": -1, "num_threads": 1}}
model = lightgbm.train(settings, lightgbm.Dataset(rows, target), 20)
"""


def training(lines):
    return TRAIN.format(dedent(lines))


@contextmanager
def index_of_releases(folder):
    """It has the real packages too, in one release each, so it can be a project's only index."""
    for name, releases in RELEASES.items():
        for version, (needs, code) in releases.items():
            write_wheel(folder / name, name, version, needs, code)
    for name, version in REAL.items():
        download = ["download", "-q", "--no-deps", "-d", folder / name, f"{name}=={version}"]
        subprocess.run([sys.executable, "-m", "pip", *download], check=True)
    with serve_index(folder) as index:
        yield index


def requirements(index, **versions):
    pins = [f"{name}=={version}\n" for name, version in (REAL | versions).items()]
    return {"requirements.txt": f"-i {index.url}\n{''.join(pins)}"}
