"""Naming the change under review, and the things that a concern is about."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from boostdrift.check.findings import (
    BY_SEVERITY,
    CaseFinding,
    CommandFinding,
    Comparison,
    Concern,
    ProbeFinding,
    SavedFinding,
)
from boostdrift.report.blocks import Code, Text, joined
from boostdrift.report.wording import counted, grouped, listed, moves

Finding = CaseFinding | CommandFinding | ProbeFinding | SavedFinding
MOST_NAMED = 3
LIKELY = (
    "xgboost", "xgboost-cpu", "lightgbm", "catboost", "scikit-learn", "pandas", "polars", "numpy",
    "Python",
)  # fmt: skip
NOUNS: dict[type, str] = {
    CaseFinding: "model",
    CommandFinding: "command",
    SavedFinding: "saved model",
    ProbeFinding: "trial fit",
    type(None): "item",
}


@dataclass(frozen=True)
class Change:
    """The part of a change that is known, or may be assumed, to be behind some results."""

    # Each as [old, new]. Python counts as a package.
    packages: dict[str, Sequence[str | None]]
    # What else is responsible, such as "the code".
    others: list[str]
    # False where a branch may have changed more than its packages, and nothing was singled out.
    certain: bool
    # Whether it is said of a harm whose cause is not known, where a name would read as blame.
    is_unexplained: bool = False

    @classmethod
    def behind(cls, found: Comparison, findings: Iterable[Finding | None]) -> "Change":
        moved: dict[str, Sequence[str | None]] = dict(found.libraries)
        if len(set(found.python)) > 1:
            moved["Python"] = found.python
        responsible = dict.fromkeys(name for x in findings for name in _responsible(x))
        if responsible:
            packages = {name: moved[name] for name in responsible if name in moved}
            return cls(packages, [name for name in responsible if name not in moved], True)
        followers = moved_along(found)
        asked = {name: versions for name, versions in moved.items() if name not in followers}
        return cls(asked or moved, [], found.revision is None, found.decision != "pass")

    @property
    def named(self) -> dict[str, Sequence[str | None]]:
        """Of many packages, only those that a model most likely depends on."""
        if len(self.packages) <= MOST_NAMED:
            return self.packages
        if self.is_unexplained:
            return {}
        likely = [name for name in LIKELY if name in self.packages]
        return {name: self.packages[name] for name in likely[: MOST_NAMED - 1]}

    @property
    def name(self) -> str:
        """A singular subject that can start a sentence."""
        parts = moves(self.named)
        if rest := len(self.packages) - len(parts):
            parts.append(
                counted(rest, "other package") if parts else f"the move of {rest} packages"
            )
        if self.others:
            parts.append(f"the change to {listed(self.others)}")
        if not parts:
            return "This change"
        if not self.certain:
            return f"This change ({listed(parts)})"
        name = f"{parts[0]} with {listed(parts[1:])}" if parts[1:] else parts[0]
        return "T" + name[1:] if name.startswith("the ") else name


@dataclass(frozen=True)
class Group:
    """The concerns that share a reason, each with the finding that has its id, if any."""

    found: Comparison
    members: list[tuple[Concern, Finding | None]]

    @property
    def cases(self) -> list[CaseFinding]:
        return [x for _, x in self.members if isinstance(x, CaseFinding)]

    @property
    def change(self) -> Change:
        return Change.behind(self.found, (finding for _, finding in self.members))

    @property
    def subject(self) -> Text:
        concern, finding = self.members[0]
        by_id = {concern.id: finding for concern, finding in self.members}
        if len(by_id) > 1:
            kinds = grouped(by_id.values(), lambda own: NOUNS[type(own)])
            return joined((counted(len(x), noun) for noun, x in kinds.items()), " and ")
        match finding:
            case CaseFinding(location=str(location)):
                file = _file(location)
                alone = sum(_file(x.location or "") == file for x in self.found.cases) == 1
                return f"the model in {file}" if alone else f"the model {finding.id}"
            case CommandFinding(run=run):
                return "the command ", Code(run)
            case SavedFinding(format="saving"):
                return f"the model {finding.id}"
            case SavedFinding(path=str(path)):
                return f"the saved model {path}"
        return f"the {NOUNS[type(finding)]} {concern.id}" if finding else concern.id


def groups(found: Comparison, accepted: bool = False) -> list[Group]:
    """The concerns that stand, or else those that were accepted, with failures first.

    Before all else comes an old side that cannot run, since nothing can be learnt without it.
    """
    # A saved model has one id for both directions, and the graver forward result is meant.
    saved = sorted(
        found.saved_models, key=lambda x: (x.direction == "forward", -BY_SEVERITY.index(x.verdict))
    )
    findings: list[Finding] = [*found.probes, *saved, *found.commands, *found.cases]
    by_id = {finding.id: finding for finding in findings}
    chosen = [x for x in found.concerns if (x.accepted is not None) == accepted]
    chosen.sort(key=lambda each: (not lacks_old_side(each, found), each.decision != "fail"))
    return [
        Group(found, sorted(((x, by_id.get(x.id)) for x in same), key=lambda x: -loss(x[1])))
        for same in grouped(chosen, lambda concern: concern.reason).values()
    ]


def lacks_old_side(concern: Concern, found: Comparison) -> bool:
    is_command = any(command.id == concern.id for command in found.commands)
    return concern.reason == "neither-runs" or (concern.reason == "fixed" and is_command)


def moved_along(found: Comparison) -> set[str]:
    """The packages that `try` had to move beside those that it was asked to."""
    return found.moved_pins.get("new", {}).keys() - found.moved_pins.get("old", {}).keys()


def loss(finding: Finding | None) -> float:
    """The relative change of a case's score, signed so that worse is positive."""
    if not isinstance(finding, CaseFinding) or finding.change is None:
        return 0.0
    return -finding.change if finding.higher_is_better else finding.change


def _responsible(finding: Finding | None) -> list[str]:
    return [] if finding is None or isinstance(finding, ProbeFinding) else finding.responsible


def _file(location: str) -> str:
    return location.rpartition(":")[0] or location
