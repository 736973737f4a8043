"""What a comparison found. Reports read these and compute nothing.

The fields are the keys of the JSON output, schema 1, so none may be renamed or removed.
"""

from dataclasses import dataclass, field
from typing import Any, Literal, get_args

from boostdrift.commands.findings import InputChanges, MetricChange, OutputChange
from boostdrift.tasks.standing import Role, TestedOn

Decision = Literal["pass", "review", "fail"]
Verdict = Literal[
    "worse", "broken", "not-comparable", "inconclusive", "changed", "better", "fixed",
    "equivalent", "rounding", "identical",
]  # fmt: skip
BY_SEVERITY: tuple[Verdict, ...] = get_args(Verdict)
UNCHANGED: tuple[Verdict, ...] = ("identical", "rounding")
# The models that one line fits are judged together, each as a segment under this name.
POOLED_MODEL = "fitted model"
Direction = Literal["forward", "rollback"]
# `saving` stands for a model that only the old side can save.
SavedFormat = Literal["native", "pickle", "saving"]
# `copy`: a small model that the check saved. `written`: a file that the command writes and Git does
# not hold. `in use`: a committed or deployed file that the change keeps. `replaced`: a committed
# file that the change replaces.
SavedOrigin = Literal["copy", "written", "in use", "replaced"]

Reason = Literal[
    # These fail.
    "worse",  # A loss is shown.
    "broken",  # Only the old side runs the case or the command.
    "neither-runs",  # Both sides fail, or the old side runs out of time.
    "other-data",  # The sides declare different tables or splits.
    "listed",  # `fail_on` or `fail_on_probes` lists the verdict.
    "saved-broken",  # A saved model that stays in use does not load or predict on the new side.
    "saved-changed",  # It loads, and predicts something else.
    "cannot-save",
    # These go to review.
    "noisy",  # The scores allow both a harmless change and a real loss.
    "untested",  # Folds show a change that only the command's own test rows could confirm.
    "objective",  # The objective's metric shows a loss, and the command's own metrics do not.
    "fixed",  # Only the new side runs.
    "removed",  # The new side does not have the case or the command.
    "crashed-once",  # A fit crashed, and its second try did not.
    "unpaired-rows",  # The sides trained on different rows, and no test rows are known.
    "unscorable",  # The model moved, and there is no metric for it.
    "not-refitted",  # The model moved, and could not be fitted again.
    "not-reproduced",  # The model's first fit moved in a way that its refits do not show.
    "added",  # Only the new side fits a model.
    "other-saved",  # The new side saves another model in this one's place, or none.
    "other-environment",  # A model was fitted with packages that are not the side's.
    "over-limit",  # The model moved, and more models moved than `compare.max_models`.
    "prediction-inputs",  # The rows given to `predict` changed in a way that no refit covers.
    "trials-failed",  # Some trials of a search fail or score NaN on the new side alone.
    "no-model",  # No model was seen in the command.
    "output",  # Every model is the same, and the command's output is not.
    "unexplained-output",  # The output differs even where the models answer as the old ones did.
    "export",  # An exported model matches its own side's model less well than before.
    "shared-file",  # Both sides read the checkout's own version of a file that the change edits.
    "retrain",  # A saved model that is rebuilt anyway does not work on the new side.
    "not-compared",  # Something that should have been compared was not.
]


@dataclass(frozen=True)
class Concern:
    """One thing that keeps a check from passing, or would if it were not accepted."""

    # The id of a case, command, probe or saved model.
    id: str
    decision: Literal["review", "fail"]
    reason: Reason
    # A sentence of ours that gives the particulars. It holds no rows and no output of the user's.
    detail: str | None = None
    # Why the settings let it through: an `accept` entry's reason, or that `fail_on` omits it.
    accepted: str | None = None


@dataclass(frozen=True)
class Fault:
    """A concern of a trial, in brief. It holds no rows and no output of the user's."""

    id: str
    reason: Reason
    subject: Literal["model", "command", "saved model", "item", "environment"]
    # The class of the exception, such as "ValueError".
    error: str | None = None
    # The line at which a command stops, or a saved model's path.
    place: str | None = None
    # These differ a little from trial to trial, while the fault stays the same.
    metric: str | None = field(default=None, compare=False)
    change: float | None = field(default=None, compare=False)
    lost_columns: int = field(default=0, compare=False)


@dataclass(frozen=True)
class Movement:
    """How far two sets of predictions for the same rows are apart."""

    largest: float
    # The share of rows whose predicted class changed, at the case's threshold if it has one.
    flipped: float | None = None
    threshold: float | None = None
    # For two classes: how many of `rows` are predicted positive, as [old, new].
    flagged: tuple[int, int] | None = None
    rows: int = 0


@dataclass(frozen=True)
class Cause:
    # The smallest set of old settings that brings the old predictions back, bit for bit.
    restored_by: dict[str, Any] | None
    # Every effective setting that differs, as [old, new].
    differing: dict[str, list[Any]]


@dataclass(frozen=True)
class MeasureFinding:
    """One metric of a case, on all rows or on one segment such as "region=north"."""

    metric: str
    segment: str | None
    # `inconclusive` for a segment that is too small to tell, which does not block.
    verdict: Verdict
    higher_is_better: bool
    # The mean scores over the splits, and the relative change between them: 0.01 is 1% higher.
    old: float | None
    new: float | None
    change: float | None
    interval: tuple[float, float] | None
    # The margin that applied, after allowing for the model's skill.
    margin: float
    too_small: bool = False
    role: Role = "decides"
    # Which rows were scored, and how many.
    tested_on: TestedOn = "splits"
    rows: int = 0


