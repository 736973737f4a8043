"""Runs one DVC stage: python -m boostdrift.stage NAME [ARGUMENT]."""

import atexit
import gc
import os
import runpy
import sys
import warnings

from boostdrift.support.errors import exit_on_error
from boostdrift.support.files import shipped
from boostdrift.support.processor import UNKNOWN_FEATURES, fixed_dispatch

# A project keeps the dvc.yaml that it was made with.
EARLIER_NAMES = {"check": "plan"}

if __name__ == "__main__":
    # A stage is mostly imports, which make many objects and no garbage to collect, even at the end.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    os.environ |= fixed_dispatch()
    warnings.filterwarnings("ignore", UNKNOWN_FEATURES)
    with exit_on_error():
        from boostdrift.support.lifetime import end_with_dvc

        end_with_dvc()
        name = EARLIER_NAMES.get(sys.argv[1], sys.argv[1])
        runpy.run_path(str(shipped("stages") / f"{name}.py"))["main"](*sys.argv[2:])
