"""The settings that a command tunes.

Once a score has moved, a tuning loop tries other settings and may find another winner. That is
luck, as in a search, so both sides are refitted with what the old side chose.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from boostdrift.commands.recorded_case import RecordedCase
from boostdrift.commands.recording.models import RecordedModel
from boostdrift.support import archive

# By a model's class and a setting's name, the values that tuning offered on the old and new side.
Candidates = dict[tuple[str, str], tuple[list[Any], list[Any]]]


def hold_tuned_settings(cases: list[RecordedCase], moved: list[RecordedCase]) -> None:
    """Sets `old_choices` for each trial, and for each model that takes its settings from one.

    Only what varies between trials on the same data is held. The upgrade may have changed any
    other setting, such as one that is computed from the data, and so may an edit of the code.
    """
    cases = [case for case in cases if not case.code_differs]
    candidates: Candidates = defaultdict(lambda: ([], []))
    for trials, name in _tuned_in_loops(cases):
        for case in (x for x in trials if not x.new.saved):
            case.is_trial = True
            _hold(case, name)
        # Trials that did not move cannot have chosen another winner by luck.
        if any(case in moved for case in trials):
            for side, values in enumerate(candidates[trials[0].old.estimator_name, name]):
                values += [_value(case.models[side], name) for case in trials]
    for case in cases:
        for side, model in enumerate(case.models):
            for name, value in model.search.winner.items() if model.search else ():
                candidates[model.estimator_name, name.rpartition("__")[2]][side].append(value)
    for (estimator, name), (before, after) in candidates.items():
        for case in cases:
            takes_them = _value(case.old, name) in before and _value(case.new, name) in after
            if takes_them and case.old.estimator_name == estimator and not case.old.search:
                _hold(case, name)


def _tuned_in_loops(cases: list[RecordedCase]) -> Iterator[tuple[list[RecordedCase], str]]:
    """The models that one line fits on the same data, with each setting in which they differ."""
    loops = defaultdict(list)
    for case in cases:
        loops[case.new.fitted_as, case.old.inputs, archive.digest(case.old.target)].append(case)
    for trials in loops.values():
        for name in sorted({name for case in trials for name in case.old.params}):
            if len({repr(case.old.params.get(name)) for case in trials}) > 1:
                yield trials, name


def _hold(case: RecordedCase, name: str) -> None:
    old, new = case.models
    is_known = name in old.params or old.prefix + name in old.settings
    if is_known and old.params.get(name) != new.params.get(name):
        case.old_choices[old.prefix + name] = _value(old, name)


def _value(model: RecordedModel, name: str) -> Any:
    """A trial may draw the default value, which only the effective settings list."""
    return model.params.get(name, model.settings.get(model.prefix + name))
