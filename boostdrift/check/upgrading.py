"""The search for the newest lock that passes.

The project's own tool proposes the newest lock. While that does not pass, the packages to blame
get a ceiling at their newest passing release, and the tool proposes again.
"""

import re
from collections.abc import Sequence
from dataclasses import replace

from packaging.version import Version

from boostdrift.check.evidence.collecting import refuse_idle_globs
from boostdrift.check.explanation.blame import Blame
from boostdrift.check.explanation.summary import summarise, with_causes
from boostdrift.check.explanation.trials import NOT_INSTALLED, Suspects, installable, with_release
from boostdrift.check.findings import Comparison, Fault
from boostdrift.check.lock_trials import Checked, LockTrials
from boostdrift.check.proposals import Proposal, Proposals
from boostdrift.check.search import first_past
from boostdrift.check.session import Session
from boostdrift.check.upgrade_findings import HeldBack, OutOfRange, Upgraded
from boostdrift.sides.environments.conda.layers import is_standard
from boostdrift.sides.environments.locks import Lock, library_name
from boostdrift.sides.environments.releases import releases_after
from boostdrift.sides.pair import Sides
from boostdrift.sides.side import Side
from boostdrift.support.errors import UserError, nearest
from boostdrift.support.lists import some


class NoPassingLock(UserError):
    def __init__(self, check: Comparison) -> None:
        super().__init__("the present lock does not pass against itself.")
        self.check = check


