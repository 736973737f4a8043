"""Writes down what the team's code reads from its models, or answers it with another run's values.

A *replay* is a run that gets the old side's answers. If its output is then the old side's too, the
models explain every difference. A question is known by its place in the code, its name, its number
of rows, and how often it was asked there before.
"""

from __future__ import annotations

import hashlib
import itertools
import os
import pickle
import sys
import threading
from contextlib import contextmanager, redirect_stdout
from typing import Any, Iterator

from boostdrift_recorder.data.answers import Mismatch, like, plain, rebuilt
from boostdrift_recorder.data.hashes import row_hashes
from boostdrift_recorder.data.tables import length, take
from boostdrift_recorder.watch import models, predicting, session
from boostdrift_recorder.watch.session import SETTINGS, context, own_work
from boostdrift_recorder.watch.snapshots import built_matrices, store, without_side_effects
from boostdrift_recorder.watch.wrapping import calling_frame, hidden_frame

# The methods and attributes that say what a fit has learnt, beside those that end in "_".
INSPECTING = (
    "evals_result", "get_evals_result", "get_score", "get_fscore", "feature_importance",
    "get_feature_importance", "get_best_iteration", "get_best_score", "num_trees",
    "current_iteration", "num_boosted_rounds",
)  # fmt: skip
LEARNT = ("best_iteration", "best_score", "best_ntree_limit")
# These describe the model's inputs and labels, which no move of the model explains.
ABOUT_THE_DATA = ("class", "n_class", "n_features", "n_outputs", "feature_name", "categor")
# Beyond this many rows, answers are given in their order.
MOST_HASHED_ROWS = 200_000

_times_asked: dict[str, int] = {}


@hidden_frame
def predict(method: Any, model: Any, name: str, /, *args: Any, **kwargs: Any) -> Any:
    if context.inside or name == "score" or models.known.get(model) is None:
        return predicting.predict(method, model, name, *args, **kwargs)
    question = None
    with own_work("reading a question to a model"), without_side_effects():
        question = _Question(name, predicting.table_argument(args, kwargs))
    try:
        output = predicting.predict(method, model, name, *args, **kwargs)
    except Exception:
        # The code may ask for the old side's best round, which this model never reached.
        if question is None or question.old is None:
            raise
        return rebuilt(question.old["value"])
    return output if question is None else question.answer(output)


@hidden_frame
def inspect(method: Any, model: Any, name: str, /, *args: Any, **kwargs: Any) -> Any:
    return attribute(model, name, method(*args, **kwargs))


def is_learnt(name: str) -> bool:
    if name[-1:] != "_":
        return name in LEARNT
    return not name.startswith(("_", *ABOUT_THE_DATA))


@hidden_frame
def attribute(model: Any, name: str, value: Any) -> Any:
    """Only the team's own code is answered. A library such as an exporter needs the real model."""
    if context.inside or hasattr(value, "predict") or models.known.get(model) is None:
        return value
    return result(name, value) if session.project_frame(calling_frame(), 0) else value


def result(name: str, value: Any) -> Any:
    question = None
    with own_work("reading a question to a model"):
        question = _Question(name)
    return value if question is None else question.answer(value)


@contextmanager
def printing_of_a_fit() -> Iterator[None]:
    """A training log is an answer too. Only the main thread may swap the process's output."""
    question = None
    if threading.current_thread() is threading.main_thread() and sys.stdout is not None:
        with own_work("reading a fit's log"):
            question = _Question("log")
    if question is None:
        yield
        return
    old = None if question.old is None else rebuilt(question.old["value"])
    log = _Log(sys.stdout, passes_on=old is None)
    try:
        with redirect_stdout(log):
            yield
    finally:
        log.is_open = False
    if old is not None:
        sys.stdout.write(old)
    elif not SETTINGS["replay"]:
        question.answer("".join(log.texts))


class _Log:
    def __init__(self, stream: Any, passes_on: bool) -> None:
        self.stream, self.passes_on, self.is_open = stream, passes_on, True
        self.texts: list[str] = []

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stream, name)

    def write(self, text: str) -> Any:
        # A logger that is made during the fit keeps this object, and other threads print on.
        if self.is_open and context.inside:
            self.texts.append(text)
            if not self.passes_on:
                return len(text)
        return self.stream.write(text)


class _Question:
    def __init__(self, name: str, table: Any = None) -> None:
        self.name, self.callers = name, session.callers()
        self.rows, self.hashes = _rows_of(table)
        # Lines move when the code is edited, so a place is a file and a function.
        places = [(file, function) for file, _, function in self.callers]
        identity = repr([places, context.task[1::2], name, self.rows])
        self.file = _take_turn(f"{name[:50]}-{hashlib.sha1(identity.encode()).hexdigest()}")
        self.old: dict[str, Any] | None = None
        earlier = os.path.join(SETTINGS["replay"] or "", self.file)
        if SETTINGS["replay"] and os.access(earlier, os.F_OK) and os.path.getsize(earlier):
            with open(earlier, "rb") as file:
                self.old = pickle.load(file)

    def answer(self, value: Any) -> Any:
        with own_work("answering for a model"):
            if not SETTINGS["replay"]:
                self._keep(value)
                return value
            try:
                return self._old_answer(value)
            except Mismatch:
                place = "{}:{}".format(*self.callers[0]) if self.callers else "the command"
                with open(os.path.join(SETTINGS["folder"], "unmatched"), "a") as file:
                    file.write(ascii(f"`{self.name}` at {place}")[1:-1] + "\n")
        return value

    def _keep(self, value: Any) -> None:
        hashes = None if self.hashes is None else self.hashes.tobytes()
        if store.has_room():
            with open(os.path.join(SETTINGS["folder"], self.file), "wb") as file:
                pickle.dump({"value": plain(value), "hashes": hashes}, file, protocol=4)

    def _old_answer(self, value: Any) -> Any:
        if self.old is None:
            raise Mismatch
        answer = like(value, self.old["value"])
        is_by_row = hasattr(answer, "shape") and length(answer) == self.rows
        if not is_by_row or self.hashes is None or self.old["hashes"] is None:
            return answer
        import numpy as np

        # A row that has moved takes its answer along, so that a mix-up of rows and ids shows.
        old = np.frombuffer(self.old["hashes"], np.uint64)
        order = np.argsort(old, kind="stable")
        found = order[np.searchsorted(old[order], self.hashes).clip(max=len(old) - 1)]
        has_moved = (old != self.hashes) & (old[found] == self.hashes)
        if not has_moved.any():
            return answer
        return take(answer, np.where(has_moved, found, np.arange(len(old))))


def _rows_of(table: Any) -> tuple[int | None, Any]:
    """The number of rows, and a hash of each."""
    import numpy as np

    built = built_matrices.get(table)
    if built is not None and built.notes is not None:
        name = built.notes.inputs["arrays"].get("nameless_hashes")
        return built.notes.inputs["rows"], name and np.load(os.path.join(store.folder, name))
    rows = length(table)
    return rows, row_hashes(table) if rows and 1 < rows <= MOST_HASHED_ROWS else None


def _take_turn(question: str) -> str:
    """Processes count together, since only one of them can create each file."""
    for turn in itertools.count(_times_asked.get(question, 0)):
        name = f"answers/{question}-{turn}"
        try:
            open(os.path.join(SETTINGS["folder"], name), "x").close()
        except FileExistsError:
            continue
        _times_asked[question] = turn + 1
        break
    return name
