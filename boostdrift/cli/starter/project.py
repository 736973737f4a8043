"""Writing a pipeline, after checking that all of it can be written."""

import os
import re
import shlex
from pathlib import Path
from typing import Any

from boostdrift.cli.starter import github, pins, pipeline, repository
from boostdrift.cli.starter.draft import Draft
from boostdrift.cli.starter.options import option_for
from boostdrift.cli.starter.templating import render
from boostdrift.sides.environments.finding import label
from boostdrift.study.pipeline.stages import outputs_of
from boostdrift.support.errors import UserError
from boostdrift.support.files import file_digest, require_file, shipped

LARGE_FOR_GIT = 50_000_000
# DVC takes ${...} in a path for a variable, and a backslash for a separator.
UNSAFE_FOR_DVC = re.compile(r"\$(?=\{)|[\\\x00-\x1f\ud800-\udfff]")


def start_project(folder: Path, data: Path | None, options: dict[str, Any]) -> None:
    if data is None and options:
        raise UserError(f"{option_for(next(iter(options)))} needs --data FILE.")
    if data is not None and "target" not in options:
        raise UserError("--data needs --target COLUMN, the column to predict.")
    root = folder.resolve()
    top = repository.enclosing(root)
    draft = Draft(root)
    draft.require_free("dvc.yaml")
    if data is None:
        draft.create("params.yaml", shipped("params.yaml").read_text(encoding="utf-8"))
        file, stages = None, pipeline.study_stages()
        summary = "The reference study, on California Housing and synthetic tables."
    else:
        draft.require_free("params.yaml")
        file = _place_data(draft, data, top or root)
        summary, stages = _add_table(draft, data, file, options)
    draft.create("dvc.yaml", stages)
    outputs = outputs_of(stages)
    for path in ("dvc.lock", *(path for output in outputs for path in output.paths)):
        draft.require_free(path, "`dvc repro` would replace it")
    setup = pins.add_pins(draft, top or root)
    repository.add_settings(draft, outputs, file)
    github.add_check(draft, top or root, setup)
    steps = _add_makefile(draft, setup)

    repository.write(draft, top, summary)
    print(f"Next: cd {shlex.quote(str(folder))} && {steps} && dvc metrics show")


def _add_makefile(draft: Draft, setup: github.Setup) -> str:
    """Returns the commands that run the pipeline."""
    # A new environment has pip alone.
    install = [line.replace("uv pip install", "pip install --quiet") for line in setup.install]
    if any(re.search(r"\buvx? ", line) for line in install):
        install.insert(0, "pip install --quiet uv")
    lock = label(setup.lock, draft.root) if setup.lock and not setup.lock_is_ours else ""
    text = render(
        "Makefile",
        python=github.minor_version(setup.python),
        lock=lock and " " + re.sub(r"[^\w./-]", "?", lock),
        install=[line.replace("$", "$$") for line in install],
    )
    is_taken = any((draft.root / name).exists() for name in ("makefile", "GNUmakefile"))
    if not is_taken and draft.offer("Makefile", text):
        return "make && source .venv/bin/activate"
    draft.notes.append("Left your own Makefile as it is, so install the pins yourself.")
    return "dvc repro"


def _add_table(draft: Draft, data: Path, file: str, options: dict[str, Any]) -> tuple[str, str]:
    """Returns a description of the table, and the text of dvc.yaml."""
    from boostdrift.cli.starter import params, survey

    found = survey.survey(data, options)
    draft.create("params.yaml", params.params_text(found, file))
    return survey.describe(found), pipeline.table_stages(params.is_large(found))


def _place_data(draft: Draft, data: Path, top: Path) -> str:
    """The path from the project by which DVC will track the file."""
    require_file(data, data)
    source = data.parent.resolve() / data.name
    # A copy of a table that the repository keeps would go stale when the team updates the table.
    inside = source.is_relative_to(top)
    file = label(source, draft.root) if inside else f"data/{data.name}"
    if UNSAFE_FOR_DVC.search(file):
        file = f"data/{UNSAFE_FOR_DVC.sub('_', data.name)}"
    copy = Path(os.path.normpath(draft.root / file))
    if not (copy.is_file() and (copy == source or file_digest(copy) == file_digest(source))):
        draft.create(file, source)
    if source.stat().st_size > LARGE_FOR_GIT:
        draft.notes.append(f"The table is large for Git. Consider: dvc add {shlex.quote(file)}")
    return file
