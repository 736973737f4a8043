"""Checking everything first, then writing a project."""

import re
import shlex
from pathlib import Path
from typing import Any

from boostdrift.cli.starter import pins, pipeline, repository
from boostdrift.cli.starter.draft import Draft
from boostdrift.pipeline.stages import outputs_of
from boostdrift.settings.pins import read_pins
from boostdrift.support import layout
from boostdrift.support.errors import UserError
from boostdrift.support.files import file_digest, require_file, shipped

SPARE_PINS = "requirements-boostdrift.txt"
LARGE_FOR_GIT = 50_000_000


def start_project(folder: Path, data: Path | None, options: dict[str, Any]) -> None:
    if data is None and options:
        raise UserError(f"--{next(iter(options)).replace('_', '-')} needs --data FILE.")
    if data is not None and "target" not in options:
        raise UserError("--data needs --target COLUMN, the column to predict.")
    root = folder.resolve()
    draft, stages = Draft(root), pipeline.stages_text(own_table=data is not None)
    draft.create("dvc.yaml", stages)
    if data is None:
        draft.create("params.yaml", shipped("params.yaml").read_text(encoding="utf-8"))
        file, summary = None, "The reference study, on California Housing and synthetic tables."
    else:
        draft.require_free("params.yaml")
        file = _place_data(draft, data)
        summary = _add_table(draft, data, file, options)
    outputs = outputs_of(stages)
    for path in ("dvc.lock", *(path for output in outputs for path in output.paths)):
        draft.require_free(path, "`dvc repro` would replace it")
    top = repository.enclosing(root)
    _add_pins(draft, top or root)
    repository.add_settings(draft, outputs, file)
    repository.add_workflow(draft, top or root)

    written = draft.write()
    if top is None:
        repository.create(root)
    print(summary, f"Wrote {', '.join(written)}.", *draft.notes, sep="\n")
    print(f"Next: cd {shlex.quote(str(folder))} && dvc repro && dvc metrics show")


def _add_table(draft: Draft, data: Path, file: str, options: dict[str, Any]) -> str:
    from boostdrift.cli.starter import params, survey

    found = survey.survey(data, options)
    draft.create("params.yaml", params.params_text(found, file))
    return survey.describe(found)


def _place_data(draft: Draft, data: Path) -> str:
    """The path in the project by which DVC will track the file."""
    require_file(data, data)
    source = data.parent.resolve() / data.name
    inside = source.is_relative_to(draft.root)
    file = source.relative_to(draft.root).as_posix() if inside else f"data/{data.name}"
    # DVC takes ${...} in a path for a variable, and a backslash for a separator.
    file = re.sub(r"\$(?=\{)|[\\\x00-\x1f\ud800-\udfff]", "_", file)
    copy = draft.root / file
    if not (copy.is_file() and (copy == source or file_digest(copy) == file_digest(source))):
        draft.create(file, source)
    if source.stat().st_size > LARGE_FOR_GIT:
        draft.notes.append(f"The table is large for Git. Consider: dvc add {shlex.quote(file)}")
    return file


def _add_pins(draft: Draft, top: Path) -> None:
    """The team's own pins, here or above, are the ones to judge; ours only add to them."""
    name, includes = layout.REQUIREMENTS.name, []
    folders = [x for x in (draft.root, *draft.root.parents) if x.is_relative_to(top)]
    theirs = next((x / name for x in folders if (x / name).is_file()), None)
    if theirs == draft.root / name:
        draft.notes.append(
            f"{name} was left as it is. Upgrades are judged by its pins, so merge {SPARE_PINS} "
            f"into it, or add the line: -r {SPARE_PINS}"
        )
        name = SPARE_PINS
    elif theirs:
        includes.append("../" * folders.index(theirs.parent) + name)
        draft.notes.append(f"{name} includes {includes[0]}, so that its upgrades are judged.")
    asked = read_pins(theirs).requirements if theirs else []
    own = pins.own_requirement()
    if own is None:
        draft.notes.append(
            f"Say in {name} where boostdrift comes from: its installer left no note."
        )
    draft.create(name, pins.pins_text(own, includes, asked))
