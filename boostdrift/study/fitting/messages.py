"""The jobs of declared cases that a worker takes."""

from dataclasses import dataclass, field

from boostdrift.data.splits import Sample
from boostdrift.settings.cases import Recipe
from boostdrift.settings.datasets import Generated, Split
from boostdrift.study.models.encoding import Encoding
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
class Refusal(Record):
    setting: str | None
    message: str
