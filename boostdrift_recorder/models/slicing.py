"""Narrows a recorded call to some of its rows."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np

from boostdrift_recorder.data.hashes import row_hashes
from boostdrift_recorder.data.matrices import Matrix
from boostdrift_recorder.data.rows import Arguments, bare, new_positions, take_arguments
from boostdrift_recorder.data.tables import length
from boostdrift_recorder.models.calls import Call, map_matrices
from boostdrift_recorder.models.predictions import Features
from boostdrift_recorder.models.structure import estimators_in

# Arguments with an entry for each validation set, and the role of that entry.
VALIDATION_ROLES = {
    "eval_X": "X", "eval_y": "y", "sample_weight_eval_set": "sample_weight",
    "eval_sample_weight": "sample_weight", "base_margin_eval_set": "base_margin",
    "eval_init_score": "init_score", "eval_group": "group", "eval_qid": "qid",
}  # fmt: skip
DISTINCT_SHARE = 0.9


def features(call: Call, rows: Any) -> Features:
    table, _, arguments = call.data()
    return _features(table, arguments, rows)


def asked_features(kept: Arguments, rows: Any) -> Features:
    """Some of the rows that the recorder kept of a prediction or of a validation set."""
    arguments = kept["data"].flat().arguments if isinstance(kept["data"], Matrix) else kept
    return _features(arguments["data"], arguments, np.asarray(rows, dtype=np.int64))


def _features(table: Any, arguments: Arguments, rows: Any) -> Features:
    options = Features.of(table, arguments).options
    taken = take_arguments({**options, "data": table}, "data", rows)
    return Features(taken.pop("data"), taken)


def keep_rows(call: Call, train: Any, test: Any) -> None:
    """Changes the call to train on these rows, with no test row left in a validation set."""
    validation = _Validation(call, train, test)
    training = call.arguments[call.table_name]
    if isinstance(training, Matrix):
        arguments = {**call.arguments, call.table_name: training.take(train)}
    else:
        arguments = take_arguments(call.arguments, call.table_name, train)
    for name, value in call.arguments.items():
        if name != call.table_name:
            arguments[name] = map_matrices(arguments[name], validation.matrix)
        if value is not None and bare(name) in ("eval_set", "eval_X", "X_val"):
            arguments.update(validation.arguments(call.arguments, name))
    call.arguments = arguments
    for estimator in estimators_in(call.subject):
        _keep_folds(estimator, validation.count, train)


def validation_sets(given: Arguments) -> list[Arguments]:
    """Each set's values by their roles. A pipeline's step gets other rows, and is left out."""
    matrices = given.get("valid_sets") or [pair[0] for pair in given.get("evals") or ()]
    if matrices:
        return [{"X": one} for one in (matrices if length(matrices) else [matrices])]
    if given.get("X_val") is not None:
        return [{role: given.get(f"{role}_val") for role in ("X", "y", "sample_weight")}]
    for name in ("eval_set", "eval_X"):
        if given.get(name) is not None:
            return _listed_sets(given, name)
    return []


def _roles(given: Arguments, name: str) -> dict[str, str]:
    prefix = name[: -len(bare(name))]
    return {
        prefix + argument: role
        for argument, role in VALIDATION_ROLES.items()
        if given.get(prefix + argument) is not None
    }


def _listed_sets(given: Arguments, name: str) -> list[Arguments]:
    prefix, value = name[: -len(bare(name))], given[name]
    if bare(name) == "eval_set":
        is_list = isinstance(value, list) or (isinstance(value, tuple) and _is_pair(value[0]))
        # CatBoost also takes a Pool in the place of a pair.
        pairs = [
            entry if isinstance(entry, (tuple, list)) else (entry, None)
            for entry in (value if is_list else [value])
        ]
        lists = {"X": [pair[0] for pair in pairs], "y": [pair[1] for pair in pairs]}
    else:
        several = isinstance(value, tuple)
        lists = {r: given[f"{prefix}eval_{r}"] for r in ("X", "y")}
        lists = {role: list(found) if several else [found] for role, found in lists.items()}
    for argument, role in _roles(given, name).items():
        lists.setdefault(role, given[argument])
    return [
        {role: _entry(entries, n) for role, entries in lists.items()}
        for n in range(len(lists["X"]))
    ]


class _Validation:
    def __init__(self, call: Call, train: Any, test: Any) -> None:
        self.table, self.target, _ = call.data()
        self.count, self.train, self.test = length(self.table), train, test

    @cached_property
    def target_hashes(self) -> Any:
        return None if self.target is None else row_hashes(self.target)

    @cached_property
    def by_target(self) -> bool:
        """Whether the target alone tells rows apart.

        That also finds rows which the last step of a pipeline is given as the others changed them.
        """
        if self.target is None:
            return False
        return len(np.unique(self.target_hashes)) > DISTINCT_SHARE * len(self.target_hashes)

    @cached_property
    def hashes(self) -> Any:
        return self._hashes(self.table, self.target)

    def _hashes(self, table: Any, target: Any) -> Any:
        if target is None:
            return row_hashes(table)
        return row_hashes(target) if self.by_target else row_hashes(table, target)

    def rows(self, table: Any, target: Any) -> Any:
        """The rows of a validation set that stay."""
        hashes = self._hashes(table, target)
        if np.array_equal(hashes, self.hashes):
            return self.train
        if target is not None and np.array_equal(row_hashes(target), self.target_hashes):
            # Other rows have the same classes in the same order only if both are sorted.
            changes = np.count_nonzero(np.diff(self.target_hashes))
            if changes > len(np.unique(self.target_hashes)):
                return self.train
        # Rows with equal values cannot be told apart, so the test's share of them is left out.
        order = np.argsort(hashes, kind="stable")
        ranked = hashes[order]
        copy_number = np.arange(len(ranked)) - np.searchsorted(ranked, ranked)
        share = _copies(self.hashes[self.test], ranked) / np.maximum(
            _copies(self.hashes, ranked), 1
        )
        return np.sort(order[copy_number >= share * _copies(ranked, ranked)])

    def matrix(self, matrix: Matrix) -> Matrix:
        arguments = matrix.flat().arguments
        return matrix.take(self.rows(arguments["data"], arguments.get("label")))

    def arguments(self, given: Arguments, name: str) -> Arguments:
        """The narrowed validation sets in the argument of this name, and all that go with them."""
        prefix, value = name[: -len(bare(name))], given[name]
        if bare(name) == "X_val":
            names = {role: f"{prefix}{role}_val" for role in ("X", "y", "sample_weight")}
            return self._one_set(given, names)
        if bare(name) == "eval_set" and map_matrices(value, lambda _: None) is not value:
            return {}
        roles = _roles(given, name)
        sets = [self._taken(one) for one in _listed_sets(given, name)]
        changed: Arguments = {
            argument: [one[role] for one in sets] for argument, role in roles.items()
        }
        if bare(name) == "eval_set":
            return {**changed, name: [(one["X"], one["y"]) for one in sets]}
        return {**changed, **{f"{prefix}eval_{r}": tuple(s[r] for s in sets) for r in ("X", "y")}}

    def _one_set(self, given: Arguments, names: dict[str, str]) -> Arguments:
        taken = self._taken({role: given.get(name) for role, name in names.items()})
        return {name: taken[role] for role, name in names.items() if name in given}

    def _taken(self, one: Arguments) -> Arguments:
        return take_arguments(one, "X", self.rows(one["X"], one["y"]))


def _copies(among: Any, wanted: Any) -> Any:
    ranked = np.sort(among)
    return np.searchsorted(ranked, wanted, "right") - np.searchsorted(ranked, wanted)


def _is_pair(value: Any) -> bool:
    return isinstance(value, tuple) and len(value) == 2


def _entry(entries: Any, position: int) -> Any:
    """LightGBM also takes a dict by position, and a list that is too short."""
    if isinstance(entries, dict):
        return entries.get(position)
    return entries[position] if position < len(entries) else None


def _keep_folds(estimator: Any, count: Any, train: Any) -> None:
    """Folds that were given as positions must follow the rows."""
    if length(getattr(estimator, "test_fold", None)) == count:
        estimator.__init__(estimator.test_fold[train])
    folds = getattr(estimator, "cv", None)
    if isinstance(folds, (list, tuple)):
        positions = new_positions(count, train)
        moved = [[positions[np.asarray(part)] for part in fold] for fold in folds]
        kept = [tuple(part[part >= 0] for part in fold) for fold in moved]
        estimator.cv = [fold for fold in kept if all(map(len, fold))]
