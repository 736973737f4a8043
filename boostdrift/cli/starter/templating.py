"""Filling in the files under templates/."""

from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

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
    environment.filters |= {"yaml": _scalar, "quoted": _quoted}
    return environment.get_template(f"{file}.jinja").render(values)


def _scalar(text: str) -> str:
    """The text on one line, in quotes if YAML would read it as something else without them."""
    if not text.isprintable():
        return _quoted(text)
    return dumps({"k": text}).removeprefix("k: ").removesuffix("\n")


def _quoted(value: object) -> str:
    """The value on one line, with every text in quotes, so that it can be a key too."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_quoted(x)}" for key, x in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_quoted, value))}]"
    if not isinstance(value, str):
        return str(value).lower()
    escaped = value.replace("\\", "\\\\").replace('"', '\\"').replace("\t", "\\t")
    return '"' + "".join(x if x.isprintable() else f"\\U{ord(x):08x}" for x in escaped) + '"'
