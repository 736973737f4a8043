"""Filling the templates. Everything but a drawn chart is escaped."""

import re
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from boostdrift.comparison.findings import BY_SEVERITY
from boostdrift.report import wording
from boostdrift.report.blocks import Block, Heading
from boostdrift.report.html import words
from boostdrift.report.html.drawing import Easel

# Numbers, ranges, times and sizes: a column of them is set to the right.
NUMERIC = re.compile(r"([-+<]?\d([\d.,%e±+ -]|to)*(m?s|[kM]B|x)?)?")


def render(template: str, **content: object) -> str:
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        optimized=False,
    )
    templates.filters |= {"draw": Easel().draw, "kind": lambda block: type(block).__name__}
    templates.tests["figures"] = lambda cells: all(map(NUMERIC.fullmatch, cells))
    templates.globals |= {"words": words, "wording": wording, "verdicts": BY_SEVERITY}
    return templates.get_template(template).render(content)


def split_lead(blocks: list[Block]) -> dict[str, list[Block]]:
    """The main chart goes between the blocks before the first heading and the rest."""
    cut = next((n for n, block in enumerate(blocks) if isinstance(block, Heading)), len(blocks))
    return {"lead": blocks[:cut], "rest": blocks[cut:]}
