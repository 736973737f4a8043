"""The sections that follow a comparison's summary."""

from collections.abc import Iterator

from boostdrift.check.findings import (
    BY_SEVERITY,
    UNCHANGED,
    CommandFinding,
    Comparison,
    SavedFinding,
)
from boostdrift.report.blocks import Block, Bullets, Fold, Grid, Line, Listing, Section, Text, names
from boostdrift.report.content import cases, evidence
from boostdrift.report.content.notices import new_warnings
from boostdrift.report.content.probes import EXPLANATION, probe_blocks
from boostdrift.report.wording import counted, grouped, verdict_name

MOST_PACKAGES = 8
DIRECTIONS = {
    "forward": "Saved on the old side and loaded on the new side",
    "rollback": "Saved on the new side and loaded on the old side, as after a rollback",
}
ORIGINS = {
    "copy": "a small copy that the check made",
    "written": "written by the command",
    "in use": "stays in use",
    "replaced": "replaced by this change",
}


def sections(found: Comparison) -> list[Section]:
    ordered = cases.by_severity(found.cases)
    probes = [Line(EXPLANATION, minor=True), *probe_blocks(found.probes)] if found.probes else []
    every = [
        Section("Models", list(cases.score_blocks(ordered))),
        Section("Causes and errors", list(cases.cause_blocks(ordered))),
        *(Section(f"Command {x.id}", list(_command(x))) for x in found.commands),
        Section("Saved models", list(_saved_models(found.saved_models))),
        Section("New warnings", list(_warnings(found))),
        Section("Library features", probes, essential=not (found.cases or found.commands)),
        Section("How far predictions moved", list(cases.movement_blocks(ordered))),
        Section("Concerns", list(_concerns(found))),
        Section("Packages that differ", list(_packages(found))),
    ]
    return [section for section in every if section.blocks]


def output_lines(command: CommandFinding, most: int | None = None) -> Block:
    lines = []
    for source, changes in grouped(command.output[:most], lambda change: change.source).items():
        texts = [
            f"{side}: {text}"
            for change in changes
            for side, text in (("old", change.old), ("new", change.new))
            if text is not None
        ]
        lines += texts if source == "output" or not texts else [f"In {source}:", *texts]
    return Listing(lines) if lines else Line("The job's log has the lines that changed.")


def _command(command: CommandFinding) -> Iterator[Block]:
    yield Listing([command.run])
    if error := evidence.errors(command):
        yield Line(error)
    else:
        yield Line(evidence.model_counts(command))
    if command.output or command.metrics:
        yield Line(
            "Its output changed as follows. A score there comes from a single run, so it can move "
            "either way by chance. A model's verdict rests on several splits."
            if command.moved
            else "Its output changed as follows."
        )
    if command.metrics:
        yield Bullets(evidence.metric_changes(command))
    if command.output:
        yield output_lines(command)


def _saved_models(saved: list[SavedFinding]) -> Iterator[Block]:
    for direction, own in grouped(saved, lambda model: model.direction).items():
        moved = [model for model in own if model.verdict not in UNCHANGED]
        same = f"{len(own) - len(moved):,} of {counted(len(own), 'model')}"
        yield Line(f"{DIRECTIONS[direction]}: predictions are the same for {same}.")
        if moved:
            moved.sort(key=lambda model: BY_SEVERITY.index(model.verdict))
            yield Grid.of(list(map(_saved_model, moved)))


def _saved_model(model: SavedFinding) -> dict[str, Text]:
    results = {"not-comparable": "fails on both sides"}
    return {
        "model": model.path or model.id,
        "result": results.get(model.verdict, verdict_name(model.verdict)),
        "file": ORIGINS[model.origin],
        "what happened": evidence.observed(model),
    }


def _warnings(found: Comparison) -> Iterator[Block]:
    items: list[Text] = [
        (text, " (", names((case.id for case in found.cases if text in case.new_warnings), 2), ")")
        for text in new_warnings(found.cases)
    ]
    if items:
        yield Bullets(items)


def _concerns(found: Comparison) -> Iterator[Block]:
    rows: list[dict[str, Text]] = [
        {
            "id": concern.id,
            "decision": concern.decision if concern.accepted is None else "accepted",
            "reason": verdict_name(concern.reason.removeprefix("saved-")).replace("-", " "),
            "detail": concern.detail or "",
            "accepted because": concern.accepted or "",
        }
        for concern in found.concerns
    ]
    # The summary has said all that there is to say about a single concern.
    if rows[1:]:
        yield Grid.of(rows)


def _packages(found: Comparison) -> Iterator[Block]:
    if found.libraries:
        rows = [[x, old or "absent", new or "absent"] for x, (old, new) in found.libraries.items()]
        grid = Grid(["package", "old", "new"], rows)
        yield Fold(counted(len(rows), "package"), [grid]) if rows[MOST_PACKAGES:] else grid
