"""A comparison as a report: the decision, the reason, the cause and the next step come first."""

import re
from collections.abc import Iterator

from boostdrift.check.findings import UNCHANGED, CommandFinding, Comparison, SavedFinding
from boostdrift.report.blocks import (
    Block,
    Headline,
    Line,
    Listing,
    Report,
    Text,
    joined,
    names,
    plain,
)
from boostdrift.report.content import details, evidence, steps
from boostdrift.report.content.ignoring import OUTPUT_REASONS, ignore_step
from boostdrift.report.content.notices import notices, protection, scope_caveats, sides
from boostdrift.report.content.reasons import ADVICE
from boostdrift.report.content.subjects import Change, Group, groups, loss, moved_along
from boostdrift.report.wording import amount, counted, grouped

MOST_LINES = 3


def comparison_report(found: Comparison) -> Report:
    summary: list[Block] = []
    if standing := groups(found):
        first, *others = standing
        claim = _claim(first)
        summary += [*_reasons(first), *steps.hidden_faults(found), steps.next_step(first, True)]
        summary += [*_unknown_cause(first), *steps.history_step(first)]
        for group in others:
            label = "Also failing" if group.members[0][0].decision == "fail" else "Also to review"
            summary += [Line(_claim(group), label), *_reasons(group), steps.next_step(group, False)]
        summary += [*steps.accept_step(found, standing), *ignore_step(found), *notices(found)]
    elif found.decision != "pass":
        raise ValueError(f"The decision is {found.decision}, but no concern gives the reason.")
    else:
        claim = _claim_of_pass(found)
        summary += [
            *about_pass(found),
            _after_pass(found),
        ]
    headline = Headline(found.decision, claim, list(_caveats(found)))
    return Report(headline, [*summary, sides(found), *protection(found)], details.sections(found))


def about_pass(found: Comparison) -> list[Block]:
    return [*_accepted(found), *_meaning_of_pass(found), *notices(found)]


def obstacles(found: Comparison) -> Iterator[Block]:
    """Why a check of the present lock against itself does not pass."""
    for group in groups(found):
        yield Line(_claim(group, "A second run"))
        yield from (*_reasons(group), steps.next_step(group, False))


def _unknown_cause(group: Group) -> Iterator[Line]:
    change = group.change
    is_searched = ADVICE[group.members[0][0].reason].depends_on_release
    if is_searched and change.is_unexplained and len(change.packages) > 1:
        yield Line("Which package is behind this is not known.")


def _claim(group: Group, change: str | None = None) -> Text:
    template = ADVICE[group.members[0][0].reason].claim
    values = {"{change}": change or group.change.name, "{subject}": group.subject}
    return tuple(values.get(part, part) for part in re.split(r"(\{\w+\})", template))


def _reasons(group: Group) -> Iterator[Block]:
    # What was seen of a finding is said once, after the last of its concerns.
    last = {x.id: x for x, _ in group.members}
    seen = [
        (x.id, joined([x.detail or "", evidence.observed(own) if x is last[x.id] else ""]))
        for x, own in group.members
    ]
    yield from _lines(seen, "")
    for concern, finding in group.members[:MOST_LINES]:
        if (
            concern is last[concern.id]
            and concern.reason in OUTPUT_REASONS
            and isinstance(finding, CommandFinding)
        ):
            yield details.output_lines(finding, MOST_LINES)
        elif isinstance(finding, CommandFinding) and finding.old_output:
            yield from (Line("The old side's output ends with:"), Listing(finding.old_output))
    yield from _lines([(case.id, joined(evidence.causes(case))) for case in group.cases], "Cause")
    if any(isinstance(own, SavedFinding) and own.verdict == "changed" for _, own in group.members):
        # A saved model is given the new side's rows, so these may be why it predicts differently.
        changed = [(x.id, x.inputs) for x in group.found.cases if x.inputs]
        said = [(name, joined(evidence.input_changes(inputs))) for name, inputs in changed]
        yield from _lines(said, "Its inputs")


