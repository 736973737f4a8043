"""The gate's settings. A change cannot loosen the gate that judges it."""

from dataclasses import dataclass, replace

from boostdrift.settings.options import SMALL_TABLE, Acceptance, CompareOptions
from boostdrift.settings.selection import is_selected
from boostdrift.support.arguments import public_command


@dataclass(frozen=True)
class Gate:
    margin: float
    fail_on: frozenset[str]
    fail_on_probes: frozenset[str]
    block_on_review: bool
    sides: tuple[CompareOptions, CompareOptions]
    # The entries that name the change under review.
    accept: tuple[Acceptance, ...]

    @classmethod
    def stricter_of(
        cls, old: CompareOptions, new: CompareOptions, accept: tuple[Acceptance, ...] = ()
    ) -> "Gate":
        return cls(
            min(old.margin, new.margin),
            frozenset([*old.fail_on, *new.fail_on]),
            frozenset([*old.fail_on_probes, *new.fail_on_probes]),
            old.block_on_review or new.block_on_review,
            (old, new),
            accept,
        )

    def most_splits(self, rows: int) -> int:
        return max(options.most_splits(rows) for options in self.sides)

    def entries_for(self, name: str) -> list[Acceptance]:
        """An entry that was pasted from a pull request has a command without its arguments."""
        found = []
        for entry in self.accept:
            if is_selected(name, [entry.id]):
                found.append(entry)
            elif entry.id == public_command(name):
                found.append(replace(entry, id=name))
        return found

    def accepted_pins(self, name: str) -> frozenset[str]:
        return frozenset(pin for entry in self.entries_for(name) for pin in entry.upgrade.split())


def loosenings(old: CompareOptions, new: CompareOptions) -> list[str]:
    found = []
    if new.margin > old.margin:
        found.append(f"compare.margin rises from {old.margin:g} to {new.margin:g}.")
    if any(new.most_splits(rows) < old.most_splits(rows) for rows in (1, SMALL_TABLE)):
        found.append(f"compare.max_replicates falls to {new.most_splits(SMALL_TABLE)}.")
    for name in ("fail_on", "fail_on_probes"):
        if dropped := [x for x in getattr(old, name) if x not in getattr(new, name)]:
            found.append(f"compare.{name} drops {', '.join(dropped)}.")
    if old.block_on_review and not new.block_on_review:
        found.append("compare.block_on_review is turned off.")
    return found
