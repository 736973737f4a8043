"""A team's own training command."""

from dataclasses import dataclass, field

from boostdrift.settings.cases import Measures
from boostdrift.settings.options import Text


@dataclass(frozen=True, kw_only=True)
class Command(Measures):
    run: Text
    # Globs of the model files in use, beyond those that the command writes.
    deployed: list[str] = field(default_factory=list)
    # Whether it may use the network. Refits never do.
    network: bool = False
    # Globs of written files, and of lines, that are not compared.
    ignore: list[Text] = field(default_factory=list)
