"""Probes by the library feature that they try."""

from collections.abc import Iterator

from boostdrift.check.findings import BY_SEVERITY, UNCHANGED, ProbeFinding
from boostdrift.report.blocks import Block, Bullets, Fold, Grid, Line, Text, joined, names
from boostdrift.report.content.evidence import errors
from boostdrift.report.wording import counted, grouped, number, settings, verdict_name

EXPLANATION = (
    "A probe is a tiny trial fit of one library feature on made-up data. A changed probe shows "
    "that the library computes something differently, not that it is worse."
)


def feature(probe: ProbeFinding) -> str:
    name = probe.traits.get("feature", "other")
    return f"{probe.traits.get('variant', '')} objective".strip() if name == "objective" else name


def probe_summary(probes: list[ProbeFinding]) -> Text:
    """One sentence for each library in which something changed."""
    sentences: list[Text] = []
    for library, own in grouped(probes, lambda probe: probe.library).items():
        features = grouped(own, feature)
        moved = grouped((probe for probe in own if probe.verdict not in UNCHANGED), feature)
        used = [name for name, same in moved.items() if any(probe.used for probe in same)]
        if moved:
            start = (
                f"In tiny trial fits, {len(moved)} of {len(features)} {library} features changed"
            )
            if used:
                sentences.append((f"{start}, including ", names(used), ", which your models use."))
            else:
                sentences.append((f"{start}: ", names(moved), "."))
    return joined(sentences)


def probe_blocks(probes: list[ProbeFinding]) -> Iterator[Block]:
    features = list(grouped(probes, lambda probe: (probe.library, feature(probe))).values())
    features.sort(key=lambda same: min(BY_SEVERITY.index(probe.verdict) for probe in same))
    used = [same for same in features if any(probe.used for probe in same)]
    others = [same for same in features if not any(probe.used for probe in same)]
    changed = [same for same in others if any(probe.verdict not in UNCHANGED for probe in same)]
    if used:
        yield from (Line("Your models use these features."), _table(used))
        if others:
            yield Fold(
                f"Other features ({len(changed)} of {len(others)} changed)", [_table(others)]
            )
    else:
        if changed:
            yield _table(changed)
        if steady := others[len(changed) :]:
            yield Fold(f"Features that did not change ({len(steady)})", [_table(steady)])
    failing = [probe for probe in probes if errors(probe)]
    if failing:
        items = [
            (names((probe.id for probe in same), 2), f": {error}")
            for error, same in grouped(failing, errors).items()
        ]
        yield Fold(f"Errors of {counted(len(failing), 'probe')}", [Bullets(items)])
    if moved := [probe for probe in probes if probe.verdict != "identical"]:
        moved.sort(key=lambda probe: (not probe.used, BY_SEVERITY.index(probe.verdict)))
        yield Fold(f"Each probe that differs ({len(moved)})", [Grid.of(list(map(_probe, moved)))])


def _table(features: list[list[ProbeFinding]]) -> Grid:
    return Grid.of(list(map(_feature, features)))


def _feature(probes: list[ProbeFinding]) -> dict[str, Text]:
    moved = [probe for probe in probes if probe.verdict not in UNCHANGED]
    gravest = min((probe.verdict for probe in moved), key=BY_SEVERITY.index, default="unchanged")
    count = sum(probe.verdict == gravest for probe in moved)
    return {
        "feature": feature(probes[0]),
        "library": probes[0].library,
        "result": verdict_name(gravest) + f" in {count}" * (count < len(moved)),
        "probes that differ": f"{len(moved)} of {len(probes)}",
        "only with": _in_common(moved, probes),
        "restored by": joined(dict.fromkeys(map(_restored_by, moved)), " or "),
    }


def _in_common(moved: list[ProbeFinding], probes: list[ProbeFinding]) -> str:
    """The traits that every changed probe of a feature has, and that some of its others lack."""
    if not moved:
        return ""
    shared = [
        value
        for name, value in moved[0].traits.items()
        if all(probe.traits.get(name) == value for probe in moved)
        and any(probe.traits.get(name) != value for probe in probes)
    ]
    return ", ".join(shared)


def _restored_by(probe: ProbeFinding) -> str:
    return settings(probe.cause.restored_by) if probe.cause and probe.cause.restored_by else ""


def _probe(probe: ProbeFinding) -> dict[str, Text]:
    return {
        "probe": probe.id,
        "result": verdict_name(probe.verdict),
        "largest difference": number(probe.largest),
        "settings": settings(probe.params) if probe.params else "",
        "restored by": _restored_by(probe),
    }
