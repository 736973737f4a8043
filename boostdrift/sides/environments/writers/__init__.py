"""One writer for each kind of lock. A new kind is a module like `Writer`, listed here."""

from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import Protocol, cast

from boostdrift.sides.environments.writers.drafts import Ceilings, Draft
from boostdrift.support.errors import UserError

# By a pattern for the lock's name, the module of this package that writes it.
WRITERS = {
    "uv.lock": "uv_lock",
    "poetry.lock": "poetry",
    "Pipfile.lock": "pipenv",
    "pylock*.toml": "pylock",
    "pixi.lock": "pixi",
    "*conda-lock.yml": "conda_lock",
    "*.yml": "conda_environment",
    "*.yaml": "conda_environment",
    "*.txt": "requirements",
    "*.in": "requirements",
}


class Writer(Protocol):
    def write(self, draft: Draft, ceilings: Ceilings) -> None:
        """Edits the lock in place, in a scratch copy of the repository.

        Each package in `ceilings` moves to the newest release that its ceiling and the project's
        own ranges allow, and never back. Other packages move only if they must. Every file that is
        left changed goes to the user, so a writer undoes its edits to any other.
        """

    def own_ranges(self, draft: Draft) -> Mapping[str, str]:
        """By package, the range that the project itself gives it, such as ">=2,<3"."""


def writer_of(file: Path) -> Writer:
    for pattern, module in WRITERS.items():
        if file.match(pattern):
            return cast(Writer, import_module(f"{__name__}.{module}"))
    raise UserError(
        f"`upgrade` cannot write {file.name}. It writes these locks: {', '.join(WRITERS)}. Make "
        "one of them with your own tool, or judge an upgrade of your own with `boostdrift compare`."
    )
