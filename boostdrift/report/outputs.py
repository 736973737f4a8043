"""Where the report of a check goes: the terminal, and the files that the user named."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from io import StringIO
from pathlib import Path

from boostdrift.check.findings import Comparison
from boostdrift.check.history_findings import History
from boostdrift.check.upgrade_findings import Upgraded
from boostdrift.report import documents
from boostdrift.report.blocks import Headline, Report
from boostdrift.report.content.comparison import comparison_report, obstacles
from boostdrift.report.content.history import history_report
from boostdrift.report.content.upgrade import upgrade_report
from boostdrift.report.markdown import to_markdown
from boostdrift.report.privacy import masked, without_rows
from boostdrift.report.terminal import show
from boostdrift.support.errors import UserError
from boostdrift.support.files import json_text

STDOUT, STDERR = 1, 2
Findings = Comparison | History | Upgraded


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

    def announce(self, found: Comparison) -> None:
        """Gives the decision before its causes are known. A stream can take only one report."""
        found = masked(found)
        for path, text in self._texts(found):
            if _is_plain_file(path):
                _write(path, text)

    def deliver(self, found: Findings) -> None:
        found = masked(found)
        texts = self._texts(found)
        # A program that reads a report from standard output must find nothing else there.
        taken = any(_descriptor(path) == STDOUT for path in self._paths)
        try:
            for path, text in texts:
                _write(path, text)
            show(_report(found), self.verbose, sys.stderr if taken else sys.stdout)
        except BaseException:
            with suppress(UserError):
                self.clear()
            raise

    def refusal(self, found: Comparison) -> str:
        """Why `upgrade` has nothing to start from."""
        claim = "the present lock does not pass against itself, so no upgrade can be judged."
        report = Report(Headline(None, claim), list(obstacles(masked(found))), [])
        show(report, self.verbose, text := StringIO())
        return text.getvalue().rstrip()

    def _texts(self, found: Findings) -> list[tuple[Path, str]]:
        texts = []
        if self.json:
            texts.append((self.json, json_text(documents.document(found))))
        if self.markdown:
            texts.append((self.markdown, to_markdown(_report(_for_the_public(found)))))
        if self.html:
            from boostdrift.report.html.checks import check_page

            charted = found.check if isinstance(found, Upgraded) else found
            texts.append((self.html, check_page(charted, _report(found))))
        return texts

    @property
    def _paths(self) -> list[Path]:
        return [path for path in (self.json, self.markdown, self.html) if path]


def _report(found: Findings) -> Report:
    if isinstance(found, Upgraded):
        return upgrade_report(found)
    return history_report(found) if isinstance(found, History) else comparison_report(found)


def _for_the_public(found: Findings) -> Findings:
    if not isinstance(found, Upgraded):
        return without_rows(found)
    check = without_rows(found.check)
    assert isinstance(check, Comparison)
    # A command without a name is its own id, and its arguments may be secret.
    public = {old.id: new.id for old, new in zip(found.check.commands, check.commands, strict=True)}
    held = []
    for package in found.held:
        faults = [replace(fault, id=public.get(fault.id, fault.id)) for fault in package.faults]
        held.append(replace(package, faults=faults))
    # In a pull request's description, the files are no longer waiting to be committed.
    return replace(found, check=check, held=held, files=[])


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
