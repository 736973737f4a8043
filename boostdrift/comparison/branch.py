"""The workspace against a Git revision."""

from dataclasses import replace
from pathlib import Path

from boostdrift.comparison import revisions, unjudged
from boostdrift.comparison.findings import Comparison
from boostdrift.comparison.resolving import resolve
from boostdrift.comparison.sides import Side, wish_of
from boostdrift.comparison.tables import SharedTables
from boostdrift.comparison.upgrades import judge_upgrade
from boostdrift.pipeline.own_code import own_files
from boostdrift.settings.pins import is_fixed
from boostdrift.settings.project import Project
from boostdrift.support.errors import UserError


def compare_with_revision(
    revision: str | None, python: str | None, only: list[str], scratch: Path
) -> Comparison:
    new_project, tables = Project(), SharedTables(scratch)
    revision = revision or revisions.fork_point()[:12]
    old_project = Project(revisions.export(revision, scratch), f"params.yaml at {revision}")
    cases = [*old_project.checked_cases.values(), *new_project.checked_cases.values()]
    modules = own_files(cases, new_project.root).values()
    revisions.export_submodules(revision, modules, old_project.root)
    lent = revisions.lend(modules, old_project.root)
    tables.lent += lent

    old, new = _sides(old_project, new_project, python, tables)
    unjudged.refuse_bumps_elsewhere(old, new, revisions.folders_to_the_top())
    files = [path.as_posix() for path in lent if revisions.pointer_differs(path, old_project.root)]
    files += unjudged.files_read_from_the_workspace(old, new)
    return replace(judge_upgrade(old, new, only, tables), revision=revision, unjudged_files=files)


def _sides(
    old_project: Project, new_project: Project, python: str | None, tables: SharedTables
) -> tuple[Side, Side]:
    old_wish, new_wish = (wish_of(project, python) for project in (old_project, new_project))
    if unnamed := old_wish.unnamed ^ new_wish.unnamed:
        raise UserError(
            f"requirements.txt changes {min(unnamed)!r}, which names no package and so cannot be "
            "judged. Write it as NAME @ URL on both sides."
        )
    differing = [
        name
        for name in old_wish.preferred | new_wish.preferred
        if old_wish.preferred.get(name) != new_wish.preferred.get(name)
    ]
    old, new = (
        # The pins under review must hold exactly; others may give way to them.
        Side(
            tables.factory(project),
            resolve(wish.plus(wish.preferred[x] for x in differing if x in wish.preferred)),
        )
        for project, wish in ((old_project, old_wish), (new_project, new_wish))
    )
    # A change that only pins what was loose is how a team gets out of this.
    ranges = (
        x for x, pin in new.resolution.wish.insisted.items() if pin.specifier and not is_fixed(pin)
    )
    unjudged.refuse_unknown_start(old, new, ranges, "Pin it exactly, and merge that first.")
    return old, new
