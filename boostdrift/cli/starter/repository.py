"""Git, DVC and GitHub settings."""

import re
from pathlib import Path

from boostdrift.cli.starter.draft import Draft
from boostdrift.cli.starter.pipeline import dumps, round_trip
from boostdrift.pipeline.stages import Output
from boostdrift.support import layout
from boostdrift.support.errors import UserError
from boostdrift.support.files import shipped
from boostdrift.support.git import GitRefusal, ask_git, git

DVC_CONFIG = "[core]\n    analytics = false\n    check_update = false\n"
WORKFLOW = "workflows/upgrade-check.yml"


def enclosing(root: Path) -> Path | None:
    """The top of the Git repository that would track the folder, if there is one."""
    nearest = next(path for path in (root, *root.parents) if path.is_dir())
    found = ask_git("-C", nearest, "rev-parse", "--show-toplevel")
    if found is None:
        return None
    top = Path(found).resolve()
    ignored = top != root and ask_git("-C", top, "check-ignore", root / "dvc.yaml")
    return None if ignored else top


def create(root: Path) -> None:
    try:
        git("-C", root, "init", "--quiet")
    except GitRefusal as refusal:
        raise UserError(f"the project is written, but {refusal}") from None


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
    if data_file and not data_file.startswith("data/"):
        attributes.append("/" + re.sub(r"[^\w./-]+", "*", data_file) + " -text")
    draft.add_lines(".gitattributes", attributes)


def add_workflow(draft: Draft, top: Path) -> None:
    """GitHub reads these at the top of the repository alone."""
    names = {name: name for name in (WORKFLOW, "dependabot.yml")}
    texts = {name: (shipped(".github") / name).read_text(encoding="utf-8") for name in names}
    if draft.root != top:
        folder = draft.root.relative_to(top).as_posix()
        slug = re.sub(r"[^\w-]+", "-", folder)
        names[WORKFLOW] = WORKFLOW.replace(".yml", f"-{slug}.yml")
        texts[WORKFLOW] = _workflow_in(folder, slug, texts[WORKFLOW])
        texts["dependabot.yml"] = _dependabot_in(folder, texts["dependabot.yml"])
    for name, text in texts.items():
        path = top / ".github" / names[name]
        if path.with_suffix(".yaml").exists() or not draft.offer(path, text):
            draft.notes.append(f"Left your own {path.stem} settings in {path.parent} as they are.")


def _workflow_in(folder: str, slug: str, text: str) -> str:
    workflow = round_trip().load(text)
    workflow["name"] += f" ({folder})"
    workflow["concurrency"]["group"] += f"-{slug}"
    for job in workflow["jobs"].values():
        uses = [step.get("uses", "").split("@")[0] for step in job["steps"]]
        if "actions/checkout" in uses:
            job.insert(1, "defaults", {"run": {"working-directory": folder}})
        for step, action in zip(job["steps"], uses, strict=True):
            if action == "actions/upload-artifact":
                path = step["with"]["path"]
                lines = path.splitlines(keepends=True)
                step["with"]["path"] = type(path)("".join(f"{folder}/{line}" for line in lines))
    return dumps(workflow)


def _dependabot_in(folder: str, text: str) -> str:
    settings = round_trip().load(text)
    for update in settings["updates"]:
        if update["package-ecosystem"] == "pip":
            update["directory"] = f"/{folder}"
    return dumps(settings)
