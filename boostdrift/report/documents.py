"""Findings as JSON."""

from dataclasses import fields, is_dataclass
from math import isfinite
from typing import Any

from boostdrift.check.findings import Comparison
from boostdrift.check.history_findings import History
from boostdrift.check.upgrade_findings import Upgraded

SCHEMA = 1


def document(found: Comparison | History | Upgraded) -> dict[str, Any]:
    content = {"schema": SCHEMA, **_plain(found)}
    if isinstance(found, History):
        for entry, release in zip(content["releases"], found.releases, strict=True):
            entry["moved"] = release.moved
            entry["probes"] = [x for x in entry["probes"] if x["verdict"] != "identical"]
    return content


def _plain(node: Any) -> Any:
    """Without the predictions for single rows, and without NaN and infinity, which JSON lacks."""
    if is_dataclass(node):
        return {x.name: _plain(getattr(node, x.name)) for x in fields(node) if x.name != "pairs"}
    if isinstance(node, dict):
        return {key: _plain(value) for key, value in node.items()}
    if isinstance(node, list | tuple):
        return [_plain(value) for value in node]
    return None if isinstance(node, float) and not isfinite(node) else node
