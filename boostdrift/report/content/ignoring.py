"""The `ignore` entry that would set a command's changed output aside for good."""

import glob
import posixpath
import re
from collections.abc import Iterator

from boostdrift.check.findings import CommandFinding, Comparison
from boostdrift.commands.findings import NOT_FILES
from boostdrift.report.blocks import Block, Code, Line
from boostdrift.report.wording import as_yaml

OUTPUT_REASONS = ("output", "unexplained-output")
# A longer list would set aside most of what the command does.
MOST_GLOBS = 5


def ignore_step(found: Comparison) -> Iterator[Block]:
    blocked = {x.id for x in found.concerns if x.reason in OUTPUT_REASONS and x.accepted is None}
    for command in found.commands:
        globs = _globs(command, found.project) if command.id in blocked else []
        if 0 < len(globs) <= MOST_GLOBS:
            name = "train" if command.id == command.run else command.id
            options = f"run: {as_yaml(command.run)}, ignore: [{', '.join(map(as_yaml, globs))}]"
            entry = Code(f"commands: {{{as_yaml(name)}: {{{options}}}}}")
            yield Line(
                (f"If this output never matters, first merge into {found.settings_file}: ", entry)
            )


def _globs(command: CommandFinding, project: str) -> list[str]:
    globs = []
    for change in command.output:
        if change.source not in NOT_FILES:
            globs.append(glob.escape(posixpath.relpath(change.source, project)))
            continue
        # A comment on a pull request has no lines. A line without words would match any other.
        for line in filter(None, [change.old, change.new]):
            pattern = re.sub(r"\s*-?\d[\d.,]*(e[-+]?\d+)?\s*", "*", glob.escape(line.strip()))
            if re.search(r"[^\W\d]", pattern):
                globs.append(pattern)
    return list(dict.fromkeys(globs))
