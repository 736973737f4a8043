"""The named numbers in a small file that a command wrote."""

import csv
import json
import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from boostdrift.commands.output.lines import NUMBER

# A larger file holds predictions or data, and no metrics.
LARGEST_TEXT, MOST_ROWS, DEEPEST = 2**16, 30, 8
VALUE = rf"{NUMBER}|[Nn]a[Nn]|-?inf"
NAMED_NUMBER = re.compile(rf"([A-Za-z][\w ()/@^-]{{0,80}}?) *[:=]\s*({VALUE})(?![\w:-]|\.\d)")
LABEL_HEADING = re.compile("metric|measure|model|estimator|score|split|fold", re.IGNORECASE)


def named_numbers(path: str, text: str) -> dict[str, float]:
    """Empty for a file that is not a metrics file."""
    suffix = PurePosixPath(path).suffix.lower()
    if len(text) > LARGEST_TEXT:
        return {}
    try:
        if suffix == ".json":
            return dict(_in_document(json.loads(text)))
        if suffix in (".yaml", ".yml"):
            return dict(_in_document(YAML(typ="safe").load(text)))
        if suffix in (".csv", ".tsv", ".parquet"):
            return dict(_in_table(text, "\t" if suffix == ".tsv" else ","))
    except (ValueError, OverflowError, RecursionError, YAMLError, csv.Error):
        return {}
    return {name: float(value) for name, value in NAMED_NUMBER.findall(text)}


def _in_document(value: object, *keys: str) -> Iterator[tuple[str, float]]:
    if isinstance(value, int | float) and not isinstance(value, bool):
        yield ".".join(keys) or "value", float(value)
    elif len(keys) < DEEPEST and isinstance(value, dict):
        for key, inner in value.items():
            yield from _in_document(inner, *keys, str(key))
    elif len(keys) < DEEPEST and isinstance(value, list) and len(value) <= MOST_ROWS:
        for position, inner in enumerate(value):
            yield from _in_document(inner, *keys, str(position))


def _in_table(text: str, delimiter: str) -> Iterator[tuple[str, float]]:
    header, *rows = filter(None, csv.reader(text.splitlines(), delimiter=delimiter))
    if len(rows) > MOST_ROWS:
        return
    labels = [" ".join(cell for cell in row if not re.fullmatch(VALUE, cell)) for row in rows]
    headings = (
        x
        for row in rows
        for x, cell in zip(header, row, strict=False)
        if not re.fullmatch(VALUE, cell) and cell
    )
    # Under any other heading, a label may be a cell of the user's data, and names get published.
    if len(set(labels)) < len(rows) or not all(map(LABEL_HEADING.search, headings)):
        labels = [f"row {number}" for number in range(1, len(rows) + 1)]
    for label, row in zip(labels, rows, strict=True):
        for column, cell in zip(header, row, strict=False):
            if re.fullmatch(VALUE, cell):
                yield ".".join(filter(None, [label, column])), float(cell)
