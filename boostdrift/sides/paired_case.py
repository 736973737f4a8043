"""A case as both sides run it, whether it is declared in settings or recorded from a command."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from boostdrift.data.folds import Layout
from boostdrift.running.calls import Call
from boostdrift.running.fits import Fit
from boostdrift.running.worker.failures import Failure
from boostdrift.sides.scoring import Scoring
from boostdrift.sides.side import Side
from boostdrift.support import archive
from boostdrift.support.archive import Array
from boostdrift.tasks.kinds import Task
from boostdrift.tasks.metrics import Metric
from boostdrift.tasks.standing import TestedOn
from boostdrift.tasks.truth import Truth

Outcome = Fit | Failure


@dataclass(frozen=True)
class SplitCalls:
    """One split: each side's fit, and the test rows that both predict."""

    old: Call
    new: Call
    rows: Array
    truth: Truth
    # Only for a newly generated table: the segment columns of the test rows.
    segments: Mapping[str, Array] | None = None


@dataclass(frozen=True)
class ModelSummary:
    """Enough of a model to tell which of its library's features it uses."""

    library: str
    params: dict[str, Any]
    task: str
    # A declared case's `model`, and what its fit is given beside its rows.
    model: str | None = None
    fitted_with: tuple[str, ...] = ()


class PairedCase(ABC):
    id: str
    # Each side's first fit: on the declared split, or as its command made it.
    first: tuple[Outcome, Outcome]

    @property
    @abstractmethod
    def task(self) -> Task:
        """Raises Unscorable where no task suits the model."""

    @property
    @abstractmethod
    def scoring(self) -> Scoring: ...

    @property
    @abstractmethod
    def threshold(self) -> float | None: ...

    @property
    @abstractmethod
    def summary(self) -> ModelSummary: ...

    @property
    @abstractmethod
    def truth(self) -> Truth: ...

    @property
    @abstractmethod
    def folds(self) -> Layout | None:
        """None where each split is a newly generated table."""

    @property
    @abstractmethod
    def segments(self) -> Mapping[str, Array]: ...

    @abstractmethod
    def split(self, number: int) -> SplitCalls: ...

    @abstractmethod
    def with_settings(self, values: dict[str, Any]) -> Call:
        """The new side's first fit again, with these settings changed."""

    @abstractmethod
    def first_fit_on(self, side: Side) -> Outcome:
        """The old side's first fit again, under that side's packages."""

    @property
    @abstractmethod
    def outcome_settings(self) -> set[str]:
        """Settings that a search or early stopping chose. They are effects, and never causes."""

    @property
    @abstractmethod
    def moved_packages(self) -> list[str]:
        """The packages that differ between the sides and that it can use, likeliest first."""

    @property
    @abstractmethod
    def other_changes(self) -> list[str]:
        """What else differs that it can depend on: "params.yaml" or "the code"."""

    @property
    def runs_team_code(self) -> bool:
        """Such code may be random in ways that no seed reaches."""
        return True

    @property
    def tested_on(self) -> TestedOn:
        return "splits"

    @property
    def size(self) -> int:
        """The rows of its table, which decide how many splits it may get."""
        return len(self.truth)

    @cached_property
    def metrics(self) -> list[Metric]:
        return self.scoring.metrics(self.task, self.truth)

    def shown_predictions(self, old: Fit, new: Fit) -> tuple[Array, Array]:
        """The first fits' predictions for the rows that a report should speak of."""
        return old.predictions, new.predictions

    def as_fit(self, outcome: Any) -> Outcome:
        """What a worker sent back for one of this case's calls."""
        assert isinstance(outcome, Fit | Failure)
        return outcome

    def as_split_fit(self, side: int, outcome: Any) -> Outcome:
        """The same for one of a split's calls. Its predictions are for that split's test rows."""
        return self.as_fit(outcome)


def keyed_by_first_fit(call: Call, first: Fit | Failure) -> Call:
    """A team's code may read what no fingerprint covers, so its first fit is never cached.

    Its other fits can be reused for as long as the first one gives the same predictions.
    """
    if call.cacheable or isinstance(first, Failure):
        return call
    seen = archive.digest([first.predictions, first.train_predictions])
    return replace(call, fingerprint=call.fingerprint + seen, cacheable=True)
