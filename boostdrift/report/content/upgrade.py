"""An upgrade as a report, which is fit to be the description of its pull request."""

from collections.abc import Iterator

from boostdrift.check.upgrade_findings import Upgraded
from boostdrift.report.blocks import Block, Bullets, Grid, Headline, Line, Report, Section, names
from boostdrift.report.content import details, steps
from boostdrift.report.content.comparison import about_pass
from boostdrift.report.content.faults import fault_sentence
from boostdrift.report.content.notices import scope_caveats
from boostdrift.report.wording import counted, listed

# The Markdown cuts a longer table.
ROWS_IN_A_TABLE = 50


def upgrade_report(found: Upgraded) -> Report:
    check = found.check
    headline = Headline(None, _claim(found), list(scope_caveats(check.only, check.concerns)))
    summary = [*_held(found), *_retraining(found)]
    sections = []
    if found.libraries:
        summary += about_pass(check)
        sections = [Section("Every package that moved", _tables(found)), *details.sections(check)]
    summary += [*_next_steps(found), _method(found)]
    return Report(headline, summary, sections)


def _claim(found: Upgraded) -> str:
    if not found.libraries:
        if found.held:
            return f"No upgrade passes, so {found.lock} stays as it is."
        return f"{found.lock} already has the newest releases that the project allows."
    verb = "Would upgrade" if found.dry_run else "Upgraded"
    share = f"{found.upgraded:,} of {counted(found.upgradable, 'package')}"
    return f"{verb} {share} in {found.lock}. The check passes."


def _held(found: Upgraded) -> Iterator[Block]:
    if found.held:
        yield Line("Held back:")
        yield Bullets(
            [
                f"{each.package} {each.version}: {fault_sentence(each.blocked, each.faults)}."
                for each in found.held
            ]
        )
    if found.held_along:
        releases = [f"{name} {versions[0]}" for name, versions in found.held_along.items()]
        yield Line(("To fit with those, these stay behind too: ", names(releases, 8), "."))
    if found.out_of_range:
        yield Line("Held back by the project's own ranges, and so not tried:")
        yield Bullets(
            [
                f"{each.package} {each.version}: {each.range} leaves out {each.newest}."
                for each in found.out_of_range
            ]
        )


def _retraining(found: Upgraded) -> Iterator[Line]:
    if found.retrain:
        text = "retrain before deploying. The new lock cannot use these saved models as they are: "
        yield Line((text, names(found.retrain), "."), "Warning")
    for each in found.held:
        saved = [fault.place or "" for fault in each.faults if fault.subject == "saved model"]
        # Retraining does not help where the command stops, or trains a worse model.
        if saved and all(fault.reason not in ("broken", "worse") for fault in each.faults):
            release = f"{each.package} {each.blocked}"
            yield Line((f"To move to {release}, you must retrain: ", names(saved), "."))


def _next_steps(found: Upgraded) -> Iterator[Line]:
    if found.files and found.dry_run:
        yield Line(f"run this again without --dry-run to write {listed(found.files)}.", "Next")
    elif found.files:
        yield Line(f"commit {listed(found.files)}, and install the new lock.", "Next")
    if found.held:
        pin = f"{found.held[0].package}=={found.held[0].blocked}"
        command = steps.command_line(["try", pin], found.check)
        yield Line(("To see why a release is held back, or to accept it, try it: ", command))


def _method(found: Upgraded) -> Line:
    return Line(
        f"Checked {counted(found.trials, 'set')} of releases against the earlier lock, on Python "
        f"{found.check.python[1]}.",
        minor=True,
    )


def _tables(found: Upgraded) -> list[Grid]:
    changes = found.libraries.items()
    rows = [[name, old or "absent", new or "absent"] for name, (old, new) in changes]
    starts = range(0, len(rows), ROWS_IN_A_TABLE)
    return [Grid(["package", "from", "to"], rows[at : at + ROWS_IN_A_TABLE]) for at in starts]
