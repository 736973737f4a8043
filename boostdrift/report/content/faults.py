"""What went wrong in a trial, in one clause."""

from collections.abc import Sequence

from boostdrift.check.findings import Fault
from boostdrift.report.content.reasons import ADVICE
from boostdrift.report.wording import amount, counted, metric_name


def fault_sentence(change: str, faults: Sequence[Fault]) -> str:
    """Of the gravest fault, which comes first. `change` is the subject, such as "3.0.0"."""
    fault, others = faults[0], len({each.id for each in faults}) - 1
    text = _claim(change, fault)
    if fault.error:
        text += f" ({fault.error})"
    if fault.lost_columns:
        verb = "reaches" if fault.lost_columns == 1 else "reach"
        text += f": {counted(fault.lost_columns, 'column')} no longer {verb} the model"
    return text + (f", with {counted(others, 'more concern')}" if others else "")


def _claim(change: str, fault: Fault) -> str:
    if fault.subject == "environment":
        return f"{change} cannot be installed or started"
    if fault.subject == "command" and fault.reason == "broken":
        return f"{change} stops the command" + (f" at {fault.place}" if fault.place else "")
    if fault.reason == "worse" and fault.change:
        direction = "higher" if fault.change > 0 else "lower"
        size = f"{amount(fault.change)} {direction}"
        return f"{change} makes the {metric_name(fault.metric)} of {fault.id} {size}"
    name = fault.place if fault.subject == "saved model" else fault.id
    subject = "the command" if fault.subject == "command" else f"the {fault.subject} {name}"
    claim = ADVICE[fault.reason].claim.removesuffix(".")
    if "{change}" not in claim:
        claim = "with {change}, " + claim[0].lower() + claim[1:]
    return claim.format(change=change, subject=subject)
