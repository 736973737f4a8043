"""Where the report of a check goes: the terminal, and the files that the user named."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from boostdrift.check.findings import Comparison
from boostdrift.check.history_findings import History
from boostdrift.report import documents
from boostdrift.report.blocks import Report
from boostdrift.report.content.comparison import comparison_report
from boostdrift.report.content.history import history_report
from boostdrift.report.markdown import to_markdown
from boostdrift.report.privacy import masked, without_rows
from boostdrift.report.terminal import show
from boostdrift.support.errors import UserError
from boostdrift.support.files import json_text

STDOUT, STDERR = 1, 2


@dataclass(frozen=True)
class Outputs:
    json: Path | None = None
    markdown: Path | None = None
    html: Path | None = None
    verbose: bool = False

    def clear(self) -> None:
        """Removes earlier reports, and refuses a file that could not be written at the end."""
        # The stack runs every callback, so one bad path leaves no earlier report at the others.
        with ExitStack() as stack:
            for path in self._paths:
                stack.callback(_clear, path)
        files = [path.resolve() for path in self._paths if _is_plain_file(path)]
        if repeated := [path for path in files if files.count(path) > 1]:
            raise UserError(f"{repeated[0]} is named for two reports. Give each its own file.")

    def deliver(self, found: Comparison | History) -> None:
        found = masked(found)
        report = _report(found)
        texts = []
        if self.json:
            texts.append((self.json, json_text(documents.document(found))))
        if self.markdown:
            texts.append((self.markdown, to_markdown(_report(without_rows(found)))))
        if self.html:
            from boostdrift.report.html.checks import check_page

            texts.append((self.html, check_page(found, report)))
        # A program that reads a report from standard output must find nothing else there.
        taken = any(_descriptor(path) == STDOUT for path in self._paths)
        try:
            for path, text in texts:
                _write(path, text)
            show(report, self.verbose, sys.stderr if taken else sys.stdout)
        except BaseException:
            with suppress(UserError):
                self.clear()
            raise

    @property
    def _paths(self) -> list[Path]:
        return [path for path in (self.json, self.markdown, self.html) if path]


def _report(found: Comparison | History) -> Report:
    return history_report(found) if isinstance(found, History) else comparison_report(found)


def _descriptor(path: Path) -> int | None:
    """The standard stream that a path stands for, as /dev/stdout does."""
    for descriptor in (STDOUT, STDERR):
        with suppress(OSError):
            if os.path.samestat(path.stat(), os.fstat(descriptor)):
                return descriptor
    return None


def _is_plain_file(path: Path) -> bool:
    """Whether it is a file, or will be one, as opposed to a pipe, a device or a standard stream."""
    return not _descriptor(path) and (path.is_file() or not path.exists())


def _clear(path: Path) -> None:
    with _naming(path):
        if path.is_dir() or _is_plain_file(path):
            _write(path, "")
            # A link stays, and so does a file that cannot be removed, such as a mounted one.
            if not path.is_symlink():
                with suppress(OSError):
                    path.unlink()
        # Opening a pipe would wait for its reader, and closing it would end the reader's input.
        elif not (_descriptor(path) or os.access(path, os.W_OK)):
            raise UserError(f"The report cannot be written to {path}: Permission denied.")


def _write(path: Path, text: str) -> None:
    """In place, since the user may name a link, a pipe or /dev/stdout."""
    with _naming(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        descriptor = _descriptor(path)
        with open(descriptor or path, "wb", closefd=not descriptor) as stream:
            stream.write(text.encode(errors="backslashreplace"))


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UserError(f"The report cannot be written to {path}: {error.strerror}.") from None
