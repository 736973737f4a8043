"""Fit the cases and probes of one plan."""

from boostdrift.running.runner import Runner
from boostdrift.settings.project import Project
from boostdrift.study.models.predictor import save_model
from boostdrift.study.pipeline.plans import Plan
from boostdrift.study.pipeline.stages import SHARED_STAGE, Stages, group_of
from boostdrift.study.pipeline.training import run_plan
from boostdrift.support import archive, layout
from boostdrift.support.files import write


def main(stage: str = SHARED_STAGE) -> None:
    plan: Plan = archive.load(layout.plan(stage))
    with Runner(Project().params.run) as runner:
        trained = run_plan(plan, runner, "Fitting")
    for group in Stages.read().groups(stage):
        ids = [x for x in trained.models if group_of(plan.cases[x][0].recipe) == group]
        # The index is written even if it is empty, since DVC warns of an empty folder.
        write(layout.models(group) / "index.txt", "".join(f"{x}\n" for x in ids))
        for case_id in ids:
            save_model(layout.models(group) / case_id, *trained.models[case_id])
    archive.save(layout.timings(trained.results.plan), trained.measured)
    archive.save(layout.results(stage), trained.results)
