"""Sentences on what was seen of one finding, and on what caused it."""

from collections import Counter
from collections.abc import Iterator

from boostdrift.check.findings import (
    CaseFinding,
    CommandFinding,
    MeasureFinding,
    Movement,
    ProbeFinding,
    SavedFinding,
)
from boostdrift.commands.findings import MISSING_FILE, MOST_CHANGES, InputChanges
from boostdrift.report.blocks import Code, Text, joined, names
from boostdrift.report.content.subjects import Finding
from boostdrift.report.wording import (
    amount,
    as_yaml,
    capitalised,
    counted,
    listed,
    metric_name,
    number,
    settings,
)


def observed(finding: Finding | None) -> Text:
    match finding:
        case CaseFinding():
            return joined([errors(finding), score_change(finding) or _movement(finding)])
        case CommandFinding():
            return errors(finding) or _output(finding)
        case SavedFinding():
            return f"It fails: {finding.error}" if finding.error else _saved_scores(finding)
        case ProbeFinding():
            return errors(finding) or "This tiny fit of one library feature gives other results."
    return ""


def errors(finding: CaseFinding | CommandFinding | ProbeFinding) -> str:
    """Each side's own error, with its place in the project's code where that is known."""
    places: tuple[str | None, str | None] = (None, None)
    if isinstance(finding, CommandFinding):
        places = (finding.old_error_at, finding.error_at)
    elif isinstance(finding, CaseFinding):
        places = (None, finding.location)
    sides = {"old": (finding.old_error, places[0]), "new": (finding.error, places[1])}
    if not isinstance(finding, CommandFinding) and finding.only_old_fails:
        del sides["new"]
    return _sentences(
        f"{f'At {place}, the' if place else 'The'} {side} side fails: {error}"
        for side, (error, place) in sides.items()
        if error
    )


def _sentences(sentences: Iterator[str]) -> str:
    return " ".join(x if x.endswith((".", "?", "!")) else f"{x}." for x in sentences)


def deciding_measure(case: CaseFinding) -> MeasureFinding | None:
    same = (x for x in case.measures if (x.metric, x.change) == (case.metric, case.change))
    return next(same, None)


def score_change(case: CaseFinding) -> str:
    if case.change is None or case.metric is None:
        return ""
    measure, metric = deciding_measure(case), metric_name(case.metric)
    where = segment_of(case, measure)
    basis = [_rows_used(case, measure)]
    if case.interval:
        low, high = case.interval
        if low < 0 < high:
            basis.insert(0, f"between {amount(low)} lower and {amount(high)} higher")
        else:
            basis.insert(0, "between {} and {}".format(*map(amount, sorted((low, high), key=abs))))
    moved = f"{amount(case.change)} {'higher' if case.change > 0 else 'lower'}"
    start = metric if ":" in metric else capitalised(metric)
    sentence = f"{start}{where} is {moved if case.change else 'the same'}"
    sentence += f" ({', '.join(basis)})."
    is_unsure = case.interval and case.interval[0] < 0 < case.interval[1]
    if (
        measure
        and measure.role == "decides"
        and case.verdict == "inconclusive"
        and (is_unsure or measure.tested_on == "splits")
    ):
        sentence += f" A pass must rule out a loss of {amount(2 * measure.margin)}."
    return sentence


def segment_of(case: CaseFinding, measure: MeasureFinding | None) -> str:
    """A model of a loop is a segment of its pool, and needs no second name."""
    segment = measure and measure.segment
    return f" for {segment}" if segment and not segment.endswith(f"={case.id}") else ""


def _rows_used(case: CaseFinding, measure: MeasureFinding | None) -> str:
    if measure is None or measure.tested_on == "splits":
        return f"over {counted(case.replicates, 'split')}" if case.replicates else "on one split"
    if not case.replicates:
        return f"as judged for its tested twin, on {tested_rows(measure)}"
    return f"over {counted(case.replicates, 'refit')}, on {tested_rows(measure)}"


def tested_rows(measure: MeasureFinding) -> str:
    if measure.tested_on == "test rows":
        return f"{measure.rows:,} of the command's own test rows"
    return "folds of the training rows"


