"""Whether the new libraries would have made or split the data differently."""

from collections.abc import Iterator

from boostdrift.comparison.pairs import run_groups
from boostdrift.comparison.probing import differ
from boostdrift.comparison.sides import Side
from boostdrift.fitting.messages import DataJob
from boostdrift.running.runner import Runner
from boostdrift.settings.cases import Recipe
from boostdrift.settings.datasets import Generated

# Making and splitting tables takes the libraries that the plainest model does.
PLAINEST = Recipe(model="baseline")
WORDS = {"generated": "generate", "split": "split"}


def data_notes(old: Side, new: Side, names: list[str], runner: Runner) -> Iterator[str]:
    if not differ(old, new, PLAINEST):
        return
    groups = []
    for name in names:
        settings = new.project.datasets[name]
        generated = settings if isinstance(settings, Generated) else None
        job = DataJob(
            table=new.factory.table(name).digest, generated=generated, rule=settings.split
        )
        groups.append(
            [side.errand(job, new.factory.table_path(name), PLAINEST) for side in (old, new)]
        )
    for name, (before, after) in zip(names, run_groups(runner, "Data", groups), strict=True):
        if isinstance(before, dict) and isinstance(after, dict):
            for step, verb in WORDS.items():
                if before[step] != after[step]:
                    yield (
                        f"The new side would {verb} {name} differently, so `dvc repro` will show "
                        "other numbers. Here both sides got the same rows."
                    )
        elif isinstance(before, dict):
            yield f"The new side cannot make or split {name}: {after.message}"
