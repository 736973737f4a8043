"""Check params.yaml, and record the versions and code that later stages depend on."""

from boostdrift.pipeline.versions import departures_from_pins, record
from boostdrift.settings.project import Project
from boostdrift.support import layout
from boostdrift.support.files import write_json
from boostdrift.support.progress import say


def main() -> None:
    recorded = record(Project())
    for departure in departures_from_pins(recorded["libraries"]):
        say(f"notice: {departure}")
    write_json(layout.ENVIRONMENT, recorded)
