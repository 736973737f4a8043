"""Have the libraries check every case's settings, and write each later stage's plan."""

from concurrent.futures import ThreadPoolExecutor

from boostdrift.settings.project import Project
from boostdrift.study.pipeline.checking import check_settings
from boostdrift.study.pipeline.jobs import JobFactory
from boostdrift.study.pipeline.plans import plan_groups
from boostdrift.study.pipeline.stages import Stages
from boostdrift.support import archive, layout
from boostdrift.support.files import file_digest, text_digest, write_json


def main() -> None:
    project, stages = Project(), Stages.read()
    with ThreadPoolExecutor() as beside:
        plans = beside.submit(
            lambda factory: {x: plan_groups(factory, stages.groups(x)) for x in stages.training},
            JobFactory(project),
        )
        check_settings(JobFactory(project), list(project.cases))
    for stage, plan in plans.result().items():
        archive.save(layout.plan(stage), plan)
    inputs = {
        "tables": file_digest(layout.SPLIT_INPUTS),
        "environment": file_digest(layout.ENVIRONMENT),
        "params": text_digest(repr(project.params)),
    }
    write_json(layout.PLAN_INPUTS, inputs)
