"""What is taken out of findings before they leave: logins always, rows for the public comment."""

import re
from collections.abc import Callable
from dataclasses import fields, is_dataclass, replace
from typing import Any, TypeVar

from boostdrift.check.findings import CaseFinding, CommandFinding, Comparison, MeasureFinding
from boostdrift.check.history_findings import History
from boostdrift.commands.findings import OutputChange
from boostdrift.support.arguments import public_command
from boostdrift.support.masking import mask

Node = TypeVar("Node")
# Python starts an exception's last line, and a warning, with the name of its class.
CLASS_NAME = re.compile(r"[A-Za-z_][\w.]*(Error|Exception|Warning)(?=: |$)", re.ASCII)
IN_THE_LOG = "(the job's log has the message)"


def masked(findings: Node) -> Node:
    """A copy in which no string holds a URL's password or token."""
    return _with_each_string(findings, mask)


def _with_each_string(findings: Node, change: Callable[[str], str]) -> Node:
    def copy(node: Any) -> Any:
        if isinstance(node, str):
            return change(node)
        if isinstance(node, dict):
            return {copy(key): copy(value) for key, value in node.items()}
        if isinstance(node, list | tuple):
            return type(node)(map(copy, node))
        if is_dataclass(node) and not isinstance(node, type):
            # `pairs` holds only numbers, and may hold millions.
            names = [field.name for field in fields(node) if field.name != "pairs"]
            return replace(node, **{name: copy(getattr(node, name)) for name in names})
        return node

    result: Node = copy(findings)
    return result


def without_rows(found: Comparison | History) -> Comparison | History:
    """A copy without the fields whose text may come from the user's rows or a command's output."""
    found = _without_arguments(found)
    if isinstance(found, History):
        return replace(found, releases=[replace(x, error=_error(x.error)) for x in found.releases])
    return replace(
        found,
        cases=list(map(_case, found.cases)),
        commands=list(map(_command, found.commands)),
        saved_models=[
            x if x.of_probe else replace(x, error=_error(x.error)) for x in found.saved_models
        ],
    )


def _without_arguments(found: Node) -> Node:
    """A command without a name is its own id, so its text may stand in any field."""
    texts = [command.run for command in getattr(found, "commands", ())]
    texts += filter(None, [getattr(found, "given_command", None)])

    def hide(text: str) -> str:
        for command in sorted(texts, key=len, reverse=True):
            text = text.replace(command, public_command(command))
        return text

    return _with_each_string(found, hide)


def _case(case: CaseFinding) -> CaseFinding:
    return replace(
        case,
        error=_error(case.error),
        old_error=_error(case.old_error),
        new_warnings=list(dict.fromkeys(_class_of(x, "A warning") for x in case.new_warnings)),
        measures=list(map(_measure, case.measures)),
    )


def _measure(measure: MeasureFinding) -> MeasureFinding:
    """A level that few rows have is a cell that could identify them."""
    if not (measure.too_small and measure.segment):
        return measure
    return replace(measure, segment=f"a level of {measure.segment.partition('=')[0]}")


def _command(command: CommandFinding) -> CommandFinding:
    return replace(
        command,
        error=_error(command.error),
        old_error=_error(command.old_error),
        old_output=[],
        output=[OutputChange(change.source, None, None) for change in command.output],
        # In another file, the name of a number may be a cell, as in predictions by customer.
        metrics=[change for change in command.metrics if "metric" in change.file.lower()],
    )


def _error(text: str | None) -> str | None:
    return text and _class_of(text, "An error")


def _class_of(text: str, otherwise: str) -> str:
    name = CLASS_NAME.match(text)
    return f"{name[0] if name else otherwise} {IN_THE_LOG}"
