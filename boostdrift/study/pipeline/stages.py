"""Which stages a project's dvc.yaml has, and so which stage fits each case."""

from dataclasses import dataclass
from typing import Self

from ruamel.yaml import YAML

from boostdrift.settings.cases import Recipe
from boostdrift.settings.project import Project
from boostdrift.study.models import adapter_for
from boostdrift.support import layout
from boostdrift.support.files import shipped

# Cases are grouped by library, and each group has a folder under models/. `other` takes users'
# estimators and any library that is not named here.
LIBRARY_GROUPS = ("scikit-learn", "xgboost", "lightgbm", "catboost")
GROUPS = (*LIBRARY_GROUPS, "other", "search")
# This stage fits all the groups that have no stage of their own.
SHARED_STAGE = "train"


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
        stages = (*GROUPS, SHARED_STAGE)
        found = [x for x in stages if layout.results(x).as_posix() in self.outputs]
        # A loop over a variable shows only the folder, and may hold any of the groups.
        return list(GROUPS) if "results" in self.outputs else found

    def groups(self, stage: str) -> list[str]:
        """A plan names all that affects its cases, so one stage can safely fit several groups."""
        return [x for x in GROUPS if x not in self.training] if stage == SHARED_STAGE else [stage]

    def require_training(self, project: Project) -> None:
        fitted = {group for stage in self.training for group in self.groups(stage)}
        for case_id, case in project.cases.items():
            if (group := group_of(case)) not in fitted:
                raise project.error(
                    case_id,
                    (),
                    f"dvc.yaml has no stage that fits this case. Add `{group}` to the `foreach` "
                    "list of `train`.",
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


def group_of(recipe: Recipe) -> str:
    return "search" if recipe.search else library_group(adapter_for(recipe.model).library)


def library_group(library: str) -> str:
    return library if library in LIBRARY_GROUPS else "other"
