"""What the command line asks of a check, beside its sides."""

from dataclasses import dataclass, field

from boostdrift.settings.selection import is_selected


@dataclass(frozen=True)
class Request:
    # The words after `--`. With these, nothing else is judged.
    command: list[str] = field(default_factory=list)
    # The pins of --from.
    from_pins: list[str] = field(default_factory=list)
    python: str | None = None
    lock: str | None = None
    only: list[str] = field(default_factory=list)
    # Whether to make the fits that only describe a case that passes.
    describe: bool = False
    # Whether every command may use the network.
    network: bool = False

    def selects(self, name: str) -> bool:
        return is_selected(name, self.only)
