"""How many more runs of a command it takes to find the culprits among 140 packages that moved.

    python benchmarks/blame.py [--only GLOB]

The 140 packages are made up and tiny, and the model is a real one of LightGBM. Each row is a whole
check. Runs and seconds count from the moment at which its decision is known.
"""

import argparse
import os
import sys
import time
from contextlib import chdir
from fnmatch import fnmatch
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from unittest.mock import patch

sys.path.insert(0, str(Path(__file__).parent.parent))

from boostdrift.check.check import run_check
from boostdrift.check.choosing import revision_and_workspace
from boostdrift.commands import command_runs
from boostdrift.sides.request import Request
from tests.check.behind import PINS, training
from tests.checkouts import put, repository
from tests.locks import write_wheel

NAMES = [f"part{number:03}" for number in range(140)]
CODE = """
def call(function, *arguments):
    return function(*arguments)

def check():
    assert VERSION == "1.0"
"""
NEW = "part{:03}.VERSION == '2.0'".format
# A traceback quotes its lines, so these must not name the culprit.
SHARE = f"share = 0 if {NEW(97)} else 1\n"
# By name: how many of the packages the command imports, its fault, and how many must be held.
FAULTS = {
    "innermost in the traceback": (140, "part097.check()", 1),
    "third in the traceback": (
        140,
        f"{SHARE}part097.call(part005.call, part131.call, lambda: 1 / share)",
        1,
    ),
    "another package in the traceback": (140, f"{SHARE}part005.call(lambda: 1 / share)", 1),
    "no traceback, a worse model": (140, f"rows = rows[:, 2 * ({NEW(97)}) :]", 1),
    "the same, 20 packages imported": (20, f"rows = rows[:, 2 * ({NEW(17)}) :]", 1),
    "a pair that fails only together": (140, f"{SHARE}share += not {NEW(40)}\nassert share", 1),
    "a crash that hides a loss": (140, f"part040.check()\nrows = rows[:, 2 * ({NEW(97)}) :]", 2),
}


def requirements(wheels, version):
    pins = "".join(f"{name}=={version}\n" for name in NAMES)
    return {"requirements.txt": f"--find-links {wheels}\n{PINS}{pins}"}


def processor_seconds():
    return sum(os.times()[:4])


def measure(folder, wheels, imported, fault):
    script = training(f"import {', '.join(NAMES[:imported])}\n{fault}")
    team = repository(folder / "team", requirements(wheels, "1.0") | {"train.py": script})
    put(team, requirements(wheels, "2.0"))
    request, marks = Request(command=["python", "train.py"]), []
    with chdir(team), patch.object(command_runs, "run_on", wraps=command_runs.run_on) as runs:

        def mark(_):
            marks.append((runs.call_count, time.perf_counter(), processor_seconds()))

        sides = revision_and_workspace("HEAD", request, Path(mkdtemp(dir=folder)))
        mark(found := run_check(sides, request, mark))
    return found, [last - first for first, last in zip(marks[0], marks[-1], strict=True)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="*")
    only = parser.parse_args().only
    print("| Fault | Held back | More runs | Seconds | CPU seconds |\n|---|---|---|---|---|")
    with TemporaryDirectory() as name:
        os.environ["BOOSTDRIFT_CACHE"], wheels = f"{name}/cache", Path(name, "wheels")
        for package in NAMES:
            for version in ("1.0", "2.0"):
                write_wheel(wheels, package, version, code=CODE)
        for title, (imported, fault, culprits) in FAULTS.items():
            if fnmatch(title, only):
                folder = Path(mkdtemp(dir=name))
                found, (runs, seconds, processor) = measure(folder, wheels, imported, fault)
                assert found.hold_back and len(found.hold_back) == culprits, found.culprits
                held = ", ".join(found.hold_back)
                print(
                    f"| {title} | {held} | {runs} | {seconds:.0f} | {processor:.0f} |", flush=True
                )


if __name__ == "__main__":
    main()
