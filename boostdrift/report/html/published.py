"""The figures under `published` in params.yaml, beside what the cases gave."""

from dataclasses import asdict, dataclass
from decimal import Decimal

from boostdrift.report import wording
from boostdrift.report.blocks import Grid
from boostdrift.report.html.ranking import Basis
from boostdrift.report.study import Study

HEADER = ["case", "figure", "published", "reproduced", "difference"]
FIGURES = {
    "train": "training {}",
    "valid": "validation {}",
    "stopped": "test {} before the refit",
    "best_iter": "best iteration",
    "accuracy": "accuracy",
}


@dataclass(frozen=True)
class Published:
    notes: list[str]
    differing: Grid
    matching: Grid


def published(study: Study) -> Published | None:
    declared = study.project.params.published
    figures = [
        (case_id, name, value, _describe(study, case_id, name))
        for case_id, values in declared.items()
        for name, value in asdict(values).items()
        if name != "note" and value is not None
    ]
    if not figures:
        return None
    # YAML drops the zero of 0.4430, so figures of one kind are taken to have the same digits.
    digits: dict[str, int] = {}
    for _, _, value, kind in figures:
        digits[kind] = max(digits.get(kind, 0), _decimals(value))
    differing, matching, absent = [], [], []
    for case_id, name, value, kind in figures:
        given = f"{value:.{digits[kind]}f}"
        found = study.figure(case_id, name) if case_id in study.cases else None
        if found is None:
            absent.append([case_id, kind, given, "", "", declared[case_id].note])
        elif f"{found:.{digits[kind]}f}" == given:
            matching.append([case_id, kind, given, wording.number(found), "none"])
        else:
            change = wording.percent(found / value - 1) if value else ""
            row = [case_id, kind, given, wording.number(found), change]
            differing.append([*row, declared[case_id].note])
    note = (
        f"Published figures that reproduce to the digits given: {len(matching)} of {len(figures)}"
    )
    note += f"; {len(absent)} had no result to compare with." if absent else "."
    return Published([note], Grid([*HEADER, "why"], differing + absent), Grid(HEADER, matching))


def _describe(study: Study, case_id: str, name: str) -> str:
    if case_id not in study.cases:
        return f"{name} (not run)"
    basis = Basis.of(study, case_id)
    return FIGURES.get(name, basis.score_name).format(wording.metric_name(basis.metric))


def _decimals(value: float) -> int:
    return max(0, -int(Decimal(str(value)).normalize().as_tuple().exponent))
