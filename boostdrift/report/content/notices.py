"""What a reviewer should know although it does not decide the check, a line for each thing."""

from collections.abc import Iterator

from boostdrift.check.findings import POOLED_MODEL, CaseFinding, Comparison, Concern
from boostdrift.report.blocks import Line, Text, joined, names
from boostdrift.report.content import evidence
from boostdrift.report.content.probes import probe_summary
from boostdrift.report.wording import amount, grouped, moves


def notices(found: Comparison) -> Iterator[Line]:
    yield from _saved_models(found)
    yield from _decisions(found.cases)
    small = [x.segment for case in found.cases for x in case.measures if x.too_small and x.segment]
    # The models of a loop are segments too, but the team never asked for them.
    small = [segment for segment in small if not segment.startswith(f"{POOLED_MODEL}=")]
    if small:
        yield Line(("These segments have too few rows to tell: ", names(dict.fromkeys(small)), "."))
    yield from _commands(found)
    if summary := probe_summary(found.probes):
        yield Line(summary)
    if warnings := new_warnings(found.cases):
        yield Line(names(warnings, 1, "; "), "New warnings" if warnings[1:] else "New warning")
    for side, pins in found.moved_pins.items():
        if pins:
            yield Line((f"These pins had to move on the {side} side: ", names(moves(pins)), "."))
    if found.added:
        yield Line(
            ("Only the new side has these, so they were not judged: ", names(found.added), ".")
        )
    if found.unjudged_files:
        yield Line(("These changed files were not judged: ", names(found.unjudged_files), "."))
    yield from (Line(note, "Note") for note in found.notes)


def scope_caveats(only: list[str], concerns: list[Concern]) -> Iterator[Text]:
    """What a decision leaves out, for its headline."""
    if only:
        yield "Narrowed by --only to ", names(only), "."
    accepted = (concern for concern in concerns if concern.accepted is not None)
    for reason, same in grouped(accepted, lambda concern: concern.accepted).items():
        yield "Accepted: ", names(dict.fromkeys(x.id for x in same), 2), f" ({reason})."


def new_warnings(cases: list[CaseFinding]) -> list[str]:
    """Those that announce a removal come first."""
    texts = dict.fromkeys(text for case in cases for text in case.new_warnings)
    return sorted(texts, key=lambda x: not ("deprecat" in x.lower() or "FutureWarning" in x))


def sides(found: Comparison) -> Line:
    old, new = (f"{x} on Python {y}" for x, y in zip(found.locks, found.python, strict=True))
    before = found.revision or "the old pins"
    after = "the workspace" if found.revision else "the new pins"
    using = new if old == new else f"{old} for the old and {new} for the new"
    return Line(
        f"Compared {before} (the old side) with {after} (the new side), using {using}.", minor=True
    )


def protection(found: Comparison) -> Iterator[Line]:
    if found.protection == "namespaces":
        yield Line("Your code ran isolated in Linux namespaces.", minor=True)
    elif found.protection == "guard":
        yield Line(
            "This machine forbids Linux namespaces, so your code ran under a guard that stops only "
            "Python's own writes and connections.",
            minor=True,
        )


def _saved_models(found: Comparison) -> Iterator[Line]:
    if wrong := [
        x for x in found.saved_models if (x.direction, x.verdict) == ("rollback", "changed")
    ]:
        text = (
            "a rollback would predict wrongly. Saved on the new side, these models load on the old "
            "side with no error and predict something else: "
        )
        yield Line((text, names((x.path or x.id for x in wrong), 1), "."), "Warning")
    raised = {concern.id for concern in found.concerns}
    if unusable := [
        x
        for x in found.saved_models
        if (x.direction, x.verdict) == ("forward", "broken") and x.id not in raised
    ]:
        text = (
            "if you keep models like these trial copies, retrain before deploying. They were saved "
            "on the old side and do not load on the new side: "
        )
        yield Line((text, names((x.id for x in unusable), 1), "."), "Warning")


def _decisions(cases: list[CaseFinding]) -> Iterator[Line]:
    changes = []
    for case in cases:
        moved = case.movement
        if moved and moved.flipped and (flagged := evidence.flagged(moved)):
            changes.append(f"{flagged} for {case.id} ({amount(moved.flipped)} of rows switch)")
    if changes:
        yield Line((names(changes, 2, "; "), "."), "Decisions change")


def _commands(found: Comparison) -> Iterator[Line]:
    for command in found.commands:
        parts: list[Text] = []
        if command.moved and (command.models > 1 or not command.refitted):
            parts.append(evidence.model_counts(command))
        if command.repeatable is False:
            parts.append("It is not repeatable: two runs on the old side give different results.")
        # These numbers come from one split, and must not seem to overrule a pass from several.
        if command.metrics and not (command.refitted and found.decision == "pass"):
            parts.append(("It reports ", names(evidence.metric_changes(command), 2, "; "), "."))
        if command.moved and command.output and found.decision == "pass":
            changed = evidence.output_sources(command)
            parts.append(("These changed too, as --verbose shows: ", changed, "."))
        if parts:
            yield Line(joined(parts), f"Command {command.id}")
