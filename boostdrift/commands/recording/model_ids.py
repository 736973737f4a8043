"""Gives each recorded model an id that it has on both sides, wherever its line has moved."""

import json
from collections import defaultdict
from itertools import pairwise
from typing import Any

from boostdrift.commands.recording.models import Inputs

Event = dict[str, Any]


def model_ids(events: list[Event], inputs: dict[str, Inputs]) -> dict[str, str]:
    """By the key of each model's event, in an order that is the same in every run."""
    by_name = defaultdict(list)
    for event in sorted(events, key=lambda event: event["order"]):
        file = event["callers"][0][0] if event["callers"] else "command"
        loaded = "-loaded" if event.get("loaded_from") else ""
        by_name[file, event["estimator_name"] + loaded].append(event)
    ids = {}
    for (file, name), alike in sorted(by_name.items()):
        for function, models in sorted(_by_function(alike).items()):
            if _raced(models):
                models.sort(key=lambda event: _content(event, inputs[event["key"]]))
            stem = "/".join(filter(None, (file, function, name)))
            for number, event in enumerate(models, start=1):
                ids[event["key"]] = stem if number == 1 else f"{stem}-{number}"
    return ids


def _by_function(events: list[Event]) -> dict[str, list[Event]]:
    """By the innermost function in which the models' ways to their fits differ, if there is one."""
    # Comprehensions have frames of their own only before Python 3.12.
    ways = [[name for *_, name in event["callers"] if name[0] != "<"] for event in events]
    names = [""] * len(events)
    for depth in range(max(map(len, ways))):
        at_depth = [way[depth] if depth < len(way) else "" for way in ways]
        if len(set(at_depth)) > 1:
            names = at_depth
            break
    grouped = defaultdict(list)
    for name, event in zip(names, events, strict=True):
        grouped[name].append(event)
    return grouped


def _raced(events: list[Event]) -> bool:
    """Whether the fits ran side by side, so that their order in time is a matter of chance."""
    last_fits = {event["process_started"]: event["order"][0] for event in events}
    spans = sorted(last_fits.items())
    overlap = any(later[0] < earlier[1] for earlier, later in pairwise(spans))
    return overlap or any(event["pooled"] for event in events)


def _content(event: Event, inputs: Inputs) -> tuple[Any, ...]:
    """What an upgrade is least likely to change comes first."""
    return (
        event["arrays"].get("target", ""),
        json.dumps(event["params"], sort_keys=True),
        [column.name for column in inputs.columns],
        json.dumps(event["settings"], sort_keys=True),
        [column.digest for column in inputs.columns],
    )
