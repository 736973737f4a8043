"""Set each table's test rows aside."""

from boostdrift.data.sources import declared_split
from boostdrift.data.table import Table
from boostdrift.settings.project import Project
from boostdrift.support import archive, layout
from boostdrift.support.files import write_json


def main() -> None:
    project, digests = Project(), {}
    for name, section in project.sections.items():
        table = Table.load(layout.table(section, name))
        archive.save(layout.split(name), declared_split(project, name, table))
        digests[name] = table.digest
    write_json(layout.SPLIT_INPUTS, digests)
