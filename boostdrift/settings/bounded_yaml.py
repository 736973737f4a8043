"""Loading YAML within limits. Without them, a few lines can crash the process or never finish."""

from dataclasses import dataclass
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import MarkedYAMLError

DEEPEST = 50
MOST_VALUES = 300_000
# A long text counts as several values.
CHARACTERS_A_VALUE = 100


def load_yaml(text: str) -> Any:
    """YAML 1.2, as in DVC: 1e-3 is a number and `no` is text."""
    _check_limits(text)
    yaml = YAML(typ="safe")
    yaml.Constructor = _Constructor
    return yaml.load(text)


class _Constructor(SafeConstructor):
    def construct_object(self, node: Any, deep: bool = False) -> Any:
        try:
            return super().construct_object(node, deep=True)
        except (ValueError, TypeError, LookupError, OverflowError) as error:
            kind = node.tag.rpartition(":")[2]
            problem = f"this is not a valid {kind} ({str(error)[:100]}). Put text in quotes"
            raise _error(problem, node) from None


@dataclass
class _Extent:
    """The size of a value once its aliases are written out."""

    anchor: str | None = None
    values: int = 1
    depth: int = 0


def _check_limits(text: str) -> None:
    """The parser's events come one by one, so this needs no recursion and can stop early."""
    open_values, anchored = [_Extent()], dict[str | None, _Extent]()
    for event in YAML(typ="safe").parse(text):
        done = _Extent(values=0)
        if isinstance(event, events.CollectionStartEvent):
            open_values.append(_Extent(event.anchor))
            # An alias inside the value that it names has no end.
            anchored[event.anchor] = _Extent(depth=DEEPEST)
        elif isinstance(event, events.CollectionEndEvent):
            done = open_values.pop()
            anchored[done.anchor] = done
        elif isinstance(event, events.ScalarEvent):
            done = anchored[event.anchor] = _Extent(
                None, 1 + len(event.value) // CHARACTERS_A_VALUE
            )
        elif isinstance(event, events.AliasEvent):
            done = anchored.get(event.anchor, done)
        parent = open_values[-1]
        parent.values, parent.depth = parent.values + done.values, max(parent.depth, done.depth + 1)
        if len(open_values) + done.depth > DEEPEST:
            raise _error(f"it is nested more than {DEEPEST} levels deep", event)
        if parent.values > MOST_VALUES:
            raise _error(f"it has over {MOST_VALUES:,} values, with its aliases written out", event)


def _error(problem: str, where: Any) -> MarkedYAMLError:
    return MarkedYAMLError(problem=problem, problem_mark=where.start_mark)
