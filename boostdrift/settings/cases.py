"""A case: a data set, a model and its settings."""

from dataclasses import dataclass, field, fields
from typing import Annotated, Any, Literal

from boostdrift.settings.rules import Count, KeyProblem, Limits, Section, Seed, Share, Whole


@dataclass(frozen=True)
class EarlyStopping(Section):
    patience: Count = 30
    refit: bool = True


@dataclass(frozen=True)
class Dimension(Section):
    """What a search may give one setting: choices, or a range that includes both ends."""

    choices: Annotated[list[Any], Limits(min_length=1)] | None = None
    low: int | float | None = None
    high: int | float | None = None
    log: bool = False

    def __post_init__(self) -> None:
        if self.choices is not None:
            if self.low is not None or self.high is not None:
                raise KeyProblem("choices", "give choices or a range, not both")
        elif self.low is None or self.high is None:
            raise ValueError("give a list of choices, or both `low` and `high`")
        elif self.low >= self.high:
            raise KeyProblem("high", f"must be above low ({self.low}), got {self.high}")
        elif self.log and self.low <= 0:
            raise KeyProblem("low", f"must be above 0 on a log scale, got {self.low}")

    @property
    def whole(self) -> bool:
        return isinstance(self.low, int) and isinstance(self.high, int)

    @property
    def extremes(self) -> list[Any]:
        return self.choices or [self.low, self.high]


@dataclass(frozen=True)
class Search(Section):
    method: Literal["grid", "random", "optuna"]
    space: dict[str, Dimension] = field(default_factory=dict)
    trials: Count = 40
    folds: Annotated[int, Limits(ge=2)] = 3
    scoring: str | None = None

    def __post_init__(self) -> None:
        if self.method == "grid" and not (
            self.space and all(dimension.choices for dimension in self.space.values())
        ):
            raise KeyProblem("space", "a grid needs a list of choices for each setting")


@dataclass(frozen=True, kw_only=True)
class Recipe(Section):
    """The part of a case that decides the fitted model, given its rows."""

    model: str
    params: dict[str, Any] = field(default_factory=dict)
    seed: Seed = 0
    categories: Literal["native", "codes", "onehot", "text"] | None = None
    # How an estimator of the team's own gets a date: as days since 1970, or as a pandas datetime.
    dates: Literal["days", "datetime"] = "days"
    early_stopping: EarlyStopping | None = None
    search: Search | None = None
    requirements: list[str] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Measures(Section):
    """What a model is judged by. Each of the metrics must pass."""

    metric: str | Annotated[list[str], Limits(min_length=1)] | None = None
    # Replaces `compare.margin`.
    margin: Share | None = None
    # The probability from which a row is given the second of two classes.
    threshold: Share | None = None
    # Columns whose levels are also judged one by one.
    segments: list[str] = field(default_factory=list)

    @property
    def metrics(self) -> list[str]:
        names = [self.metric] if isinstance(self.metric, str) else self.metric or []
        return list(dict.fromkeys(names))


@dataclass(frozen=True, kw_only=True)
class Case(Recipe, Measures):
    data: str
    train_rows: Count | None = None
    noise_columns: Whole = 0
    replicates: Count = 1
    explain: list[Literal["shap", "permutation"]] = field(default_factory=list)
    save_model: bool = True
    when: Literal["always", "checks", "tune"] = "always"

    @property
    def recipe(self) -> Recipe:
        return Recipe(**{part.name: getattr(self, part.name) for part in fields(Recipe)})
