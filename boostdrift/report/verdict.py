"""A comparison as a report: the headline first, then what needs attention."""

from collections import Counter
from collections.abc import Iterator

from boostdrift.comparison.findings import (
    BY_SEVERITY,
    UNCHANGED,
    CaseFinding,
    Comparison,
    SavedFinding,
)
from boostdrift.report.blocks import Block, Bullets, Heading, Headline, Paragraph
from boostdrift.report.case_blocks import case_blocks
from boostdrift.report.probe_groups import probe_lines
from boostdrift.report.wording import counted, grouped, moves, number, percent, span
from boostdrift.support.lists import some

MOST_IN_HEADLINE = 3


def comparison_blocks(found: Comparison) -> list[Block]:
    versions = ", ".join(moves(found.libraries)) or "No library differs"
    versions += f" since {found.revision}" if found.revision else ""
    alone = (("adds", found.added), ("removes", found.removed))
    unjudged = [f"The new side {verb} {', '.join(ids)}." for verb, ids in alone if ids]
    blocks: list[Block] = [
        Headline(_headline(found), found.passed),
        Paragraph(f"{versions}. Python {found.python[1]}; margin {found.margin * 100:g}%."),
    ]
    for side, pins in found.moved_pins.items():
        blocks.append(
            Paragraph(f"Pins that had to move on the {side} side: {', '.join(moves(pins))}.")
        )
    if found.unjudged_files:
        text = (
            f"The change to {some(found.unjudged_files)} is not judged: both sides read the "
            "workspace's. To have it judged, keep it in Git inside the estimator's package, and "
            "find it through __file__."
        )
        blocks.append(Paragraph(text, warning=True))
    blocks += _saved_warnings(found.saved_models)
    blocks += case_blocks(sorted(found.cases, key=lambda x: BY_SEVERITY.index(x.verdict)))
    for title, lines in (
        ("Probes", probe_lines(found.probes)),
        ("Saved models", list(_saved_lines(found.saved_models))),
        ("Notes", unjudged + found.notes),
    ):
        if lines:
            blocks += [Heading(title), Bullets(lines)]
    return blocks


def _headline(found: Comparison) -> str:
    counts, parts = Counter(case.verdict for case in found.cases), []
    for verdict in filter(counts.get, BY_SEVERITY):
        parts.append(f"{counts[verdict]} {verdict}")
        if verdict == "inconclusive":
            unsure = [case for case in found.cases if case.verdict == verdict]
            # Those that lean furthest to the bad side come first.
            unsure.sort(key=lambda x: (x.change or 0) * (1 if x.higher_is_better else -1))
            parts[-1] += f" ({some(map(_with_interval, unsure), MOST_IN_HEADLINE)})"
    clauses = [", ".join(parts)] if parts else []
    if count := len(found.added + found.removed):
        clauses.append(f"{counted(count, 'case')} on one side only and not judged")
    if count := len(found.unjudged_files):
        clauses.append(f"{counted(count, 'changed file')} not judged")
    if moved := found.moved_pins.get("new", {}).keys() - found.moved_pins.get("old", {}).keys():
        clauses.append(f"{some(sorted(moved), MOST_IN_HEADLINE)} must move too")
    if count := sum(saved.fails_gate for saved in found.saved_models):
        clauses.append(f"{counted(count, 'saved model')} unusable")
    crossings = {(x.direction, x.format, x.verdict) for x in found.saved_models}
    if ("forward", "pickle", "broken") in crossings:
        clauses.append("old pickles fail to load")
    if crossings & {("rollback", form, "changed") for form in ("native", "pickle")}:
        clauses.append("a rollback would predict wrongly")
    for verdict in ("broken", "changed"):
        if count := sum(probe.verdict == verdict for probe in found.probes):
            clauses.append(f"{counted(count, 'probe')} {verdict}")
    return f"{'PASS' if found.passed else 'FAIL'}: {'; '.join(clauses) or 'nothing changed'}."


def _with_interval(case: CaseFinding) -> str:
    """A change is of a loss, unless the metric is named."""
    metric = f" {case.metric}" if case.higher_is_better else ""
    return f"{case.id}{metric} {span(case.interval) or percent(case.change)}"


def _saved_warnings(saved: list[SavedFinding]) -> Iterator[Block]:
    texts = {
        "forward": "Models saved on the old side load on the new side and predict wrongly",
        "rollback": "Do not roll back: models saved on the new side load on the old side without "
        "an error and predict wrongly",
    }
    for direction, text in texts.items():
        if wrong := [x for x in saved if x.direction == direction and x.verdict == "changed"]:
            worst = max(wrong, key=lambda x: (x.loaded_score or 0) / (x.saved_score or 1))
            scores = f"{worst.metric} {number(worst.saved_score)} → {number(worst.loaded_score)}"
            yield Paragraph(f"{text} ({worst.id}: {scores}).", warning=True)


def _saved_lines(saved: list[SavedFinding]) -> Iterator[str]:
    for direction in ("forward", "rollback"):
        own = [x for x in saved if x.direction == direction]
        problems = grouped((x.id, _problem(x)) for x in own if x.verdict not in UNCHANGED)
        for problem, ids in problems.items():
            yield f"{direction}: {len(ids)} of {len(own)} {problem} ({some(ids, 3)})."
        if own and not problems:
            yield f"{direction}: all {len(own)} load and predict the same."


def _problem(saved: SavedFinding) -> str:
    if saved.verdict == "changed":
        return f"load from {saved.format} files and predict wrongly"
    if saved.format == "saving":
        return f"cannot be saved on the new side. {saved.error}"
    advice = "; retrain before deploying" if saved.direction == "forward" else ""
    return f"fail to load from {saved.format} files{advice}. {saved.error}"
