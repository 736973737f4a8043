"""A report in a terminal or a log."""

import os
import re
from collections.abc import Iterable
from typing import TextIO

from rich.console import Console

from boostdrift.report.blocks import (
    Block,
    Bullets,
    Code,
    Fold,
    Grid,
    Line,
    Listing,
    Report,
    Text,
    plain,
    spans,
)
from boostdrift.report.wording import printable

WIDTH_IN_A_LOG = 120
COLOURS = {"pass": "green", "review": "yellow", "fail": "red"}
# GitHub Actions takes a line of its log for a command if it starts with "::" or holds "##[".
LOG_COMMAND = re.compile(r"^\s*:(?=:)|##(?=\[)", re.MULTILINE)


def show(report: Report, verbose: bool, stream: TextIO) -> None:
    printer = Printer(stream, verbose)
    with printer.console.capture() as captured:
        printer.report(report)
    try:
        print(LOG_COMMAND.sub(r"\g<0> ", captured.get()), end="", file=stream, flush=True)
    except BrokenPipeError:
        # A reader such as `head` has seen enough, which must not change the exit status.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


class Printer:
    def __init__(self, stream: TextIO, verbose: bool) -> None:
        self.console = Console(file=stream, markup=False, emoji=False, highlight=False)
        if not self.console.is_terminal:
            self.console.width = WIDTH_IN_A_LOG
        self.verbose = verbose
        self.left_out = False

    def report(self, report: Report) -> None:
        headline = report.headline
        if headline.decision:
            self._print(headline.decision.upper(), f"bold {COLOURS[headline.decision]}", end="  ")
        self._print(headline.text, "bold", end="")
        self._print(tuple((" ", caveat) for caveat in headline.caveats), "yellow")
        self._blocks(report.summary)
        for section in report.sections:
            if self.verbose or section.essential:
                self._print("")
                self._print(section.title, "bold underline")
                self._blocks(section.blocks)
            else:
                self.left_out = True
        if self.left_out:
            self._print("For the details, add --verbose, or --html FILE for a page.", "dim")

    def _blocks(self, blocks: Iterable[Block]) -> None:
        for block in blocks:
            match block:
                case Line(text, label, minor):
                    if label:
                        style = "bold yellow" if label == "Warning" else "bold"
                        self._print(f"{label}:", style, end=" ")
                    self._print(text, "dim" if minor else "")
                case Listing(lines):
                    for line in lines:
                        self._print(f"    {line}")
                case Bullets(items):
                    for item in items:
                        self._print(("- ", item))
                case Grid():
                    self._table(block)
                case Fold(title, inner) if self.verbose:
                    self._print(f"{title}:", "bold")
                    self._blocks(inner)
                case Fold():
                    self.left_out = True

    def _table(self, grid: Grid) -> None:
        from rich.table import Table

        table = Table(box=None, pad_edge=False, header_style="dim")
        for name in grid.header:
            table.add_column(self._written(name), overflow="fold")
        for row in grid.rows:
            table.add_row(*map(self._written, row))
        self.console.print(table)

    def _print(self, text: Text, style: str = "", end: str = "\n") -> None:
        self.console.print(self._written(text), style=style, end=end, soft_wrap=True)

    def _written(self, text: Text) -> str:
        encoding = self.console.encoding
        # Code that ends a line is left bare, so that it can be copied whole.
        *inner, last = [*spans(text)] or [""]
        quoted = tuple(f"`{span.text}`" if isinstance(span, Code) else span for span in inner)
        line = printable(plain((quoted, last), whole=self.verbose))
        return line.encode(encoding, "backslashreplace").decode(encoding)
