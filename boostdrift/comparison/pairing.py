"""Which cases the sides share, and which of those need fits at all."""

from collections.abc import Iterator
from dataclasses import replace

from boostdrift.comparison.findings import CaseFinding
from boostdrift.comparison.pairs import Pair
from boostdrift.comparison.probing import differ
from boostdrift.comparison.sides import Side
from boostdrift.comparison.tables import SharedTables
from boostdrift.pipeline.cases import with_defaults


def pair_cases(old: Side, new: Side) -> Iterator[Pair]:
    """By id or, for a case that was only renamed, by its settings."""
    before, after = old.project.checked_cases, new.project.checked_cases
    gone = {name: case for name, case in before.items() if name not in after}
    for name, case in after.items():
        twins = (old_name for old_name, old_case in gone.items() if old_case == case)
        if old_name := name if name in before else next(twins, None):
            gone.pop(old_name, None)
            yield Pair(old, new, old_name, CaseFinding(name, "identical"))


def needs_fits(pair: Pair, tables: SharedTables) -> bool:
    """Where none are needed, this gives the pair its verdict."""
    finding, sides = pair.finding, (pair.old, pair.new)
    old_case, new_case = cases = [with_defaults(x.project, pair.id_on(x)) for x in sides]
    data = [
        (tables.origin(side.project, case.data), side.project.datasets[case.data].split)
        for side, case in zip(sides, cases, strict=True)
    ]
    threads = {side.project.params.run.threads for side in sides}
    other_data = tables.differs_under_dvc(pair.old.project, old_case.data)
    same_case = replace(old_case, data=new_case.data) == new_case and data[0] == data[1]
    if same_case and len(threads) == 1 and not (other_data or differ(*sides, new_case)):
        finding.skipped, finding.change = True, 0.0
        return False
    if other_data or not pair.shares_rows(0):
        other_table = other_data or pair.job(pair.old).table != pair.job(pair.new).table
        what = "the table's rows, columns or values" if other_table else "the split or the draw"
        finding.verdict = "not-comparable"
        finding.error = f"the sides differ in {what}. Merge that change apart from any upgrade."
        return False
    return True