@dataclass(frozen=True)
class CaseFinding:
    id: str
    verdict: Verdict
    decision: Decision
    # For a recorded model: its command's name, where it is fitted ("train.py:12") and its class.
    command: str | None = None
    location: str | None = None
    model: str | None = None
    # `metric`, `change` and `interval` are those of the measure that decided the verdict.
    metric: str | None = None
    higher_is_better: bool = False
    change: float | None = None
    interval: tuple[float, float] | None = None
    # The number of splits on which both sides were fitted.
    replicates: int = 0
    measures: list[MeasureFinding] = field(default_factory=list)
    # Nothing that can affect this case differs, so it was not fitted.
    skipped: bool = False
    # The first metric on the declared split alone. For a recorded model, the means over the splits.
    old: float | None = None
    new: float | None = None
    # A library's error can quote the user's rows. `error` is the new side's, or else the old's.
    error: str | None = None
    old_error: str | None = None
    only_old_fails: bool = False
    inputs: InputChanges | None = None
    movement: Movement | None = None
    # For scale: what another model seed does, and the relative spread of the score over the splits.
    seed_movement: Movement | None = None
    seed_change: float | None = None
    split_spread: float | None = None
    # Best iteration, search winner and importance ranking, as [old, new] where they differ.
    differences: dict[str, list[Any]] = field(default_factory=dict)
    new_warnings: list[str] = field(default_factory=list)
    # New over old, for "fit", "predict" and "size".
    ratios: dict[str, float] = field(default_factory=dict)
    timed_together: bool = True
    cause: Cause | None = None
    # Packages, and any of "Python", "params.yaml" and "the code".
    responsible: list[str] = field(default_factory=list)
    # False where the old side, run again, did not give its own predictions.
    repeatable: bool = True
    # Every compared row's [old, new] prediction, to plot. For classes, one class's probability.
    pairs: list[list[float]] = field(default_factory=list)


@dataclass(frozen=True)
class CommandFinding:
    id: str
    run: str
    # `identical` or `changed` speak of its output, where both sides ran.
    verdict: Verdict
    decision: Decision
    # The error's last line, and the place in the project's code, such as "train.py:21".
    error: str | None = None
    error_at: str | None = None
    old_error: str | None = None
    old_error_at: str | None = None
    # The last lines that the old side printed, if it failed.
    old_output: list[str] = field(default_factory=list)
    # How many models it fitted on both sides, how many of them moved, and how many were refitted.
    models: int = 0
    moved: int = 0
    refitted: int = 0
    # None where the old side ran only once.
    repeatable: bool | None = None
    output: list[OutputChange] = field(default_factory=list)
    metrics: list[MetricChange] = field(default_factory=list)
    # As for a case. Empty where nothing was singled out.
    responsible: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class ProbeFinding:
    id: str
    library: str
    verdict: Verdict
    traits: dict[str, str]
    largest: float | None = None
    error: str | None = None
    old_error: str | None = None
    only_old_fails: bool = False
    cause: Cause | None = None
    params: dict[str, Any] = field(default_factory=dict)
    # Whether one of the project's models uses what this probe tries.
    used: bool = False


@dataclass(frozen=True)
class SavedFinding:
    id: str
    direction: Direction
    format: SavedFormat
    # `not-comparable` where it works on neither side.
    verdict: Verdict
    origin: SavedOrigin = "copy"
    path: str | None = None
    metric: str = ""
    # The model's score where it was saved, and where it was loaded.
    saved_score: float | None = None
    loaded_score: float | None = None
    error: str | None = None
    # A probe's model never saw the user's rows, so its error may be published.
    of_probe: bool = False
    responsible: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Comparison:
    decision: Decision
    # Whether the exit status is 0.
    passed: bool
    margin: float
    # Each as [old, new]. A version is None where a side lacks the package.
    python: list[str]
    locks: list[str]
    libraries: dict[str, list[str | None]]
    # Pins that had to give way to those of `try`: {"old" or "new": {package: [locked, installed]}}.
    moved_pins: dict[str, dict[str, list[str]]] = field(default_factory=dict)
    revision: str | None = None
    # The globs of --only, if the check was narrowed.
    only: list[str] = field(default_factory=list)
    # Failures come first, and accepted concerns last.
    concerns: list[Concern] = field(default_factory=list)
    # The ids that block the merge.
    failing: list[str] = field(default_factory=list)
    # Each package's old version, or None if it was absent. With these held back, the check was
    # seen to pass. None where no such set is known.
    hold_back: dict[str, str | None] | None = None
    # What had to be held back for its own sake, with what went wrong when it alone was let go.
    culprits: dict[str, list[Fault]] = field(default_factory=dict)
    # False while the causes are being looked for, and if that was cut short.
    is_complete: bool = True
    # Sentences on gate settings that the new side loosens. The stricter setting was used.
    loosened: list[str] = field(default_factory=list)
    # Unless it passes: the file that takes an `accept` entry, and that entry's `upgrade`.
    settings_file: str = "params.yaml"
    upgrade: str = ""
    # The command that followed `--`, quoted for a shell.
    given_command: str | None = None
    # The values of --python and --from, which a suggested `history` command repeats.
    given_python: str | None = None
    from_pins: list[str] = field(default_factory=list)
    cases: list[CaseFinding] = field(default_factory=list)
    commands: list[CommandFinding] = field(default_factory=list)
    probes: list[ProbeFinding] = field(default_factory=list)
    saved_models: list[SavedFinding] = field(default_factory=list)
    # The cases that only the new side has, and those that only the old side has.
    added: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    # Changed files that neither side's run could depend on, and that may matter elsewhere.
    unjudged_files: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    # What kept the team's code from doing harm. None where none of their code was run.
    protection: Literal["namespaces", "guard"] | None = None
    # The project's folder from the top of the repository, from which the paths of output count.
    project: str = "."
