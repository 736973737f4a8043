"""Whether the new libraries would have made or split the data differently."""

from collections.abc import Iterator

from boostdrift.running.runner import Runner
from boostdrift.settings.cases import Recipe
from boostdrift.settings.datasets import Generated
from boostdrift.sides.pair import Sides
from boostdrift.study import fit_calls
from boostdrift.study.declared_case import DeclaredCase
from boostdrift.study.declared_tables import project_of
from boostdrift.study.fitting.messages import DataJob

# Making and splitting tables takes the libraries that the plainest model does.
PLAINEST = Recipe(model="baseline")
VERBS = {"generated": "generate", "split": "split"}


def data_notes(cases: list[DeclaredCase], sides: Sides, runner: Runner) -> Iterator[str]:
    if not cases or len({fit_calls.fingerprint(side, PLAINEST) for side in sides.both}) == 1:
        return
    by_data = {case.declared[1].data: case for case in cases}
    groups = []
    for name, case in by_data.items():
        settings = project_of(sides.new).datasets[name]
        generated = settings if isinstance(settings, Generated) else None
        job = DataJob(table=case.table.digest, generated=generated, rule=settings.split)
        groups.append([fit_calls.call_for(x, job, case.table_path, PLAINEST) for x in sides.both])
    for name, (old, new) in zip(by_data, runner.run_groups("Making the data", groups), strict=True):
        if isinstance(old, dict) and isinstance(new, dict):
            for verb in (verb for step, verb in VERBS.items() if old[step] != new[step]):
                yield (
                    f"The new side would {verb} {name} differently, so `dvc repro` will show "
                    "other numbers. Here both sides got the same rows."
                )
        elif isinstance(old, dict):
            yield f"The new side cannot make or split {name}, so `dvc repro` will fail."
