"""Filling in the files under templates/."""

from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from ruamel.yaml.scalarstring import DoubleQuotedScalarString

from boostdrift.cli.starter.pipeline import dumps


def render(file: str, /, **values: object) -> str:
    # GitHub's own expressions use Jinja's usual braces.
    environment = Environment(
        "<%",
        "%>",
        "<<",
        ">>",
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["yaml"] = _scalar
    return environment.get_template(f"{file}.jinja").render(values)


def _scalar(text: str) -> str:
    """The text on one line, in quotes if YAML would read it as something else without them."""
    value = text if text.isprintable() else DoubleQuotedScalarString(text)
    return dumps({"k": value}).removeprefix("k: ").removesuffix("\n")
