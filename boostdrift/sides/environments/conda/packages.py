"""What a lock knows of Conda. These values are plain, so that they can go to another machine."""

import re
from dataclasses import dataclass, field

PYTHON = "python"


@dataclass(frozen=True)
class Package:
    """One build of one release, as a channel serves it."""

    name: str
    version: str
    build: str
    url: str = field(repr=False)
    sha256: str = field(default="", repr=False)
    md5: str = field(default="", repr=False)
    depends: tuple[str, ...] = field(default=(), repr=False)
    constrains: tuple[str, ...] = field(default=(), repr=False)

    @property
    def needs(self) -> set[str]:
        return {name_in(spec) for spec in self.depends}

    @property
    def is_for_python(self) -> bool:
        return PYTHON in self.needs


@dataclass(frozen=True)
class Conda:
    """The settings of a Conda environment."""

    channels: tuple[str, ...] = field(repr=False)
    # The packages that the team asks for, such as `pandas>=2`.
    specs: tuple[str, ...] = ()
    # What activating the environment sets.
    variables: tuple[tuple[str, str], ...] = field(default=(), repr=False)


def name_in(spec: str) -> str:
    """The package that a spec such as `conda-forge::pandas >=2` names."""
    without_channel = spec.strip().rpartition("::")[2]
    return re.split(r"[\s=<>!~\[]", without_channel, maxsplit=1)[0].lower()
