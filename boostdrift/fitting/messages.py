"""The jobs that a worker takes and what it sends back."""

from dataclasses import dataclass, field
from math import fsum, isfinite

from boostdrift.data.splits import Sample
from boostdrift.models.adapter import Params, Stop
from boostdrift.models.encoding import Encoding
from boostdrift.settings.cases import Recipe
from boostdrift.settings.datasets import Generated, Split
from boostdrift.support.archive import Array
from boostdrift.support.records import Record


@dataclass(frozen=True, kw_only=True)
class Job(Record):
    table: str  # Its digest; the file travels beside the job.


@dataclass(frozen=True, kw_only=True)
class FitJob(Job):
    recipe: Recipe
    sample: Sample
    metric: str | None = None
    threshold: float | None = None
    threads: int = 1
    explain: list[str] = field(default_factory=list)
    # Also predict every nth training row, or none if this is 0.
    train_step: int = 0
    # Also report settings, importances and size, which further replicates do without.
    describe: bool = False
    formats: list[str] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class ProbeJob(FitJob):
    observe: str = "predictions"
    recode: str | None = None


@dataclass(frozen=True, kw_only=True)
class CheckJob(Job):
    recipe: Recipe
    rows: Array


@dataclass(frozen=True, kw_only=True)
class LoadJob(Job):
    model: str
    saved: bytes
    suffix: str
    encoding: Encoding
    sample: Sample


@dataclass(frozen=True, kw_only=True)
class DataJob(Job):
    generated: Generated | None
    rule: Split


@dataclass(frozen=True)
class Trial(Record):
    params: Params
    fold_scores: list[float]
    pruned: bool = False

    @property
    def score(self) -> float:
        # The built-in sum rounds differently from Python 3.12 on.
        return fsum(self.fold_scores) / len(self.fold_scores)

    @property
    def can_win(self) -> bool:
        return not self.pruned and isfinite(self.score)


@dataclass(frozen=True)
class Searched(Record):
    metric: str
    trials: list[Trial]
    winner: Trial
    higher_is_better: bool = False


@dataclass(frozen=True)
class Measured(Record):
    """What differs from run to run, and so stays out of every DVC output. Times are CPU seconds."""

    fit_seconds: float
    predict_seconds: float
    size: int | None
    warnings: list[str]
    run: str


@dataclass(frozen=True, kw_only=True)
class Fit(Record):
    predictions: Array
    measured: Measured | None = None
    train_predictions: Array | None = None
    stop: Stop | None = None
    validation_predictions: Array | None = None
    # From the early-stopped model, where `predictions` come from its refit.
    stopped_predictions: Array | None = None
    stopped_gain: Array | None = None
    search: Searched | None = None
    tree_count: int | None = None
    settings: Params = field(default_factory=dict)
    unknown_settings: list[str] = field(default_factory=list)
    importances: dict[str, Array] = field(default_factory=dict)
    encoding: Encoding | None = None
    files: dict[str, bytes] = field(default_factory=dict)


@dataclass(frozen=True)
class Refusal(Record):
    setting: str | None
    message: str
