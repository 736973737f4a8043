"""The columns that each model relies on most."""

from dataclasses import dataclass

import numpy as np

from boostdrift.report import wording
from boostdrift.report.html.ranking import rankings
from boostdrift.report.study import Study
from boostdrift.study.pipeline.results import Result
from boostdrift.support.archive import Array

# The first kind that a case has orders its columns.
KINDS = {"permutation": "permutation", "shap": "SHAP", "gain": "gain", "splits": "splits"}
SHOWN = 10
# A column's name and, for each kind, its value and its bar in percent of the kind's largest.
Row = tuple[str, list[tuple[str, int]]]


@dataclass(frozen=True)
class Importance:
    title: str
    kinds: list[str]
    rows: list[Row]
    others: list[Row]
    notes: list[str]


def importances(study: Study) -> tuple[list[Importance], list[Importance]]:
    """Cases that asked to be explained and each data set's best, then the others."""
    having = [case_id for case_id, (first, *_) in study.cases.items() if _values(first)]
    leaders: dict[str, str] = {}
    for basis, ranked in rankings(study, having).items():
        if len(study.cases[ranked[0]][0].columns) > 1:
            leaders.setdefault(basis.data, ranked[0])
    chosen = [x for x in having if study.project.cases[x].explain]
    chosen += [x for x in leaders.values() if x not in chosen]
    others = [x for x in having if x not in chosen]
    tables = {case_id: _table(case_id, study.cases[case_id][0]) for case_id in having}
    return [tables[x] for x in chosen], [tables[x] for x in others]


def _values(result: Result) -> dict[str, Array]:
    found = result.fit.importances
    return {kind: found[kind] for kind in KINDS if kind in found and found[kind].any()}


def _table(case_id: str, result: Result) -> Importance:
    values = _values(result)
    order = np.argsort(-next(iter(values.values())), kind="stable")
    # A column that any kind puts first is shown, wherever the first kind puts it.
    shown = dict.fromkeys([*order[:SHOWN].tolist(), *(int(x.argmax()) for x in values.values())])
    every = list(shown | dict.fromkeys(order.tolist()))
    cells = [_cells(kind, x, every) for kind, x in values.items()]
    rows = [(result.columns[n], row) for n, *row in zip(every, *cells, strict=True)]
    firsts: dict[str, list[str]] = {}
    for kind, x in values.items():
        # A lead too small to see in the table is no finding.
        best, *second = (text for text, _ in _cells(kind, x, np.argsort(-x)[:2].tolist()))
        if x.max() > 0 and second and best not in second:
            firsts.setdefault(result.columns[x.argmax()], []).append(KINDS[kind])
    claims = [f"{column} ranks first by {wording.listed(by)}" for column, by in firsts.items()]
    notes = [f"{'; '.join(claims)}."] if claims else []
    kinds = [KINDS[x] for x in values]
    return Importance(case_id, kinds, rows[: len(shown)], rows[len(shown) :], notes)


def _cells(kind: str, values: Array, shown: list[int]) -> list[tuple[str, int]]:
    total, largest = float(values.sum()), float(abs(values).max())

    def text(value: float) -> str:
        if kind == "gain":
            return f"{value / total:.1%}"
        return wording.number(round(value) if kind == "splits" else value)

    return [(text(x), round(100 * max(x, 0) / largest)) for x in values[shown].tolist()]
