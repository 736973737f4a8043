"""The Git repository around a new project, and the settings of Git and DVC in it."""

import re
from pathlib import Path

from boostdrift.cli.starter.draft import Draft
from boostdrift.study.pipeline.stages import Output
from boostdrift.support import layout
from boostdrift.support.errors import UserError
from boostdrift.support.git import GitRefusal, ask_git, git

DVC_CONFIG = "[core]\n    analytics = false\n    check_update = false\n"


def enclosing(root: Path) -> Path | None:
    """The top of the Git repository that would track the folder, if there is one."""
    nearest = next(path for path in (root, *root.parents) if path.is_dir())
    found = ask_git("-C", nearest, "rev-parse", "--show-toplevel")
    if found is None:
        return None
    top = Path(found).resolve()
    ignored = top != root and ask_git("-C", top, "check-ignore", root / "dvc.yaml")
    return None if ignored else top


def write(draft: Draft, top: Path | None, summary: str) -> None:
    """Writes the draft, makes its folder a Git repository unless it is in one, and says so."""
    written = draft.write()
    try:
        if top is None:
            git("-C", draft.root, "init", "--quiet")
    except GitRefusal as refusal:
        raise UserError(f"the project is written, but {refusal}") from None
    print(summary, f"Wrote {', '.join(written)}.", *draft.notes, sep="\n")


def add_settings(draft: Draft, outputs: list[Output], data_file: str | None) -> None:
    # These are all that `dvc init` keeps, at the top of a repository or below it.
    draft.offer(".dvc/config", DVC_CONFIG)
    draft.add_lines(".dvc/.gitignore", ["/config.local", "/tmp", "/cache"])
    draft.add_lines(".dvcignore", ["__pycache__"])

    made = [output.top for output in outputs if output.cached]
    made += [layout.timings("").parent.name, layout.TUNED.name, "dvc_plots"]
    made.append(layout.PAGE.as_posix())
    # A folder that is here already is the user's; DVC ignores its own outputs in it one by one.
    new = [name for name in dict.fromkeys(made) if not (draft.root / name).exists()]
    ignored = [f"/{name}" for name in new if Path(name).parent.as_posix() not in new]
    draft.add_lines(".gitignore", ["/.venv/", "__pycache__/", *ignored])

    # DVC compares bytes, so Git must not change line ends on the way to another machine.
    in_git = [f"/{x.top}" if "." in x.top else f"/{x.top}/**" for x in outputs if not x.cached]
    attributes = [f"{name} text eol=lf" for name in ("/dvc.lock", *in_git)]
    attributes.append("/data/** -text")
    if data_file and not data_file.startswith(("data/", "../")):
        attributes.append("/" + re.sub(r"[^\w./-]+", "*", data_file) + " -text")
    draft.add_lines(".gitattributes", attributes)
