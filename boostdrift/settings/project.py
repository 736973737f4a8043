"""A project's checked settings."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from boostdrift.settings.cases import Case
from boostdrift.settings.commands import Command
from boostdrift.settings.datasets import Dataset, Fetched, Generated
from boostdrift.settings.document import Document
from boostdrift.settings.experiments import Declared, expand
from boostdrift.settings.options import CompareOptions, RunOptions
from boostdrift.settings.rules import Name, Section
from boostdrift.settings.tables import UserTable
from boostdrift.support.errors import UserError, nearest

# These name rows of the metrics and ids in a comparison.
RESERVED_EXPERIMENTS = ("data", "splits", "probes", "saved")


@dataclass(frozen=True)
class PublishedFigures(Section):
    train: float | None = None
    best_iter: float | None = None
    valid: float | None = None
    stopped: float | None = None
    test: float | None = None
    accuracy: float | None = None
    # The page shows this beside a figure that was not reproduced.
    note: str = ""


@dataclass(frozen=True)
class Params(Section):
    format: Literal[1] = 1
    experiments: dict[Any, Any] = field(default_factory=dict)
    commands: dict[Name, Command] = field(default_factory=dict)
    fetch: dict[Name, Fetched] = field(default_factory=dict)
    generate: dict[Name, Generated] = field(default_factory=dict)
    read: dict[Name, UserTable] = field(default_factory=dict)
    run: RunOptions = field(default_factory=RunOptions)
    compare: CompareOptions = field(default_factory=CompareOptions)
    published: dict[str, PublishedFigures] = field(default_factory=dict)


class Project:
    def __init__(
        self, root: Path = Path(), label: str = "params.yaml", file: str = "params.yaml"
    ) -> None:
        self.root = root
        self.document = Document(root / file, label)
        self.params = self.document.check(Params, self.document.mapping(()), [()])
        self.datasets: dict[str, Dataset] = {}
        self.sections: dict[str, str] = {}
        self.declared: dict[str, Declared] = {}
        self.all_cases: dict[str, Case] = {}
        for section in ("fetch", "generate", "read"):
            for name, dataset in getattr(self.params, section).items():
                if name in self.datasets:
                    raise self.document.error([(section, name)], "another data set has this name")
                self.datasets[name], self.sections[name] = dataset, section
        for declared in expand(self.document):
            self._add(declared)
        # A boostdrift.yaml may hold nothing but the gate's settings.
        if file == "params.yaml" and not (self.all_cases or self.params.commands):
            raise self.document.error([("experiments",)], "declares no case")
        for name in self.params.commands.keys() & {*RESERVED_EXPERIMENTS, *self.params.experiments}:
            raise self.document.error([("commands", name)], "this name is taken; pick another")
        self.cases = self.cases_run("always")
        self.checked_cases = self.cases_run("always", "checks")

    def cases_run(self, *when: str) -> dict[str, Case]:
        return {name: case for name, case in self.all_cases.items() if case.when in when}

    def error(self, case_id: str, setting: tuple[str, ...], message: str) -> UserError:
        """An error at the place where a case got one of its settings."""
        origins = self.declared[case_id].origins
        return self.document.error([(*origin, *setting) for origin in origins], message)

    def _add(self, declared: Declared) -> None:
        if declared.id.split("/")[0] in RESERVED_EXPERIMENTS:
            raise self.document.error(declared.origins[-1:], "this name is reserved; pick another")
        if declared.id.casefold() in map(str.casefold, self.declared):
            raise self.document.error(declared.origins, f"two cases have the id {declared.id}")
        self.declared[declared.id] = declared
        case = self.document.check(Case, declared.settings, declared.origins)
        if case.data not in self.datasets:
            hint = nearest(case.data, self.datasets)
            raise self.error(declared.id, ("data",), f"unknown data set {case.data!r}. {hint}")
        self.all_cases[declared.id] = case