def _saved_scores(saved: SavedFinding) -> str:
    if saved.saved_score is None or saved.loaded_score is None:
        return ""
    return (
        f"Its {metric_name(saved.metric)} is {number(saved.saved_score)} where it was saved, and "
        f"{number(saved.loaded_score)} where it was loaded."
    )


def flagged(moved: Movement) -> str:
    if moved.flagged is None or moved.threshold is None:
        return ""
    return f"rows flagged at {moved.threshold:g}: {moved.flagged[0]:,} -> {moved.flagged[1]:,}"


def model_counts(command: CommandFinding) -> str:
    fits = f"It fits {counted(command.models, 'model')}"
    if not command.moved:
        return f"{fits}, and no prediction moved." if command.models else f"{fits}."
    return (
        f"{fits}. The predictions of {command.moved:,} moved, and the check refitted "
        f"{command.refitted or 'none'}."
    )


def metric_changes(command: CommandFinding) -> list[str]:
    def written(value: float | None) -> str:
        return "absent" if value is None else f"{value:.10g}"

    return [f"{x.name} in {x.file}: {written(x.old)} -> {written(x.new)}" for x in command.metrics]


def causes(case: CaseFinding) -> Iterator[Text]:
    if case.inputs:
        yield from input_changes(case.inputs)
    if not case.repeatable:
        yield "Two fits on the old side differ too, so some of its randomness has no seed."
    elif case.cause and case.cause.restored_by:
        yield (
            "A setting's value changed, and the old predictions are restored by ",
            Code(settings(case.cause.restored_by)),
            ".",
        )
    elif case.cause and case.cause.differing:
        yield "No setting restores the predictions exactly. These changed: ", differing(case), "."
    elif case.cause and not case.inputs:
        yield "No setting explains it."


def differing(case: CaseFinding) -> Text:
    changes = case.cause.differing if case.cause else {}
    return names(f"{x} {as_yaml(old)} -> {as_yaml(new)}" for x, (old, new) in changes.items())


def input_changes(inputs: InputChanges) -> Iterator[Text]:
    if inputs.lost:
        verb = "reach" if inputs.lost[1:] else "reaches"
        count = f"{len(inputs.lost):,} of {counted(inputs.columns[0], 'column')}"
        yield f"{count} no longer {verb} the model: ", names(inputs.lost, 6), "."
    if inputs.gained:
        yield (
            f"The model gets {counted(len(inputs.gained), 'new column')}: ",
            names(inputs.gained),
            ".",
        )
    for what, columns in (
        ("The type", [f"{x} ({old} -> {new})" for x, (old, new) in inputs.types.items()]),
        ("The number of gaps", [f"{x} ({a:,} -> {b:,})" for x, (a, b) in inputs.gaps.items()]),
        ("Values", inputs.values),
    ):
        if columns:
            yield f"{what} changed in {counted(len(columns), 'column')}: ", names(columns), "."
    if inputs.rows[0] != inputs.rows[1]:
        yield f"The model is trained on {inputs.rows[1]:,} rows in place of {inputs.rows[0]:,}."
    if inputs.reordered:
        yield "The columns come in another order."
    if inputs.others:
        yield f"The {listed(inputs.others)} changed."


def _movement(case: CaseFinding) -> str:
    moved = case.movement and case.movement.largest
    return f"Predictions moved by up to {number(moved)}." if moved else ""


def _output(command: CommandFinding) -> Text:
    if not command.output:
        return ""
    if all(change.old == MISSING_FILE for change in command.output):
        return "Only the old side writes ", output_sources(command), "."
    # Only the first lines of each source are kept.
    is_cut = max(Counter(change.source for change in command.output).values()) >= MOST_CHANGES
    count = ("At least " if is_cut else "") + counted(len(command.output), "line")
    return f"{count} changed, in ", output_sources(command), "."


def output_sources(command: CommandFinding) -> Text:
    sources = ("the printed output" if x.source == "output" else x.source for x in command.output)
    return names(dict.fromkeys(sources))
