"""Installs the hooks when Python starts. Each library is watched once the command imports it."""

from __future__ import annotations

import json
import os
import site
import sys
import traceback
import warnings
from functools import lru_cache
from importlib import import_module
from typing import Any, Callable

from boostdrift_recorder import guard
from boostdrift_recorder.watch import (
    assignments,
    connections,
    files,
    imports,
    parallel,
    seeds,
    session,
)
from boostdrift_recorder.watch.session import SETTINGS, context, describe, log, own_work
from boostdrift_recorder.watch.wrapping import AfterImport, hidden_frame, wrap

LIBRARY_MODULES = (
    "sklearn.base", "xgboost.core", "xgboost.training", "lightgbm.basic", "lightgbm.engine",
    "catboost.core",
)  # fmt: skip
MOST_WARNINGS = 50


@lru_cache(maxsize=None)
def start() -> None:
    """Both the environment and PYTHONPATH lead here, and the first of them does the work."""
    with own_work("starting"):
        session.mark_as_recorded()
        for name in ("seeds", "data", "answers"):
            os.makedirs(os.path.join(SETTINGS["folder"], name), exist_ok=True)
        log("start", top=SETTINGS["copy"])
        if SETTINGS["site"]:
            site.addsitedir(SETTINGS["site"])
        _name_notebook()
        imports.note_at_exit()
        seeds.follow_forks()
        parallel.follow_threads_and_forks()
        wrap(warnings, "_showwarnmsg", _show_warning)
        hooks: dict[str, Callable[[Any], None]] = {
            **dict.fromkeys(seeds.GENERATORS, seeds.seed_on_import),
            **dict.fromkeys(LIBRARY_MODULES, _watch_library),
            "optuna.samplers._lazy_random_state": seeds.seed_samplers,
            "pathlib": files.watch_path_questions,
            "pandas.errors": assignments.watch,
            "joblib.parallel": parallel.follow_joblib,
            "IPython.core.interactiveshell": _watch_cells,
        }
        AfterImport(hooks).install()
        files.watch_questions()
        sys.addaudithook(_audit)
    if "BOOSTDRIFT_GUARD" in os.environ:
        guard.install(json.loads(os.environ["BOOSTDRIFT_GUARD"]))


def _watch_library(module: Any) -> None:
    import_module("boostdrift_recorder.watch.libraries").watch(module)


def _name_notebook() -> None:
    """A kernel does not know its notebook, so the program that starts it passes the name on."""
    notebook = next((word for word in sys.argv if word.endswith(".ipynb")), None)
    if notebook is not None:
        os.environ[session.NOTEBOOK_VARIABLE] = session.from_top(os.path.realpath(notebook))


def _uncaught(_hook: Any, _type: Any, error: BaseException, trace: Any) -> None:
    frames = [session.project_frame(frame, line) for frame, line in traceback.walk_tb(trace)]
    places = [f"{frame[0]}:{frame[1]}" for frame in frames if frame is not None]
    if isinstance(error, SyntaxError) and error.filename:
        path = os.path.realpath(error.filename)
        if session.within(path, SETTINGS["top"]) and os.path.exists(path):
            places.append(f"{session.from_top(path)}:{error.lineno}")
    log("error", message=describe(error), place=places[-1] if places else None)


def _network_handler(event: str) -> Callable[..., None]:
    return lambda *arguments: connections.note(event, arguments)


_AUDITED = {
    **files.AUDITED,
    **{event: _network_handler(event) for event in guard.NETWORK_EVENTS},
    "sys.excepthook": _uncaught,
}


def _audit(
    event: str,
    arguments: tuple[Any, ...],
    # The hook outlives this module's globals when Python shuts down.
    audited: dict[str, Any] = _AUDITED,
    is_finalizing: Callable[[], bool] = sys.is_finalizing,
) -> None:
    if event in audited and not is_finalizing():
        try:
            audited[event](*arguments)
        except PermissionError:
            raise
        except (OSError, ValueError, TypeError):
            # The path is one that the system will refuse too, in its own words.
            pass
        except Exception as error:
            session.log_problem("following a file", error)


def _watch_cells(module: Any) -> None:
    @hidden_frame
    def show(original: Any, shell: Any, *args: Any, **kwargs: Any) -> Any:
        with own_work("noting a cell's error"):
            kind, error, trace = sys.exc_info()
            if error is not None:
                _uncaught(None, kind, error, trace)
        return original(shell, *args, **kwargs)

    wrap(module.InteractiveShell, "showtraceback", show)


@hidden_frame
def _show_warning(show: Any, message: Any) -> None:
    scope = context.scope if context.inside else None
    if scope is not None and len(scope.warnings) < MOST_WARNINGS:
        scope.warnings.append(f"{message.category.__name__}: {message.message}")
    if not context.inside_ours:
        show(message)
