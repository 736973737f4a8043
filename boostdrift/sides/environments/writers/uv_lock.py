"""uv.lock, through `uv lock`."""

import os

from boostdrift.sides.environments.documents import read_toml
from boostdrift.sides.environments.uv import UvError, uv
from boostdrift.sides.environments.writers.drafts import (
    Ceilings,
    Draft,
    asked_by_pyproject,
    bounds,
    lowest_versions,
    merged_ranges,
    refusal,
)

INDEX_VARIABLES = ("UV_INDEX", "UV_DEFAULT_INDEX", "UV_INDEX_URL", "UV_EXTRA_INDEX_URL")


def write(draft: Draft, ceilings: Ceilings) -> None:
    floors = lowest_versions(read_toml(draft.file)["package"])
    arguments = ["lock", f"-p{draft.lock.interpreter.path}"]
    for name, ceiling in ceilings.items():
        arguments.append(f"--upgrade-package={name}{bounds(floors[name], ceiling)}")
    # The lock records its indexes, so uv must see those that it sees when the user runs it.
    indexes = {name: os.environ[name] for name in INDEX_VARIABLES if name in os.environ}
    try:
        uv(*arguments, folder=draft.file.parent, variables=indexes)
    except UvError as error:
        raise refusal(draft, error) from None


def own_ranges(draft: Draft) -> dict[str, str]:
    return merged_ranges(asked_by_pyproject(draft))
