"""Fit the cases and probes of one plan."""

from boostdrift.models.predictor import save_model
from boostdrift.pipeline.plans import Plan
from boostdrift.pipeline.training import carry_out
from boostdrift.running.runner import Runner
from boostdrift.settings.project import Project
from boostdrift.support import archive, layout
from boostdrift.support.files import write


def main(stage: str) -> None:
    plan: Plan = archive.load(layout.plan(stage))
    with Runner(Project().params.run) as runner:
        trained = carry_out(plan, runner, f"Fitting {stage}")
    # Also where there is none, since DVC warns of an empty folder.
    write(layout.models(stage) / "index.txt", "".join(f"{name}\n" for name in trained.models))
    for case_id, (card, files) in trained.models.items():
        save_model(layout.models(stage) / case_id, card, files)
    archive.save(layout.timings(trained.results.plan), trained.measured)
    archive.save(layout.results(stage), trained.results)
