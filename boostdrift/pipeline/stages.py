"""Which stages a project's dvc.yaml has, and so which stage fits each case."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from ruamel.yaml import YAML

from boostdrift.models import adapter_for
from boostdrift.settings.cases import Recipe
from boostdrift.settings.project import Project
from boostdrift.support import layout
from boostdrift.support.files import shipped

LIBRARY_STAGES = ("scikit-learn", "xgboost", "lightgbm", "catboost")
# `other` takes users' estimators and any library that is not named here.
TRAINING_STAGES = (*LIBRARY_STAGES, "other", "search")


@dataclass(frozen=True)
class Output:
    # For a stage in a loop, this is the folder that its outputs share.
    top: str
    paths: list[str]
    cached: bool


def outputs_of(pipeline: str) -> list[Output]:
    """The outputs that the text of a dvc.yaml declares."""
    found = []
    for stage in YAML(typ="safe").load(pipeline)["stages"].values():
        body, items = stage.get("do", stage), stage.get("foreach")
        for entry in (x for kind in ("outs", "metrics", "plots") for x in body.get(kind, [])):
            path, flags = next(iter(entry.items())) if isinstance(entry, dict) else (entry, {})
            top = path.split("/${")[0]
            paths = [path.replace("${item}", f"{x}") for x in items] if type(items) is list else []
            found.append(Output(top, paths or [top], (flags or {}).get("cache", True)))
    return found


@dataclass(frozen=True)
class Stages:
    """Stages are known by their outputs, so a project is free to rename them or to add its own."""

    outputs: frozenset[str]

    @classmethod
    def read(cls) -> Self:
        path = layout.PIPELINE if layout.PIPELINE.exists() else shipped(layout.PIPELINE.name)
        outputs = outputs_of(path.read_text(encoding="utf-8"))
        return cls(frozenset(name for output in outputs for name in output.paths))

    @property
    def training(self) -> list[str]:
        found = [x for x in TRAINING_STAGES if layout.results(x).as_posix() in self.outputs]
        # A loop over a variable shows only the folder, and may hold any of the stages.
        return list(TRAINING_STAGES) if "results" in self.outputs or not found else found

    def fitting(self, recipe: Recipe) -> str:
        return self._or_first(_own_stage(recipe))

    def probing(self, library: str) -> str:
        return self._or_first(_library_stage(library))

    def lacking(self, project: Project) -> Iterator[str]:
        """A sentence on each training stage that params.yaml has work for and dvc.yaml lacks."""
        waiting = {_own_stage(case): case_id for case_id, case in reversed(project.cases.items())}
        for stage, case_id in waiting.items():
            if stage not in self.training:
                host = self.training[0]
                yield (
                    f"dvc.yaml has no `{stage}` stage, so train@{host} fits cases such as "
                    f"{case_id} and saves them under {layout.models(host).as_posix()}. To give "
                    f"them their own stage, add `{stage}` to the `foreach` list of `train`."
                )

    def require_tables(self, project: Project) -> None:
        for section in set(project.sections.values()):
            folder = layout.tables(section).as_posix()
            if not any(name.startswith(folder) for name in self.outputs):
                raise project.document.error(
                    [(section,)],
                    f"dvc.yaml has no `{section}` stage to make these tables. Copy that stage from "
                    f"{shipped(layout.PIPELINE.name)}, and add `{section}` to the `params` of "
                    "the `split` stage.",
                )

    def _or_first(self, stage: str) -> str:
        """A plan names all that affects its cases, so any stage can safely fit any case."""
        return stage if stage in self.training else self.training[0]


def _own_stage(recipe: Recipe) -> str:
    return "search" if recipe.search else _library_stage(adapter_for(recipe.model).library)


def _library_stage(library: str) -> str:
    return library if library in LIBRARY_STAGES else "other"
