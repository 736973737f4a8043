"""A `sitecustomize` that hands the project's code from any other Python over to the side's.

A Makefile or a script's first line may name an interpreter by its absolute path. Without this,
both sides would run in that one environment, and agree. It runs in Python 3.8 and later.
"""

import os
import sys
from importlib.machinery import PathFinder
from importlib.util import module_from_spec


def _within(path: str, folder: str) -> bool:
    return os.path.realpath(path).startswith(os.path.realpath(folder) + os.sep)


def _hand_over(python: str, environment: str, top: str) -> None:
    # `uv run --with` adds packages in an environment of its own, on top of the side's.
    if sys.executable == python or any(_within(entry, environment) for entry in sys.path):
        return
    arguments = getattr(sys, "orig_argv", [python, *sys.argv])[1:]
    script = sys.argv[0]
    if script == "-m" and hasattr(sys, "orig_argv"):
        package = arguments[-len(sys.argv)].partition(".")[0]
        own = [entry for entry in (".", *sys.path) if _within(f"{entry}/{package}", top)]
        is_own = PathFinder.find_spec(package, own) is not None
    else:
        is_own = script[:1] not in ("", "-") and _within(script, top)
    if is_own:
        os.execv(python, [python, *arguments])


def _run_next() -> None:
    """Runs the `sitecustomize` that this one hides."""
    ours = sys.path.index(__file__.rpartition(os.sep)[0])
    spec = PathFinder.find_spec("sitecustomize", sys.path[ours + 1 :])
    if spec and spec.loader:
        module = sys.modules["sitecustomize"] = module_from_spec(spec)
        spec.loader.exec_module(module)


if __name__ == "sitecustomize":
    if side := os.environ.get("BOOSTDRIFT_SIDE"):
        _hand_over(*side.split("\n"))
    _run_next()