def _lines(said: list[tuple[str, Text]], label: str) -> Iterator[Line]:
    """A line for each different thing that is said, with the ids that it is said of."""
    shared = grouped(said, lambda entry: entry[1])
    ids = {text: [name for name, _ in entries] for text, entries in shared.items()}
    for text, own in list(ids.items())[:MOST_LINES]:
        if not said[1:] or (label and len(own) == len(said)):
            yield from [Line(text, label)] if text else []
        elif text or not label:
            yield Line((names(own, 3), (": ", text) if text else "."), label)
    if rest := [name for own in list(ids.values())[MOST_LINES:] for name in own if not label]:
        yield Line(("The details cover the others: ", names(rest, 3), "."))


def _caveats(found: Comparison) -> Iterator[Text]:
    if found.decision == "review":
        yield "Your settings let a review through." if found.passed else "A person must decide."
    yield from scope_caveats(found.only, found.concerns)
    if not found.is_complete:
        yield "The decision is final, but the search for its causes has not finished."
    if found.loosened:
        yield "The change loosens the check's settings, so the stricter ones were used."
        yield from found.loosened
    if moved := moved_along(found):
        yield names(sorted(moved), 3), " must move too."


def _claim_of_pass(found: Comparison) -> Text:
    change = Change.behind(found, []).name
    if found.concerns:
        return f"{change} does no harm beyond what you accepted."
    if not found.cases:
        return f"{change} passes, but none of your own models was compared."
    if all(case.verdict in UNCHANGED for case in found.cases):
        return f"{change} leaves the predictions of your models as they were."
    return f"{Change.behind(found, found.cases).name} makes no model worse."


def _accepted(found: Comparison) -> Iterator[Line]:
    members = [member for group in groups(found, accepted=True) for member in group.members]
    seen = [(x.id, ": ", text) for x, own in members if (text := evidence.observed(own))]
    if seen:
        yield Line(names(map(plain, seen), 1, " "), "Accepted")


def _meaning_of_pass(found: Comparison) -> Iterator[Line]:
    total = len(found.cases)
    moved = [case for case in found.cases if case.verdict in ("equivalent", "better")]
    if moved:
        where = f" in {len(moved):,} of {total:,} models" if total > 1 else ""
        each = "for each, " if moved[1:] else ""
        if not all(case.replicates for case in moved):
            each = "for each one that was refitted, "
        # A case may have a wider margin of its own.
        margin = max((x.margin for case in moved for x in case.measures), default=found.margin)
        yield Line(
            f"Predictions moved{where}, but {each}the estimated loss is within the margin (at most "
            f"{amount(margin)}) and a loss of twice the margin is ruled out."
        )
        if margin < found.margin:
            yield Line(
                "A model that barely beats a constant prediction gets a margin below "
                f"{amount(found.margin)}."
            )
        worst = max(moved, key=lambda case: (case.change is not None, loss(case)))
        if change := evidence.score_change(worst):
            which = f"The least favourable is {worst.id}. " if moved[1:] else f"{worst.id}: "
            yield Line(which * (total > 1) + change)
    elif same := [case for case in found.cases if case.verdict in UNCHANGED]:
        kinds = {
            "identical": sum(x.verdict == "identical" and not x.skipped for x in same),
            "the same apart from rounding": sum(x.verdict == "rounding" for x in same),
            "out of the change's reach and not fitted": sum(x.skipped for x in same),
        }
        counts = [
            f"{counted(count, 'model')} {'is' if count == 1 else 'are'} {kind}"
            for kind, count in kinds.items()
            if count
        ]
        yield Line(f"{'; '.join(counts)}.")


def _after_pass(found: Comparison) -> Line:
    if found.only:
        return Line("run the check without --only before you merge.", "Next")
    return Line("merge it." if found.revision else "pin the new versions in your project.", "Next")
