"""An upgrade from one set of pins to another, with what its report must say of them."""

from pathlib import Path

from packaging.requirements import Requirement

from boostdrift.comparison.check import run_check
from boostdrift.comparison.findings import Comparison
from boostdrift.comparison.resolving import by_library, parse_pin, resolve
from boostdrift.comparison.sides import Side, wish_of
from boostdrift.comparison.tables import SharedTables
from boostdrift.comparison.unjudged import refuse_unknown_start
from boostdrift.running.libraries import library_name
from boostdrift.settings.pins import exact_version, is_fixed
from boostdrift.settings.project import Project
from boostdrift.settings.selection import is_selected
from boostdrift.support.errors import UserError, nearest
from boostdrift.support.lists import some


def try_pins(
    pins: list[str], from_pins: list[str], python: str | None, only: list[str], scratch: Path
) -> Comparison:
    project, tables = Project(), SharedTables(scratch)
    new_pins, old_pins = list(map(parse_pin, pins)), list(map(parse_pin, from_pins))
    wish = wish_of(project, python).plus(old_pins)
    factory, before = tables.factory(project), resolve(wish)
    old, new = Side(factory, before), Side(factory, before.then([*old_pins, *new_pins]))
    refuse_unknown_start(old, new, by_library(new_pins), "Name the one in use with --from.")
    return judge_upgrade(old, new, only, tables)


def version_changes(old: dict[str, str], new: dict[str, str]) -> dict[str, list[str | None]]:
    return {x: [old.get(x), new.get(x)] for x in sorted(old | new) if old.get(x) != new.get(x)}


def _release(pin: Requirement) -> str:
    return exact_version(pin) or str(pin.specifier) or ("a URL" if pin.url else "any")


def _refuse_idle_globs(only: list[str], found: Comparison, project: Project) -> None:
    ids = [x.id for part in (found.cases, found.probes, found.saved_models) for x in part]
    for glob in only:
        # An upgrade need not put any probe or saved model at stake.
        may_be_idle = bool(ids) and glob.startswith(("probes/", "saved/"))
        if not (may_be_idle or any(is_selected(name, [glob]) for name in ids)):
            raise UserError(f"no id matches --only {glob}. {nearest(glob, project.checked_cases)}")


def judge_upgrade(old: Side, new: Side, only: list[str], tables: SharedTables) -> Comparison:
    before, after = old.resolution, new.resolution
    found = Comparison(
        margin=new.project.params.compare.margin,
        python=[side.wish.python[1] for side in (before, after)],
        libraries=version_changes(before.installed, after.installed),
        moved_pins={name: x.moved for name, x in (("old", before), ("new", after)) if x.moved},
    )
    run_check(old, new, only, tables, found)
    _refuse_idle_globs(only, found, new.project)
    used = set(map(library_name, before.installed | after.installed))
    for name, pin in after.wish.insisted.items():
        was = before.wish.asked(name)
        if name not in used and was != pin:
            found.libraries[name] = [_release(was) if was else None, _release(pin)]
            found.notes.append(f"No fit uses {name}, so its change is not tested.")
    wishes = (before.wish, after.wish)
    if loose := {x for wish in wishes for x in wish.libraries if not is_fixed(wish.asked(x))}:
        found.notes.append(
            f"Not pinned exactly, so the newest release that fits was used: {some(sorted(loose))}."
        )
    if any(side.own_package and not side.runs_own_package for side in (old, new)):
        found.notes.append(
            "One side's copy of boostdrift cannot serve as a worker for this one, so changes to "
            "boostdrift's own code are not judged."
        )
    if tables.lent:
        lent = some(path.as_posix() for path in dict.fromkeys(tables.lent))
        found.notes.append(f"Not in Git on the old side, so read from the workspace: {lent}.")
    return found
