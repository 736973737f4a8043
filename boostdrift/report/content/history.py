"""A package's history as a report: the newest release that passes, and where results moved."""

from collections.abc import Iterator

from boostdrift.check.findings import UNCHANGED
from boostdrift.check.history_findings import History, Release
from boostdrift.report.blocks import (
    Block,
    Code,
    Grid,
    Headline,
    Line,
    Report,
    Section,
    Text,
    joined,
    names,
)
from boostdrift.report.content.notices import scope_caveats
from boostdrift.report.content.probes import EXPLANATION, probe_blocks, probe_summary
from boostdrift.report.content.reasons import ADVICE
from boostdrift.report.wording import grouped, moves, verdict_name

MOST_LINES = 4


def history_report(history: History) -> Report:
    rows = [_row(release) for release in history.releases]
    sections = [Section("Releases", [Grid.of(rows), _method(history)], essential=True)]
    for release in history.releases:
        if any(probe.verdict != "identical" for probe in release.probes):
            blocks = [Line(EXPLANATION, minor=True), *probe_blocks(release.probes)]
            sections.append(Section(f"Library features in {release.version}", blocks))
    return Report(_headline(history), list(_summary(history)), sections)


def _headline(history: History) -> Headline:
    package, last = history.package, history.releases[-1]
    first = next((x for x in history.releases if not x.error), last)
    if history.newest_passing:
        text = (
            f"{package} {history.newest_passing} is the newest release that passes "
            f"(checked: {first.version} to {last.version})."
        )
    else:
        text = f"No release of {package} after {first.version} passes, up to {last.version}."
    newest = [x for x in history.releases if x.version == history.newest_passing]
    caveats = list(scope_caveats(history.only, [x for each in newest for x in each.concerns]))
    if history.bisected:
        caveats.append("With --bisect, only the releases that are listed were run.")
    return Headline(None, text, caveats)


def _summary(history: History) -> Iterator[Block]:
    if blocked := [x for x in history.releases if x.decision in ("review", "fail")]:
        release = blocked[0]
        outcome = "fails" if release.decision == "fail" else "needs a review"
        yield Line((f"{release.version} is the first that {outcome}. ", _concerns(release)))
    steps: dict[str, list[str]] = {}
    for release in history.releases:
        for case_id, verdict in release.cases.items():
            if verdict not in UNCHANGED:
                steps.setdefault(case_id, []).append(release.version)
    shared = list(grouped(steps, lambda case_id: names(steps[case_id], 6)).items())
    for versions, ids in shared[:MOST_LINES]:
        yield Line((names(ids), " moved at ", versions, "."))
    if shared[MOST_LINES:]:
        yield Line("The table shows where the other models moved.")
    if not steps and any(release.cases for release in history.releases):
        yield Line("No model's predictions moved.")
    if unrun := [release.version for release in history.releases if release.error]:
        yield Line(("These releases could not be run: ", names(unrun), "."))
    if history.constraint:
        yield Line(("pin ", Code(history.constraint), " in your requirements."), "Next")
    else:
        yield Line("start from a release under which all of your models run.", "Next")


def _concerns(release: Release) -> Text:
    standing = (concern for concern in release.concerns if concern.accepted is None)
    sentences: list[Text] = []
    for reason, same in grouped(standing, lambda concern: concern.reason).items():
        before, _, after = ADVICE[reason].claim.replace("{change}", "It").partition("{subject}")
        sentences.append((before, names(dict.fromkeys(x.id for x in same), 3), after))
    return joined(sentences)


def _method(history: History) -> Line:
    return Line(
        "Each decision is against the first release. What moved is against the last release "
        f"before it that ran. All ran on Python {history.python}.",
        minor=True,
    )


def _row(release: Release) -> dict[str, Text]:
    return {
        "release": release.version,
        "decision": release.decision or "",
        "why": _concerns(release),
        "what moved": joined(_moved(release)),
    }


def _moved(release: Release) -> Iterator[Text]:
    if release.error:
        yield f"It cannot be run: {release.error}"
    elif release.previous is None:
        yield "This is the starting point."
    elif not release.moved:
        yield "Nothing."
    else:
        for verdict, ids in grouped(release.cases, release.cases.__getitem__).items():
            if verdict not in UNCHANGED:
                yield names(ids), f": {verdict_name(verdict)}."
        yield probe_summary(release.probes)
        if release.companions:
            yield "These moved with it: ", names(moves(release.companions), 3), "."
