"""How often the verdicts are right, on real fits where the truth is known.

    python benchmarks/calibration.py FOLDER

Each table is checked against two harmless changes and three harms, whose true size is measured on
unseen rows. FOLDER keeps the predictions, so that a change to the rule can be measured without
new fits. Empty it after changing the tables, the models or the folds.
"""

import sys
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import calibration_tables as tables
import numpy as np
from calibration_fits import HARMLESS, HARMS, LOCAL_HARM, OPTIONS, Trial

REAL_LOSS = 0.03
ORDINARY = [tables.houses, tables.weak, tables.strong, tables.claims]


@dataclass(frozen=True)
class Row:
    title: str
    kinds: list
    rows: int
    tables_of_each_kind: int
    # None stands for the default.
    cap: int | None = None
    is_local: bool = False


@dataclass(frozen=True)
class Check:
    kind: str
    is_harmless: bool
    true_loss: float
    verdict: str
    splits: int


ROWS = [
    Row("600 rows", ORDINARY, 600, 12),
    Row("600 rows, stopped at 40 splits", ORDINARY, 600, 12, cap=40),
    Row("2,000 rows", ORDINARY, 2000, 20),
    Row("8,000 rows", ORDINARY, 8000, 10),
    Row("200 groups", [tables.groups], 2000, 12),
    Row("5 groups", [tables.sites], 2000, 12),
    Row("400 times", [tables.days], 2000, 12),
    Row("5 times", [tables.years], 2000, 12),
    Row("Ranking, 200 queries", [tables.queries], 2000, 12),
    Row("3 metrics, 10 segments", [tables.regions], 2000, 24),
    Row("The same, harm in one segment", [tables.regions], 2000, 24, is_local=True),
]


def checks_of(row, folder):
    for make in row.kinds:
        for number in range(row.tables_of_each_kind):
            trial = Trial(make, row.rows, number, folder)
            for name, settings in (LOCAL_HARM if row.is_local else HARMLESS | HARMS).items():
                found, loss = (
                    trial.check(settings, row.cap or OPTIONS.most_splits(row.rows)),
                    trial.true_loss(settings),
                )
                yield Check(make.__name__, name in HARMLESS, loss, found.verdict, found.splits)


def outcomes(checks):
    """The number of checks, and the percentages that pass, go to review and fail."""
    if not checks:
        return ["0", ""]
    found = Counter(check.verdict for check in checks)
    counts = found["equivalent"] + found["better"], found["inconclusive"], found["worse"]
    return [str(len(checks)), " / ".join(f"{100 * x / len(checks):.0f}" for x in counts)]


def show(title, checks):
    harmless = [check for check in checks if check.is_harmless]
    harms = [x for x in checks if not x.is_harmless and x.true_loss >= REAL_LOSS]
    splits = f"{np.mean([check.splits for check in harmless]):.0f}" if harmless else ""
    print("|", " | ".join([title, *outcomes(harmless), splits, *outcomes(harms)]), "|", flush=True)


def main(folder):
    print("| Tables | Harmless | Pass / review / fail | Splits | Losses | Pass / review / fail |")
    print("|---|---|---|---|---|---|")
    by_row = {}
    for row in ROWS:
        by_row[row.title] = list(checks_of(row, folder))
        show(row.title, by_row[row.title])
    print("\nBy kind of table:")
    for row in ROWS:
        for make in row.kinds if len(row.kinds) > 1 else ():
            checks = [x for x in by_row[row.title] if x.kind == make.__name__]
            show(f"{row.title}, {make.__name__}", checks)
    print("\nBy true loss, with the usual cap: the checks, and pass / review / fail")
    usual = [x for row in ROWS if row.cap is None for x in by_row[row.title]]
    for low, high in (0.01, 0.02), (0.02, 0.03), (0.03, 0.05), (0.05, 0.1), (0.1, np.inf):
        band = [x for x in usual if not x.is_harmless and low <= x.true_loss < high]
        print(f"from {low:.0%}:", *outcomes(band))
    print(f"\n{time.process_time():.0f} CPU seconds")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
