"""Write the page, and the findings that it states."""

import json

from boostdrift.report.html.study import StudyPage
from boostdrift.report.study import Study
from boostdrift.settings.project import Project
from boostdrift.support import layout
from boostdrift.support.files import write, write_json


def main() -> None:
    page = StudyPage(Study(Project()))
    write(layout.PAGE, page.html(json.loads(layout.ENVIRONMENT.read_bytes())))
    write_json(layout.REPORT / "findings.json", page.findings())
