"""`boostdrift cache`: showing and clearing what checks keep between runs."""

from typing import Annotated

import typer

from boostdrift.support.cache import KINDS, LIMIT_VARIABLE, cache_root, entries, limit, prune
from boostdrift.support.errors import exit_on_error


def cache(
    clear: Annotated[
        bool, typer.Option("--clear", help="Remove all that no running check is using.")
    ] = False,
) -> None:
    """Show the environments and results that checks keep between runs, or clear them."""
    with exit_on_error():
        bound = limit()
        if clear:
            print(f"Removed {_size(sum(entry.size for entry in prune(0)))} from {cache_root()}.")
            if kept := entries():
                print(f"Kept {_size(sum(x.size for x in kept))} that a running check is using.")
            return
        found = entries()
        print(f"The cache is in {cache_root()}.\n\n{'kind':<14}{'entries':>8}{'size':>11}")
        for kind in KINDS:
            sizes = [entry.size for entry in found if entry.kind == kind]
            print(f"{kind:<14}{len(sizes):>8,}{_size(sum(sizes)):>11}")
        print(
            f"\nIt holds {_size(sum(entry.size for entry in found))}. After each check, the least "
            f"recently used entries beyond {_size(bound)} are removed.\n"
            f"Set {LIMIT_VARIABLE} to change that bound, or run `boostdrift cache --clear`."
        )


def _size(size: int) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.1f} MB"
