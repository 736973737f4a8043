"""The gate's settings. A change cannot loosen the gate that judges it."""

from dataclasses import dataclass

from boostdrift.settings.options import Acceptance, CompareOptions


@dataclass(frozen=True)
class Gate:
    margin: float
    max_replicates: int
    fail_on: frozenset[str]
    fail_on_probes: frozenset[str]
    block_on_review: bool
    accept: tuple[Acceptance, ...]

    @classmethod
    def stricter_of(cls, old: CompareOptions, new: CompareOptions) -> "Gate":
        """An `accept` entry counts at once, since the headline shows it to the reviewer."""
        return cls(
            min(old.margin, new.margin),
            max(old.max_replicates, new.max_replicates),
            frozenset([*old.fail_on, *new.fail_on]),
            frozenset([*old.fail_on_probes, *new.fail_on_probes]),
            old.block_on_review or new.block_on_review,
            tuple(new.accept),
        )


def loosenings(old: CompareOptions, new: CompareOptions) -> list[str]:
    found = []
    if new.margin > old.margin:
        found.append(f"compare.margin rises from {old.margin:g} to {new.margin:g}.")
    if new.max_replicates < old.max_replicates:
        found.append(
            f"compare.max_replicates falls from {old.max_replicates} to {new.max_replicates}."
        )
    for name in ("fail_on", "fail_on_probes"):
        if dropped := [x for x in getattr(old, name) if x not in getattr(new, name)]:
            found.append(f"compare.{name} drops {', '.join(dropped)}.")
    if old.block_on_review and not new.block_on_review:
        found.append("compare.block_on_review is turned off.")
    return found
