"""Large data that a scratch copy borrows from the user's folders, in place of copying it.

A borrowed folder is the lower layer of an overlay, and the same folder of the copy is the upper
one. So the command sees the data, and whatever it writes lands in the copy.
"""

import os
import posixpath
import re
import stat
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from boostdrift.support.listing import parents

# This much is copied all the same, since a copy behaves like the original in every way.
COPIED_BYTES = 5 * 10**6
# Making a file costs about as much as copying this many bytes.
BYTES_PER_FILE = 10**4
OPAQUE = "user.overlay.opaque"


@dataclass(frozen=True)
class Loan:
    # The folder's path from the top, which is empty for the top itself.
    folder: str
    source: Path
    files: frozenset[str]


def choose_loans(
    files: Mapping[str, Path], sizes: Mapping[str, int], lenders: Mapping[str, Path]
) -> list[Loan]:
    """`lenders` holds the checkout, under the empty path, and each folder that a link leads to."""
    homes: dict[str, tuple[str, Path]] = {}
    groups: dict[tuple[str, Path], list[str]] = defaultdict(list)
    for path, source in files.items():
        folder = path.rpartition("/")[0]
        if folder not in homes:
            homes[folder] = _home_of(folder, lenders)
        start, lender = homes[folder]
        # An older version of a file comes from elsewhere, such as DVC's cache.
        if str(source) == f"{lender}/{path[len(start) :].lstrip('/')}":
            groups[start, lender].append(path)

    def cost(group: tuple[str, Path]) -> int:
        return sum(sizes[path] + BYTES_PER_FILE for path in groups[group])

    loans, room = [], COPIED_BYTES
    for folder, lender in sorted(groups, key=cost):
        room -= cost((folder, lender))
        if room < 0 and not mounts_below(lender):
            loans.append(Loan(folder, lender, frozenset(groups[folder, lender])))
    return sorted(loans, key=lambda loan: loan.folder)


def _home_of(folder: str, lenders: Mapping[str, Path]) -> tuple[str, Path]:
    """The folder that is borrowed for the sake of this one, and where that really is."""
    for start in reversed([*parents(folder), folder]):
        if start in lenders:
            return start, lenders[start]
    first = folder.partition("/")[0]
    return first, lenders[""] / first


def mounts_below(folder: Path | str) -> list[str]:
    table = os.fsdecode(Path("/proc/self/mounts").read_bytes())
    found = []
    for line in table.splitlines():
        point = re.sub(r"\\([0-7]{3})", lambda code: chr(int(code[1], 8)), line.split(" ")[1])
        if point.startswith(f"{str(folder).rstrip('/')}/"):
            found.append(point)
    return found


def hide_unwanted(top: Path, loans: list[Loan], unwanted: Iterable[str]) -> None:
    """Keeps these paths of the lenders from showing through in the copy at `top`."""
    borrowed = {loan.folder for loan in loans}
    paths = set(unwanted)
    for path in sorted(paths):
        above = parents(path)
        if paths.isdisjoint(above) and not borrowed.isdisjoint(["", *above]):
            hide(top, path)
    if "" in borrowed:
        # An overlay cannot rename a folder that both layers have, so those that were copied whole
        # are cut off from the lower layer.
        holding = {folder.partition("/")[0] for folder in borrowed}
        for entry in top.iterdir():
            if entry.name not in holding:
                hide(top, entry.name)


def hide(upper: Path, path: str) -> None:
    """What the lower layer has at this path no longer shows. What the upper one has there stays."""
    target = upper / path
    if target.is_dir() and not target.is_symlink():
        os.setxattr(target, OPAQUE, b"y")
    elif not os.path.lexists(target):
        (upper / posixpath.dirname(path)).mkdir(parents=True, exist_ok=True)
        # An overlay reads a device with the number 0 as a file that was removed.
        os.mknod(target, stat.S_IFCHR, 0)


def uncover(folder: Path) -> None:
    """Undoes `hide` for a folder. The kernel too marks one that a command removes and remakes."""
    if OPAQUE in os.listxattr(folder):
        os.removexattr(folder, OPAQUE)
