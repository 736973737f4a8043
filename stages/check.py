"""Have the libraries check every case's settings, and write each training stage's plan."""

from concurrent.futures import ThreadPoolExecutor

from boostdrift.pipeline.checking import check_settings
from boostdrift.pipeline.jobs import JobFactory
from boostdrift.pipeline.plans import STAGES, plan_stage
from boostdrift.settings.project import Project
from boostdrift.support import archive, layout


def main() -> None:
    project = Project()
    with ThreadPoolExecutor() as beside:
        plans = beside.submit(
            lambda factory: [plan_stage(factory, x) for x in STAGES], JobFactory(project)
        )
        check_settings(JobFactory(project), list(project.cases))
    for stage, plan in zip(STAGES, plans.result(), strict=True):
        archive.save(layout.plan(stage), plan)
