"""Filling the templates. Everything but a drawn chart is escaped."""

import re
from collections.abc import Iterable
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from boostdrift.check.findings import BY_SEVERITY
from boostdrift.report import wording
from boostdrift.report.blocks import Code, Grid, Names, Text, plain, spans
from boostdrift.report.html.drawing import draw

# Numbers, ranges, times and sizes: a column of them is set to the right.
NUMERIC = re.compile(r"([-+<]?\d([\d.,%e±+ -]|to|of)*(m?s|[kM]B|x)?)?")
# The words that a table shows as a coloured label, in the columns that hold results.
RESULT_COLUMNS = ("verdict", "result", "decision")
TONES = {wording.verdict_name(verdict): verdict for verdict in BY_SEVERITY} | {
    "pass": "better",
    "review": "inconclusive",
    "fail": "worse",
}
LONG_CELL = 32


def render(template: str, **content: object) -> str:
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        optimized=False,
    )
    templates.filters |= {"draw": draw, "inline": inline, "plain": plain, "table": table}
    templates.filters["kind"] = lambda block: type(block).__name__
    templates.globals["wording"] = wording
    return templates.get_template(template).render(content)


def inline(text: Text) -> Markup:
    """A long list ends in a fold, which cannot stand inside a `p`, so callers use a `div`."""
    parts = []
    for span in spans(text):
        if isinstance(span, Code):
            parts.append(Markup("<code>{}</code>").format(span.text))
        elif isinstance(span, Names) and (rest := span.items[span.most :]):
            shown, hidden = span.separator.join(span.items[: span.most]), span.separator.join(rest)
            fold = Markup('{} <details class="more"><summary>and {:,} more</summary> {}</details>')
            parts.append(fold.format(shown, len(rest), hidden))
        else:
            parts.append(escape(plain(span)))
    return Markup().join(parts)


def table(grid: Grid) -> Markup:
    """Each cell carries its column's name, which a narrow screen shows in place of the header."""
    kinds = [
        "n" if n and all(NUMERIC.fullmatch(plain(row[n])) for row in grid.rows) else ""
        for n in range(len(grid.header))
    ]

    def cell(name: str, kind: str, text: Text) -> str:
        content, words = inline(text), plain(text)
        if name in RESULT_COLUMNS and words:
            content = Markup('<span class="verdict {}">{}</span>').format(
                TONES.get(words, ""), words
            )
        kind = kind or ("long" if len(words) > LONG_CELL else "")
        return f'<td class="{kind}" data-label="{escape(name)}">{content}</td>'

    def line(cells: Iterable[str]) -> str:
        return f"<tr>{''.join(cells)}</tr>\n"

    head = line(
        f'<th class="{kind}">{escape(x)}</th>' for x, kind in zip(grid.header, kinds, strict=True)
    )
    body = "".join(line(map(cell, grid.header, kinds, row)) for row in grid.rows)
    return Markup(
        f'<div class="scroll" tabindex="0"><table class="grid"><thead>{head}</thead>'
        f"<tbody>{body}</tbody></table></div>"
    )
