"""What the reviewer can do next: mend the cause, pick another release, or accept the change."""

import glob
import shlex
from collections.abc import Iterator, Sequence

from packaging.version import InvalidVersion, Version

from boostdrift.check.findings import CaseFinding, CommandFinding, Comparison, SavedFinding
from boostdrift.check.ids import lasting_id
from boostdrift.report.blocks import Block, Code, Fold, Line, Listing, Text, joined
from boostdrift.report.content.faults import fault_sentence
from boostdrift.report.content.reasons import ADVICE
from boostdrift.report.content.subjects import MOST_NAMED, Finding, Group, lacks_old_side
from boostdrift.report.wording import as_yaml, listed, moves, settings

MOST_ENTRIES = 4
# For these reasons, bringing the old predictions back settles the concern.
SETTLED_BY_RESTORING = ("worse", "listed", "noisy", "unscorable", "not-refitted", "unpaired-rows")


def next_step(group: Group, with_staying: bool) -> Line:
    reason = group.members[0][0].reason
    advice = ADVICE[reason]
    remedies = [_remedy(case) for case in group.cases if reason in SETTLED_BY_RESTORING] or [""]
    general = advice.step.format(settings_file=group.found.settings_file)
    steps = list(dict.fromkeys(remedy or general for remedy in remedies))[:MOST_NAMED]
    held = group.found.hold_back if with_staying else None
    return Line((joined(steps, "; "), _staying(group.found) if held else "", "."), "Next")


def hidden_faults(found: Comparison) -> Iterator[Line]:
    """One fault can hide another, which shows only once the first is held back."""
    findings: list[CaseFinding | CommandFinding | SavedFinding]
    findings = [*found.cases, *found.commands, *found.saved_models]
    named = {name for finding in findings for name in finding.responsible}
    for name, faults in found.culprits.items():
        if name not in named and name in found.libraries:
            (move,) = moves({name: found.libraries[name]})
            yield Line((fault_sentence(move, faults), "."), "Once that is mended")


def history_step(group: Group) -> Iterator[Block]:
    found, packages = group.found, group.change.named
    if not ADVICE[group.members[0][0].reason].depends_on_release:
        return
    for package, (old, new) in packages.items() if len(packages) == 1 else ():
        if package != "Python" and old and new and _is_later(new, old):
            # `history` sets the package's own release.
            own = f"{package.casefold()}="
            others = [pin for pin in found.from_pins if not pin.casefold().startswith(own)]
            command = command_line(["history", package, old, new], found, others)
            yield Line(("To find the newest release that passes, run: ", command))
    if found.revision and len(found.libraries) > MOST_NAMED:
        command = command_line(["upgrade"], found)
        yield Line(("To get the newest lock that passes, run this on the old one: ", command))


def command_line(words: list[str], found: Comparison, from_pins: Sequence[str] = ()) -> Code:
    """With the options that this check was given."""
    words = ["boostdrift", *words]
    words += ["--python", found.given_python] if found.given_python else []
    words += [word for pin in from_pins for word in ("--from", pin)]
    words += [word for pattern in found.only for word in ("--only", pattern)]
    return Code(shlex.join(words) + (f" -- {found.given_command}" if found.given_command else ""))


def accept_step(found: Comparison, groups: Sequence[Group]) -> Iterator[Block]:
    members = [member for group in groups for member in group.members]
    if any(lacks_old_side(concern, found) for concern, _ in members):
        return
    # An entry's id is a pattern, in which a bracket or a star would match something else.
    ids = dict.fromkeys(
        lasting_id(concern.id) if _is_written(finding) else glob.escape(concern.id)
        for concern, finding in members
    )
    upgrade = as_yaml(found.upgrade)
    entries = [
        f'    - {{id: {as_yaml(name)}, upgrade: {upgrade}, reason: "Say why here"}}' for name in ids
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


def _is_written(finding: Finding | None) -> bool:
    return isinstance(finding, SavedFinding) and finding.origin == "written"


def _staying(found: Comparison) -> str:
    held = found.hold_back or {}
    kept = [f"{name} {version}" for name, version in held.items() if version]
    steps = [f"stay on {listed(kept)}"] if kept else []
    if absent := [name for name, version in held.items() if not version]:
        steps.append(f"leave out {listed(absent)}")
    is_part = bool(found.libraries.keys() - held.keys())
    return f". Or {', and '.join(steps)}{': the rest was tried, and passes' if is_part else ''}"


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
