"""A team's repository with a change on a branch, and the checks of its command."""

import json
from dataclasses import dataclass
from textwrap import dedent
from uuid import uuid4

from tests.checkouts import git, put, repository
from tests.projects import CHECKOUT, run

USUAL = (
    "numpy", "scipy", "scikit-learn", "pandas", "joblib", "threadpoolctl", "narwhals",
    "cloudpickle", "python-dateutil", "six",
)  # fmt: skip
# Scripts start with this. The file that it reads is not code, so a check takes a change to it for
# an upgrade, and one environment serves both sides.
PRELUDE = """
from pathlib import Path
import numpy as np
import pandas as pd

NEW = Path("RELEASE.md").read_text() == "new"
rng = np.random.default_rng(0)
X = pd.DataFrame(rng.normal(size=(600, 4)), columns=["a", "b", "c", "d"])
y = X.a + X.b + X.c + rng.normal(size=600)
label = (y > 0).astype(int)
"""


def pins(*more):
    """This repository's own pins of the usual packages. `more` are names, or whole lines."""
    lines = (CHECKOUT / "requirements.txt").read_text().splitlines()
    known = {line.partition("==")[0]: line for line in lines}
    known["xgboost"] = known["xgboost"].replace("xgboost", "xgboost-cpu")
    return "".join(f"{known.get(name, name)}\n" for name in (*USUAL, *more))


def script(text):
    return PRELUDE + dedent(text)


def team(folder, files, change=None):
    """Without `change`, the branch stands for an upgrade."""
    start = {"requirements.txt": pins(), "RELEASE.md": "old", "README.md": "A team"}
    repository(folder / "team", start | files)
    git(folder / "team", "checkout", "-qb", "change")
    put(folder / "team", {"RELEASE.md": "new"} if change is None else change)
    return folder / "team"


@dataclass
class Report:
    json: dict
    text: str
    markdown: str

    @property
    def reasons(self):
        """By id, the reasons that are not accepted."""
        found = {}
        for concern in self.json["concerns"]:
            if concern["accepted"] is None:
                found.setdefault(concern["id"], []).append(concern["reason"])
        return {name: " ".join(reasons) for name, reasons in found.items()}

    @property
    def cases(self):
        return {case["id"]: case for case in self.json["cases"]}

    @property
    def commands(self):
        return {command["id"]: command for command in self.json["commands"]}

    @property
    def saved(self):
        rows = self.json["saved_models"]
        return {(x["path"], x["direction"]): (x["origin"], x["verdict"]) for x in rows}


def check(folder, verb="compare", *arguments, status, start=(), **variables):
    stem = folder.parent / uuid4().hex
    files = stem.with_suffix(".json"), stem.with_suffix(".md")
    outputs = f"--json={files[0]}", f"--md={files[1]}"
    text = run(folder, *start, "boostdrift", verb, *outputs, *arguments, status=status, **variables)
    return Report(json.loads(files[0].read_text()), text, files[1].read_text())


def compare(folder, command="python train.py", *, status, **variables):
    """With `command=None`, the commands of boostdrift.yaml are judged."""
    words = ["--", *command.split()] if command else []
    return check(folder, "compare", *words, status=status, **variables)
