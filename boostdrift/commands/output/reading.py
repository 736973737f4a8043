"""What a command printed and wrote."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

from boostdrift.commands.findings import PRINTED
from boostdrift.commands.output.written import is_for_viewing, read_text
from boostdrift.commands.process.running import Finished
from boostdrift.support.files import file_digest, text_digest
from boostdrift.support.listing import is_excluded

LOGGED = "stderr"
# Beyond this many characters, further files are compared by their digests.
MOST_TEXT = 2**23


@dataclass(frozen=True)
class Ignored:
    """The globs of a command's `ignore`. Each names lines, or files from the project's folder."""

    globs: Sequence[str] = ()
    project: str = "."

    def has_file(self, path: str) -> bool:
        return is_excluded(path, self.globs, self.project)

    def kept_lines(self, lines: list[str]) -> list[str]:
        for glob in self.globs:
            lines = [line for line in lines if not fnmatchcase(line.strip(), glob)]
        return lines


@dataclass(frozen=True)
class Output:
    # By source: "output", "stderr", or the path of a file that the command wrote.
    texts: Mapping[str, str]
    # The files that cannot be read as text or as a table.
    digests: Mapping[str, str] = field(default_factory=dict)
    # The files that are not compared: pictures, pages, the stores of trackers, and ignored ones.
    skipped: Sequence[str] = ()
    ignored: Ignored = field(default_factory=Ignored)


def read_output(
    finished: Finished, top: Path, written: Iterable[str], ignored: Ignored | None = None
) -> Output:
    texts, digests, skipped = {PRINTED: finished.stdout, LOGGED: finished.stderr}, {}, []
    room, ignored = MOST_TEXT, ignored or Ignored()
    # Metrics files are small, so they come first.
    for path in sorted(written, key=lambda path: ((top / path).stat().st_size, path)):
        if ".egg-info/" in path:
            continue  # The check itself wrote this, when it installed the project.
        if ignored.has_file(path) or is_for_viewing(top, path):
            skipped.append(path)
        elif (text := read_text(top / path)) is None:
            digests[path] = file_digest(top / path)[:16]
        else:
            room -= len(text)
            source = f"./{path}" if path in (PRINTED, LOGGED) else path
            texts[source] = text if room >= 0 else f"[its digest is x{text_digest(text)[:16]}]"
    return Output(texts, digests, skipped, ignored)
