"""Check params.yaml, and record the versions and code that later stages depend on."""

from boostdrift.settings.project import Project
from boostdrift.study.pipeline.stages import Stages
from boostdrift.study.pipeline.versions import departures_from_pins, record
from boostdrift.support import layout
from boostdrift.support.files import write_json
from boostdrift.support.progress import say


def main() -> None:
    project, stages = Project(), Stages.read()
    stages.require_tables(project)
    recorded = record(project, stages)
    stages.require_training(project)
    for notice in departures_from_pins(recorded["libraries"]):
        say(f"notice: {notice}")
    write_json(layout.ENVIRONMENT, recorded)
