"""A settings file as DVC reads it, and errors that point into it."""

import re
import reprlib
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

from pydantic import TypeAdapter, ValidationError
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode

from boostdrift.settings.bounded_yaml import load_yaml
from boostdrift.settings.rules import KeyProblem
from boostdrift.support.errors import UserError, nearest

Place = tuple[Any, ...]
T = TypeVar("T")
_REPR = reprlib.Repr()
_REPR.maxstring, _REPR.maxlevel = 100, 2
_short = _REPR.repr


class Document:
    def __init__(self, path: Path, label: str = "params.yaml") -> None:
        self.label = label
        if not path.is_file():
            raise UserError(
                f"{label} is missing. Run this in a project's folder, or make a project with "
                "`boostdrift init`."
            )
        try:
            self.text = path.read_text(encoding="utf-8-sig")
            self.content = load_yaml(self.text)
        except UnicodeDecodeError:
            raise UserError(f"{label} is not UTF-8. Save it again as UTF-8.") from None
        except YAMLError as error:
            raise UserError(f"{label} is not valid YAML: {_problem(error, self.text)}") from None

    def mapping(self, place: Place) -> dict[Any, Any]:
        node = self.content
        for depth in range(len(place) + 1):
            node = {} if node is None else node
            if not isinstance(node, dict):
                raise self.error([place[:depth]], f"must be a mapping, got {_short(node)}")
            if depth < len(place):
                node = node.get(place[depth])
        return dict(node)

    def check(self, kind: type[T], given: object, origins: Sequence[Place]) -> T:
        def error(place: Place, message: str) -> UserError:
            return self.error([(*origin, *place) for origin in origins], message)

        return validate(kind, given, error)

    def error(self, candidates: Sequence[Place], message: str) -> UserError:
        """An error at the candidate place of which the file holds the most."""
        tree = YAML(typ="safe").compose(self.text)
        found = [(*_follow(tree, place), place) for place in candidates]
        _, line, place = min(found, key=lambda entry: entry[0])
        where = f"{self.label}, line {line}" if line else self.label
        return UserError(f"{where}: {'.'.join(map(str, place)) or 'the file'}: {message}")


def validate(kind: type[T], given: object, error: Callable[[Place, str], UserError]) -> T:
    try:
        checked: T = _validator(cast(Any, kind)).validate_python(given)
    except ValidationError as invalid:
        raise error(*_describe(invalid.errors()[0])) from None
    return checked


def _problem(error: YAMLError, text: str) -> str:
    """With the lines as Python writes them, so that a tab or a no-break space shows."""
    problem = " ".join(str(error).replace('in "<unicode string>",', "at").split())
    number = getattr(getattr(error, "problem_mark", None), "line", None)
    lines = [] if number is None else text.split("\n")[max(number - 1, 0) : number + 1]
    return f"{problem}, near {chr(10).join(x[:200] for x in lines)!r}" if lines else problem


@cache
def _validator(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def _follow(node: Any, place: Place) -> tuple[int, int | None]:
    """How many keys of `place` the file lacks, and the line of the last that it has."""
    line = None
    for depth, key in enumerate(place):
        if (entry := _entries(node).get(str(key))) is None:
            return len(place) - depth, line
        line, node = entry
    return 0, line


def _entries(node: Any) -> dict[str, tuple[int, Any]]:
    """A mapping's lines and values by key, with those that `<<` merges into it."""
    pairs = node.value if isinstance(node, MappingNode) else []
    own = {str(key.value): (key.start_mark.line + 1, value) for key, value in pairs}
    return (_entries(own["<<"][1]) if "<<" in own else {}) | own


def _describe(problem: Any) -> tuple[Place, str]:
    place = tuple(key for key in problem["loc"] if key not in ("[key]", "int", "float"))
    cause, given = problem.get("ctx", {}).get("error"), problem["input"]
    if isinstance(cause, KeyProblem):
        return (*place, cause.key), str(cause)
    if cause is not None:
        return place, str(cause)
    match problem["type"]:
        case "missing":
            return place, "is required"
        case "literal_error" if place == ("format",):
            return (
                place,
                f"must be the number 1, got {_short(given)}. A newer boostdrift may know more.",
            )
        case "literal_error":
            choices = re.findall(r"'([^']*)'", problem["ctx"]["expected"])
            return place, f"{_short(given)} is not a choice. {nearest(given, choices)}"
        case "dataclass_type" | "dict_type":
            return place, f"must be a mapping, got {_short(given)}"
    return place, f"{problem['msg'].removeprefix('Input ')}, got {_short(given)}"
