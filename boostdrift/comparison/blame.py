"""Which of the things that a pull request changes is responsible for a case."""

from functools import cache

from boostdrift.comparison.closeness import first_look
from boostdrift.comparison.findings import UNCHANGED
from boostdrift.comparison.pairs import Pair
from boostdrift.comparison.sides import Side
from boostdrift.fitting.messages import Fit
from boostdrift.running import libraries
from boostdrift.running.runner import Runner
from boostdrift.support import archive
from boostdrift.support.errors import UserError

# Two failures count as the same outcome.
SAME = (*UNCHANGED, "not-comparable")


def assign_blame(pairs: list[Pair], old: Side, new: Side, runner: Runner) -> None:
    @cache
    def upgraded_alone(package: str) -> Side | None:
        try:
            side = Side(old.factory, old.resolution.then([new.resolution.pin(package)]))
            side.environment.interpreter()
        except UserError:
            return None
        return side

    _test_repeatability(pairs, runner)
    for pair in pairs:
        if not pair.finding.repeatable and pair.finding.verdict not in ("better", "worse"):
            continue
        packages, others = _moved_packages(pair, new), _other_changes(pair)
        pair.finding.responsible = [*packages, *others]
        if len(pair.finding.responsible) == 1 or not pair.finding.repeatable:
            continue
        sides = {package: side for package in packages if (side := upgraded_alone(package))}
        tasks = [pair.plain_task(side, pair.job(old)) for side in sides.values()]
        outcomes = runner.run(f"One library at a time: {pair.finding.id}", tasks)
        before, after = pair.outcomes[0]
        # Each upgrade that moves the case, with those that it drags along.
        movers = {
            tuple(_moved_packages(pair, side)): first_look(outcome, after) in SAME
            for side, outcome in zip(sides.values(), outcomes, strict=True)
            if first_look(before, outcome) not in SAME
        }
        if enough := [group for group, explains_all in movers.items() if explains_all]:
            fewest = min(map(len, enough))
            named = [package for group in enough if len(group) == fewest for package in group]
            pair.finding.responsible = sorted(set(named))
        elif others and len(sides) == len(packages):
            pair.finding.responsible = sorted({x for group in movers for x in group}) + others
        elif len(movers) > 1:
            pair.finding.responsible = sorted({x for group in movers for x in group})


def _test_repeatability(pairs: list[Pair], runner: Runner) -> None:
    """A team's own estimator may be random in ways that no seed reaches."""
    fitted = [pair for pair in pairs if all(isinstance(x, Fit) for x in pair.outcomes[0])]
    tasks = ((pair, pair.plain_task(pair.old, pair.job(pair.old))) for pair in fitted)
    doubtful = [(pair, task) for pair, task in tasks if not task.determined]
    outcomes = runner.run("The old side once more", [task for _, task in doubtful])
    for (pair, _), again in zip(doubtful, outcomes, strict=True):
        pair.finding.repeatable = first_look(pair.outcomes[0][0], again) in UNCHANGED


def _moved_packages(pair: Pair, side: Side) -> list[str]:
    """The case's own libraries that moved or, if none did, what moved beneath them."""
    recipe = pair.job(pair.new).recipe
    before, after = pair.old.packages(recipe), side.packages(recipe)
    moved = [package for package, version in after.items() if before.get(package) != version]
    own = libraries.affecting(recipe)
    return [package for package in moved if libraries.library_name(package) in own] or moved


def _other_changes(pair: Pair) -> list[str]:
    old, new = pair.job(pair.old), pair.job(pair.new)
    differs = {
        "params.yaml": archive.digest(old) != archive.digest(new),
        "the code": pair.old.code_digest(new.recipe) != pair.new.code_digest(new.recipe),
    }
    return [name for name, changed in differs.items() if changed]
