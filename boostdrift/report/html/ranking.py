"""Which cases may be ranked together, and what a ranking shows."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from statistics import fmean

from boostdrift.report import wording
from boostdrift.report.study import Study


@dataclass(frozen=True)
class Basis:
    """Cases with one basis are scored on the same rows in the same way."""

    data: str
    metric: str
    held_out: bool
    # Multiplies a score into a loss.
    sign: int = 1

    @classmethod
    def of(cls, study: Study, case_id: str) -> "Basis":
        data = study.project.cases[case_id].data
        held_out = study.project.datasets[data].split.method != "none"
        first = study.cases[case_id][0]
        return cls(data, first.metric, held_out, -1 if first.higher_is_better else 1)

    @property
    def score_name(self) -> str:
        return f"{'test' if self.held_out else 'training'} {wording.metric_name(self.metric)}"


def experiment_of(case_id: str) -> str:
    return case_id.split("/")[0]


def short(case_id: str) -> str:
    return case_id.split("/", 1)[1]


def scores(study: Study, case_id: str) -> list[float]:
    """By replicate, so the declared split's comes first."""
    return [result.scores["test"] for result in study.cases[case_id]]


def rankings(study: Study, case_ids: Iterable[str]) -> dict[Basis, list[str]]:
    """The cases of each basis, best first on the declared split."""
    bases: dict[Basis, list[str]] = {}
    for case_id in case_ids:
        bases.setdefault(Basis.of(study, case_id), []).append(case_id)
    for basis, members in bases.items():
        members.sort(key=lambda case_id: basis.sign * scores(study, case_id)[0])
    return bases


def best_case(study: Study, ranked: list[str], name: Callable[[str], str] = str) -> str:
    basis = Basis.of(study, ranked[0])
    shown = {name(case_id): wording.number(scores(study, case_id)[0]) for case_id in ranked}
    ranked = list(shown)
    best = shown[ranked[0]]
    first = [case_id for case_id in ranked if shown[case_id] == best]
    where = f"On {'one split of ' * basis.held_out}{basis.data}"
    if not ranked[1:]:
        return f"{where}, the {basis.score_name} of {ranked[0]} is {best}."
    verb = "share" if first[1:] else "has"
    claim = f"{wording.listed(first)} {verb} the best {basis.score_name} of {len(ranked)} cases"
    rest = ranked[len(first) :]
    return f"{where}, {claim}: {best}{f', then {shown[rest[0]]} for {rest[0]}' if rest else ''}."


def paired_scores(
    study: Study, one: str, other: str, name: Callable[[str], str] = str
) -> str | None:
    """How two cases with one basis fare over the replicates in which they had the same rows."""
    pairs = [
        (a.scores["test"], b.scores["test"])
        for a, b in zip(study.cases[one], study.cases[other], strict=False)
        if a.rows_digest == b.rows_digest
    ]
    if len(pairs) < 2:
        return None
    basis = Basis.of(study, one)
    towards, one, other = basis.sign, name(one), name(other)
    if towards * sum(a - b for a, b in pairs) > 0:
        one, other, pairs = other, one, [(b, a) for a, b in pairs]
    if all(a == b for a, b in pairs):
        return f"{one} and {other} score the same in all {len(pairs)} replicates."
    wins = sum(towards * a < towards * b for a, b in pairs)
    means = " against ".join(wording.number(fmean(side)) for side in zip(*pairs, strict=True))
    return (
        f"{one} beats {other} in {wins} of {len(pairs)} replicates "
        f"(mean {basis.score_name} {means})."
    )
