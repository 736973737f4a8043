"""Tells the project's own classes and functions from those of installed packages."""

from __future__ import annotations

import functools
import os
import sys
import types
from typing import Any

from boostdrift_recorder.watch.session import ENVIRONMENT, within


def defining_module(item: Any) -> str:
    """The module of a function, or of an object's class."""
    while isinstance(item, functools.partial):
        item = item.func
    is_function = isinstance(item, (types.FunctionType, types.MethodType))
    return str((item if is_function else type(item)).__module__)


def is_own(item: Any) -> bool:
    name = defining_module(item)
    file = getattr(sys.modules.get(name), "__file__", None)
    if name in ("__main__", "__mp_main__") or file is None:
        return name != "builtins"
    return not within(os.path.realpath(file), *ENVIRONMENT) and "site-packages" not in file