class Upgrading:
    def __init__(self, present: Side, packages: Sequence[str], session: Session) -> None:
        self._present, self._session = present, session
        self._proposals = Proposals(present, session.request)
        self._ceilings: dict[str, str | None] = dict.fromkeys(_movable(present.lock, packages))
        self._trials = LockTrials(present, session)
        self._held: dict[str, HeldBack] = {}
        self._control: Checked | None = None

    def run(self, dry_run: bool) -> Upgraded:
        out_of_range = self._proposals.out_of_range(self._ceilings)
        newest = proposal = self._proposals.newest(self._ceilings)
        while (checked := self._passing_check(proposal.side)) is None:
            before = dict(self._ceilings)
            self._hold_back(proposal.side)
            if self._ceilings == before:
                raise UserError(
                    f"the newest {self._present.lock.source} does not pass, and no limit on a "
                    "package's version mends it. Upgrade some packages by name, or make the "
                    "upgrade yourself and see why with `boostdrift compare`."
                )
            proposal = self._proposals.newest(self._ceilings)
        if not checked.sides.library_changes:
            proposal = Proposal(self._present, {})
        found = self._findings(newest, proposal, checked, out_of_range)
        if not dry_run:
            self._proposals.write(proposal)
        self._trials.forget()
        return replace(found, dry_run=dry_run)

    def _passing_check(self, side: Side) -> Checked | None:
        trials = self._trials
        if side.lock.versions == self._present.lock.versions:
            return self._require_control()
        if trials.outcome(installable(lambda: side)).faults:
            return None
        # Whatever earlier trials have shown, the very files that will be written must pass.
        checked = trials.check(side)
        if checked.ruling.judgements and self._held:
            # Among many tries, one may pass by the luck of the splits, which new splits undo. If
            # they do, the search goes on, and every lock must pass on those splits too.
            trials.split_sets += 1
        return None if trials.outcome(side).faults else checked

    def _require_control(self) -> Checked:
        """A second run of the present lock. If that does not pass, no package is to blame."""
        if self._control is None:
            self._control = self._trials.check(self._present.under(self._present.lock))
        if self._control.ruling.decision != "pass":
            self._trials.forget()
            raise NoPassingLock(self._comparison(self._control))
        return self._control

    def _hold_back(self, side: Side) -> None:
        observed = self._require_control().observed
        if isinstance(error := installable(lambda: side), str):
            self._hold_back_uninstallable(side.lock, error)
            return
        suspects = Suspects(Sides(self._present, side), observed)
        search = suspects.search(
            lambda held: self._trials.outcome(suspects.side(held) if held else side)
        )
        found = search.run()
        passing = suspects.side(found.held)
        assert isinstance(passing, Side)
        culprits = [name for name in found.culprits if _is_in_both(name, self._present.lock, side)]
        for name in culprits:
            pin = side.lock.pin(name)
            assert pin
            passing = self._raised(passing, pin.name, pin.version, found.culprits[name])
        # Raising one package may have raised another of them too.
        for pin in passing.lock.pins:
            if library_name(pin.name) in culprits:
                self._ceilings[pin.name] = pin.version

    def _raised(self, passing: Side, name: str, failing: str, faults: Sequence[Fault]) -> Side:
        """The side with this package at the newest release that is found to pass."""
        later = releases_after(passing.lock, name)
        releases = [version for version in later if Version(version) < Version(failing)]
        passed, blocked = [passing], {failing: list(faults)}

        def beside_the_held(version: str) -> Side | None:
            """None if it does not install, or only by moving a package that is already held."""
            side = with_release(passing, name, version)
            if isinstance(side, str):
                return None
            before, after = passing.lock.versions, side.lock.versions
            held = self._held.keys() & before.keys() & after.keys() - {name}
            return None if any(after[each] != before[each] for each in held) else side

        def fails(version: str) -> bool | None:
            if (side := beside_the_held(version)) is None:
                return None
            if found := self._trials.outcome(side).faults:
                blocked[version] = list(found)
            else:
                passed.append(side)
            return bool(found)

        # A fault is often new in the newest release, and an older one may have been mended since.
        first = failing
        if releases and (is_older := fails(releases[-1])) is not False:
            first = first_past([*releases[:-1], releases[-1] if is_older else failing], fails)
        # A release that another held package rules out stays behind for that one's sake.
        if first != failing or not self._held or beside_the_held(failing):
            self._held[name] = HeldBack(name, passed[-1].lock.versions[name], first, blocked[first])
        return passed[-1]

    def _hold_back_uninstallable(self, lock: Lock, error: str) -> None:
        """The installer names the release, and the next proposal shows whether that was all."""
        present = self._present.lock
        for name, version in lock.versions.items():
            is_named = re.search(rf"(?<![\w-]){re.escape(name)}(==| v?){re.escape(version)}", error)
            if is_named and present.versions.get(name, version) != version:
                later = releases_after(present, name)
                below = [each for each in later if Version(each) < Version(version)]
                self._ceilings[name] = kept = [present.versions[name], *below][-1]
                self._held[name] = HeldBack(name, kept, version, [NOT_INSTALLED])
                return
        raise UserError(error)

    def _comparison(self, checked: Checked) -> Comparison:
        sides, observed, session = checked.sides, checked.observed, self._session
        found = summarise(sides, observed, checked.gate, checked.ruling, session)
        if not session.request.describe:
            return found
        return with_causes(found, sides, observed, Blame(sides, observed), session)

    def _findings(
        self, newest: Proposal, final: Proposal, checked: Checked, out_of_range: list[OutOfRange]
    ) -> Upgraded:
        refuse_idle_globs(checked.observed, self._session.request)
        check = self._comparison(checked)
        locks = (self._present.lock, final.side.lock, newest.side.lock)
        before, after, wanted = (lock.versions for lock in locks)
        upgraded = {name for name in before if after.get(name, before[name]) != before[name]}
        behind = {name for name in after if _is_older(after[name], wanted.get(name, after[name]))}
        unusable = [
            saved.path or saved.id
            for saved in check.saved_models
            if saved.direction == "forward" and saved.verdict in ("broken", "changed")
            if not saved.of_probe
        ]
        return Upgraded(
            lock=self._present.lock.source,
            files=sorted(final.files),
            dry_run=False,
            upgraded=len(upgraded),
            upgradable=len(upgraded | (behind & before.keys())),
            libraries=check.libraries,
            check=check,
            held=[
                replace(self._held[name], version=after[name])
                for name in sorted(self._held.keys() & after.keys())
            ],
            held_along={
                name: [after[name], wanted[name]] for name in sorted(behind - self._held.keys())
            },
            out_of_range=[
                replace(each, version=after.get(each.package, each.version))
                for each in out_of_range
            ],
            retrain=list(dict.fromkeys(unusable)),
            trials=len(self._trials),
        )


def _movable(lock: Lock, asked: Sequence[str]) -> list[str]:
    """A package that comes from a URL or a folder has no releases to choose among."""
    released = [pin.name for pin in lock.pins if not (pin.url or pin.content)]
    # Conda lists the Python among its packages, and `upgrade` keeps the Python.
    released = [name for name in released if name != "python"]
    by_library = {library_name(name): name for name in released}
    if unknown := [name for name in asked if library_name(name) not in by_library]:
        raise UserError(
            f"{lock.source} installs no release of {some(unknown)} from an index. Give names "
            f"without versions. {nearest(unknown[0], released)}"
        )
    return [by_library[library_name(name)] for name in asked] or released


def _is_in_both(name: str, present: Lock, side: Side) -> bool:
    """Only a package with releases to choose among can be given a ceiling."""
    return all(name in map(library_name, _movable(lock, ())) for lock in (present, side.lock))


def _is_older(version: str, other: str) -> bool:
    return (
        version != other
        and is_standard(version)
        and is_standard(other)
        and Version(version) < Version(other)
    )
