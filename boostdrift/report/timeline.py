"""A package's history as a report."""

from collections.abc import Iterator

from boostdrift.comparison.findings import UNCHANGED, History, Release
from boostdrift.report.blocks import Block, Grid, Headline, Paragraph
from boostdrift.report.probe_groups import probe_lines
from boostdrift.report.wording import grouped, moves
from boostdrift.support.lists import some


def history_blocks(history: History) -> list[Block]:
    releases = history.releases
    moved = [release.version for release in releases if release.moved]
    outcome = f"results moved at {', '.join(moved)}" if moved else "no result moved"
    title = f"{history.package} {releases[0].version} to {releases[-1].version}: {outcome}."
    how = "Each release is compared with the last earlier one that ran"
    if history.bisected:
        how += ". Bisected: releases that are not listed were not run, and may hide other steps"
    rows = [[release.version, sentence] for release in releases for sentence in _sentences(release)]
    return [
        Headline(title, None),
        Paragraph(f"Python {history.python}. {how}."),
        Grid(["release", "what moved"], rows),
    ]


def _sentences(release: Release) -> Iterator[str]:
    if release.error:
        yield f"Cannot be run: {release.error}"
    elif release.previous is None:
        yield "The starting point."
    elif not release.moved:
        yield "Nothing."
    else:
        cases = grouped(entry for entry in release.cases.items() if entry[1] not in UNCHANGED)
        yield from (f"Cases {verdict}: {', '.join(ids)}." for verdict, ids in cases.items())
        yield from probe_lines(release.probes)
        if release.companions:
            yield f"With it: {some(moves(release.companions), 3)}."
