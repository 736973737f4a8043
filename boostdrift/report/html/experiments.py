"""An experiment's cases side by side, with every replicate."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations, groupby

from boostdrift.report import wording
from boostdrift.report.html.ranking import (
    Basis,
    best_case,
    experiment_of,
    paired_scores,
    rankings,
    scores,
    short,
)
from boostdrift.report.study import Study


@dataclass(frozen=True)
class Bar:
    name: str
    # How the case treats categories, where the experiment varies that.
    remark: str
    score: str
    # Each replicate's score, in percent of the axis.
    places: list[float]


@dataclass(frozen=True)
class Experiment:
    title: str
    label: str
    bars: list[Bar]
    notes: list[str]
    varies_categories: bool


def experiments(study: Study, charted: set[str]) -> Iterator[Experiment]:
    """`charted` are the cases that the sweeps show already."""
    for name, members in groupby(study.cases, experiment_of):
        for basis, ranked in rankings(study, members).items():
            varies = len({study.project.cases[case_id].categories for case_id in ranked}) > 1
            if varies or len(set(ranked) - charted) > 1:
                yield _experiment(study, name, basis, ranked, varies)


def _experiment(
    study: Study, name: str, basis: Basis, ranked: list[str], varies: bool
) -> Experiment:
    everything = [score for case_id in ranked for score in scores(study, case_id)]
    # From zero, so that a small gap looks small.
    high = max(everything) or 1
    bars = [
        Bar(
            short(case_id),
            varies * (study.project.cases[case_id].categories or ""),
            wording.number(scores(study, case_id)[0]),
            [round(100 * score / high, 1) for score in scores(study, case_id)],
        )
        for case_id in ranked
    ]
    paired = [paired_scores(study, *pair, short) for pair in _pairs_to_compare(study, ranked)]
    notes = [best_case(study, ranked, short), *filter(None, paired)]
    label = f"{basis.score_name} on {basis.data}"
    rows, *others = {study.project.cases[case_id].train_rows for case_id in ranked}
    if rows and not others:
        label += f", from {rows:,} training rows"
    return Experiment(name, label, bars, notes, varies)


def _pairs_to_compare(study: Study, ranked: list[str]) -> list[tuple[str, str]]:
    """Cases that differ in their categories alone, or else the best two with replicates."""
    cases = study.project.cases
    alike = [
        (one, other)
        for one, other in combinations(ranked, 2)
        if cases[one].categories != cases[other].categories
        and replace(cases[one], categories=cases[other].categories) == cases[other]
    ]
    return alike or list(combinations([x for x in ranked if cases[x].replicates > 1][:2], 2))
