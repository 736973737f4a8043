"""What the reviewer can do next: mend the cause, pick another release, or accept the change."""

import glob
import shlex
from collections.abc import Iterator, Sequence

from packaging.version import InvalidVersion, Version

from boostdrift.check.findings import CaseFinding, Comparison
from boostdrift.report.blocks import Block, Code, Fold, Line, Listing, Text, joined
from boostdrift.report.content.reasons import ADVICE
from boostdrift.report.content.subjects import MOST_NAMED, Group
from boostdrift.report.wording import as_yaml, settings

MOST_ENTRIES = 4
# For these reasons, bringing the old predictions back settles the concern.
SETTLED_BY_RESTORING = ("worse", "listed", "noisy", "unscorable", "not-refitted", "unpaired-rows")


def next_step(group: Group, with_staying: bool) -> Line:
    reason = group.members[0][0].reason
    advice = ADVICE[reason]
    remedies = [_remedy(case) for case in group.cases if reason in SETTLED_BY_RESTORING] or [""]
    general = advice.step.format(settings_file=group.found.settings_file)
    steps = list(dict.fromkeys(remedy or general for remedy in remedies))[:MOST_NAMED]
    staying = with_staying and advice.depends_on_release and group.change.packages
    stay = f". Or stay on {group.change.old_releases}" if staying else ""
    return Line((joined(steps, "; "), stay, "."), "Next")


def history_step(group: Group) -> Iterator[Block]:
    found, packages = group.found, group.change.named
    if not ADVICE[group.members[0][0].reason].depends_on_release or len(packages) != 1:
        return
    ((package, (old, new)),) = packages.items()
    if package == "Python" or not (old and new and _is_later(new, old)):
        return
    words = ["boostdrift", "history", package, old, new]
    words += ["--python", found.given_python] if found.given_python else []
    for pin in found.from_pins:
        # `history` sets the package's own release.
        words += [] if pin.casefold().startswith(f"{package.casefold()}=") else ["--from", pin]
    words += [word for pattern in found.only for word in ("--only", pattern)]
    command = shlex.join(words) + (f" -- {found.given_command}" if found.given_command else "")
    yield Line(("To find the newest release that passes, run: ", Code(command)))


def accept_step(found: Comparison, groups: Sequence[Group]) -> Iterator[Block]:
    ids = dict.fromkeys(concern.id for group in groups for concern, _ in group.members)
    upgrade = as_yaml(found.upgrade)
    # An entry's id is a pattern, in which a bracket or a star would match something else.
    entries = [
        f'    - {{id: {as_yaml(glob.escape(x))}, upgrade: {upgrade}, reason: "Say why here"}}'
        for x in ids
    ]
    listing = Listing(["compare:", "  accept:", *entries])
    if len(entries) <= MOST_ENTRIES:
        yield from (Line(f"To accept this and merge, add to {found.settings_file}:"), listing)
    else:
        yield Line(
            f"To accept all {len(entries):,} and merge, add entries like this one to "
            f"{found.settings_file}. Where a result was compared, an id may be a pattern with *."
        )
        yield from (Listing(listing.lines[:3]), Fold("Every entry", [listing]))


def _remedy(case: CaseFinding) -> Text:
    file = case.location.rpartition(":")[0] if case.location else "the code"
    inputs, cause = case.inputs, case.cause
    if inputs and (inputs.lost or inputs.gained or inputs.types or inputs.gaps or inputs.values):
        return f"fix how {file} prepares these columns"
    if inputs and (inputs.others or inputs.reordered):
        return f"fix how {file} prepares the model's data"
    if not case.repeatable:
        return "give all of the model's randomness a seed"
    if cause and cause.restored_by and case.location:
        arguments = ", ".join(f"{name}={value!r}" for name, value in cause.restored_by.items())
        return "set ", Code(arguments), f" on the model at {case.location}"
    if cause and cause.restored_by:
        return "add ", Code(settings(cause.restored_by)), " to the case's params"
    if cause and cause.differing:
        return "try the old values of the settings that changed"
    return ""


def _is_later(new: str, old: str) -> bool:
    try:
        return Version(new) > Version(old)
    except InvalidVersion:
        return False
