"""Small repositories with a change on a branch, and `boostdrift compare` on them."""

import os
import re
import shutil
from pathlib import Path
from uuid import uuid4

from tests.projects import CHECKOUT, commit, read_json, run, write_params

# What every fit needs. One environment of these serves all tests that move no pin.
FEWEST_PACKAGES = (
    "numpy", "scipy", "pandas", "scikit-learn", "joblib", "threadpoolctl", "narwhals",
    "cloudpickle", "python-dateutil", "six",
)  # fmt: skip
HEADLINE = re.compile(r"^(PASS|FAIL|REVIEW).*(\n.+)*", re.MULTILINE)


def pins_of(*packages):
    """This repository's own lines for these packages."""
    lines = (CHECKOUT / "requirements.txt").read_text().splitlines()
    return "".join(f"{line}\n" for line in lines if re.split("==", line)[0] in packages)


def moody(**params):
    return {"model": "estimators:Moody", "params": params}


def params_with(cases, **compare):
    return {
        "generate": {"table": {"generator": "categorical"}},
        "experiments": {"main": {"data": "table", "cases": cases}},
        "run": {"probes": False},
        "compare": compare,
    }


def repository(folder, params, files=()):
    """A repository with one commit on main. `files` maps more names to their texts."""
    folder.mkdir(exist_ok=True)
    run(folder, "git", "init", "-qb", "main")
    shutil.copy(CHECKOUT / "tests/estimators.py", folder)
    write_params(folder, params)
    for name, text in ({"requirements.txt": pins_of(*FEWEST_PACKAGES)} | dict(files)).items():
        (folder / name).parent.mkdir(exist_ok=True)
        if text is not None:
            (folder / name).write_text(text)
    commit(folder)
    return folder


def branch(folder, old, new=None, files=()):
    run(repository(folder, old, files), "git", "checkout", "-qb", "change")
    write_params(folder, new or old)
    return folder


class Report:
    """The JSON of a check, and what it printed. Ids are without the experiment `main`."""

    def __init__(self, document, text):
        self.document, self.text = document, " ".join(text.split())
        self.headline = " ".join(re.search(HEADLINE, text)[0].split())
        self.cases = {_short(case["id"]): case for case in document["cases"]}
        self.verdicts = {name: case["verdict"] for name, case in self.cases.items()}
        self.failing = set(map(_short, document["failing"]))

    def reasons(self, name):
        return [x["reason"] for x in self.document["concerns"] if _short(x["id"]) == name]


def check(folder, *arguments, status=0, **variables):
    output = Path(os.environ["BOOSTDRIFT_CACHE"]).parent / f"{uuid4()}.json"
    text = run(folder, "boostdrift", *arguments, f"--json={output}", status=status, **variables)
    assert "Traceback" not in text
    document = read_json(output)
    assert document["passed"] == (status == 0)
    return Report(document, text)


def compare(folder, *arguments, **options):
    return check(folder, "compare", *arguments, **options)


def refusal(folder, *arguments, **variables):
    text = run(folder, "boostdrift", *arguments, status=2, **variables)
    assert "Traceback" not in text
    return " ".join(text.split())


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def _short(name):
    return name.removeprefix("main/")
