"""The settings that a command tunes.

Once a score has moved, a tuning loop tries other settings and may find another winner. That is
luck, as in a search, so both sides are refitted with what the old side chose.
"""

from collections import defaultdict
from collections.abc import Callable

from boostdrift.commands.recorded_case import RecordedCase
from boostdrift.commands.recording.models import RecordedModel
from boostdrift.support import archive


def hold_tuned_settings(
    cases: list[RecordedCase], replay: Callable[[], list[RecordedModel]]
) -> None:
    """Sets `old_choices` for each model whose settings follow from other models' answers.

    Those are the settings that come back when the new side is replayed with the old answers. Any
    other setting was changed by the upgrade itself, or by an edit of the code.
    """
    _mark_trials(cases)
    differing = [
        case for case in cases if case.old.params != case.new.params and not case.old.search
    ]
    replayed = {model.id: model for model in replay()} if differing else {}
    for case in differing:
        old, new, again = case.old, case.new, replayed.get(case.new.id)
        for name in sorted({*old.params, *new.params}) if again else ():
            value = old.params.get(name)
            if again and value == again.params.get(name) != new.params.get(name):
                # A trial may draw the default value, which only the effective settings list.
                value = old.params.get(name, old.settings.get(old.prefix + name))
                case.old_choices[old.prefix + name] = value


def _mark_trials(cases: list[RecordedCase]) -> None:
    """They are the models that one line fits on the same data, with different settings."""
    loops = defaultdict(list)
    for case in cases:
        loops[case.new.fitted_as, case.old.inputs, archive.digest(case.old.target)].append(case)
    for trials in loops.values():
        if len({repr(sorted(case.old.params.items())) for case in trials}) > 1:
            for case in trials:
                case.is_trial = not (case.new.saved or case.code_differs)
