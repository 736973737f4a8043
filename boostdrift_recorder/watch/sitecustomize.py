"""Starts the recorder. A copy of this file lies at the top of the folder on PYTHONPATH."""

import os
import sys
from importlib.machinery import PathFinder
from importlib.util import module_from_spec


def _run_shadowed() -> None:
    """Runs the `sitecustomize` that Python would have found without this one."""
    here = os.path.dirname(os.path.realpath(__file__))
    later = [entry for entry in sys.path if os.path.realpath(entry) != here]
    spec = PathFinder.find_spec("sitecustomize", later)
    if spec is not None and spec.loader is not None:
        module = sys.modules["sitecustomize"] = module_from_spec(spec)
        spec.loader.exec_module(module)


# The command may also start an older Python for some other purpose.
if "BOOSTDRIFT_RECORD" in os.environ and sys.hexversion >= 0x030800F0:
    from boostdrift_recorder.watch.startup import start

    start()
_run_shadowed()
