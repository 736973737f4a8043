"""A report as GitHub's Markdown, short enough for a comment."""

import re
from collections.abc import Iterable
from html import escape as escape_html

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
    joined,
    plain,
    spans,
)
from boostdrift.report.wording import printable

# GitHub refuses a comment of more than 65,536 characters.
MOST_BYTES = 60_000
LONGEST_TEXT = 2000
MOST_ROWS = 60
CUT = "Some of this does not fit in a comment. The JSON output has it all."
# In the arrow "->" the bracket means nothing, and an escape would spoil the raw text.
SPECIAL = re.compile(r"[\\`*\[\]<|&~$]|(?<!-)>|(?<![^\W_])_|_(?![^\W_])")
BLOCK_START = re.compile(r"^(\d+(?=[.)]( |$))|(?=[#+=-](?![\d.])))")
# Mentions, references, emoji and bare links ignore backslashes; a zero-width space stops them.
LINKING = re.compile(r"@|#(?=\d)|:(?=//|\w+:)|(?<=www)\.")


def to_markdown(report: Report) -> str:
    headline = report.headline
    decision = f"{headline.decision.upper()}: " if headline.decision else ""
    first = f"**{decision}{inline(headline.text)}** {inline(joined(headline.caveats))}".strip()
    folds = [Fold(section.title, section.blocks) for section in report.sections]
    kept, room = [], MOST_BYTES
    # Whole blocks are dropped, so that no listing or fold is left open.
    for text in (first, *map(_block, (*report.summary, *folds))):
        size = len(text.encode(errors="backslashreplace")) + 2
        if size <= room:
            kept.append(text)
            room -= size
        elif CUT not in kept:
            kept.append(CUT)
    return "\n\n".join(kept) + "\n"


def inline(text: Text) -> str:
    """Text that shows as it is, whatever it holds."""
    parts, run = [], ""
    # Neighbouring spans are escaped together, since they could form markup between them.
    for span in spans(text):
        if isinstance(span, Code):
            parts += [_escape(run), _code(_short(span.text))]
            run = ""
        else:
            run += plain(span)
    return BLOCK_START.sub(r"\1\\", "".join([*parts, _escape(run)]).strip(), count=1)


def _short(text: str) -> str:
    return printable(text if len(text) <= LONGEST_TEXT else text[:LONGEST_TEXT] + "...")


def _escape(text: str) -> str:
    return LINKING.sub(r"\g<0>&#8203;", SPECIAL.sub(r"\\\g<0>", _short(text)))


def _fence(text: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", text))])


def _code(text: str) -> str:
    fence = _fence(text, 1)
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def _cut(lines: Iterable[str]) -> str:
    lines = list(lines)
    return "\n".join(lines[:MOST_ROWS] + ["", CUT] * (len(lines) > MOST_ROWS))


def _block(block: Block) -> str:
    match block:
        case Line(text, "Warning"):
            return f"> [!WARNING]\n> {inline(text)}"
        case Line(text, label):
            return f"**{label}:** {inline(text)}" if label else inline(text)
        case Listing(lines):
            body = "\n".join(map(printable, lines))
            return f"{_fence(body, 3)}\n{body}\n{_fence(body, 3)}"
        case Bullets(items):
            return _cut(f"- {inline(item)}" for item in items)
        case Grid(header, rows):
            # A bar ends a cell even within code, so cells hold none.
            top, *rest = (
                f"| {' | '.join(inline(plain(cell)) for cell in row)} |" for row in (header, *rows)
            )
            return _cut([top, "|---" * len(header) + "|", *rest])
        case Fold(title, blocks):
            summary = LINKING.sub(r"\g<0>&#8203;", escape_html(_short(title), quote=False))
            inner = "\n\n".join(map(_block, blocks))
            return f"<details><summary>{summary}</summary>\n\n{inner}\n\n</details>"
