"""The workflow that checks each pull request, and the Dependabot settings that open them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from packaging.specifiers import SpecifierSet

from boostdrift.cli.starter import storage
from boostdrift.cli.starter.draft import Draft
from boostdrift.cli.starter.origin import OWN, own_requirement
from boostdrift.cli.starter.templating import render
from boostdrift.sides.environments.finding import label
from boostdrift.sides.environments.names import NUMERIC
from boostdrift.sides.environments.pythons import running_python
from boostdrift.support.errors import UserError

# Dependabot's name for each kind of lock that it can update.
ECOSYSTEMS = {
    "uv.lock": "uv",
    "environment.yml": "conda",
    "environment.yaml": "conda",
    **dict.fromkeys(("poetry.lock", "Pipfile.lock", "Pipfile"), "pip"),
    **dict.fromkeys(("requirements.txt", "pyproject.toml"), "pip"),
}
# Environments are left out. They are large, and uv rebuilds them in seconds.
CACHED = ("uv", "boostdrift-cache/fits", "boostdrift-cache/resolutions")
UNKNOWN_ORIGIN = "boostdrift @ git+URL@COMMIT"


@dataclass(frozen=True)
class Setup:
    """How a project gets its packages."""

    lock: Path | None
    python: str
    # The shell lines that install a pipeline. A project without one has no metrics to refresh.
    install: Sequence[str] = ()
    lock_is_ours: bool = False


def add_check(draft: Draft, top: Path, setup: Setup) -> None:
    """GitHub reads these files at the top of the repository alone."""
    folder = label(draft.root, top)
    if "${{" in folder or not folder.isprintable():
        raise UserError(f"a GitHub workflow cannot name the folder {folder!r}. Choose another.")
    name = f"workflows/{_slug(folder)}.yml"
    texts = {
        name: workflow_text(top, folder, setup, _source(draft, top)),
        "dependabot.yml": dependabot_text(top, setup),
    }
    for name, text in texts.items():
        path = top / ".github" / name
        if path.with_suffix(".yaml").exists() or not draft.offer(path, text):
            draft.notes.append(f"Left your own {path.stem} settings in {path.parent} as they are.")
    if (dvc := _dvc(top, folder, setup)) and dvc.schemes:
        login = f"the secrets {', '.join(dvc.secrets)}" if dvc.secrets else "any login in that step"
        draft.notes.append(
            f"The workflow fetches both sides' data with DVC. It needs {login}, stored for both "
            "Actions and Dependabot."
        )
    if setup.lock and not ECOSYSTEMS.get(setup.lock.name):
        draft.notes.append(
            f"Dependabot cannot update {setup.lock.name}, so move its pins yourself."
        )


def workflow_text(top: Path, folder: str, setup: Setup, source: str) -> str:
    python = setup.python if can_run_on(setup.python) else running_python().version
    return render(
        "upgrade-check.yml",
        name="Upgrade check" + ("" if folder == "." else f" ({folder})"),
        slug=_slug(folder),
        folder=folder,
        has_submodules=(top / ".gitmodules").exists(),
        python=minor_version(python),
        cached=CACHED,
        boostdrift=source,
        install=setup.install,
        uses_lfs=storage.uses_lfs(top),
        dvc=_dvc(top, folder, setup),
    )


def dependabot_text(top: Path, setup: Setup) -> str:
    folder = label(setup.lock.parent, top) if setup.lock else "."
    return render(
        "dependabot.yml",
        ecosystem=setup.lock and ECOSYSTEMS.get(setup.lock.name),
        directory="/" if folder == "." else f"/{folder}",
        # The list also limits security updates, so a team's own packages must all stay on it.
        every_package=not setup.lock_is_ours,
        libraries=sorted([*NUMERIC, "optuna"]),
    )


def _dvc(top: Path, folder: str, setup: Setup) -> storage.Dvc | None:
    """A team's command may call DVC, but a pipeline of ours needs it only to fetch data."""
    dvc = storage.find_dvc(top / folder, top)
    return dvc if dvc and (dvc.schemes or not setup.install) else None


def can_run_on(python: str) -> bool:
    return python in SpecifierSet(metadata.metadata(OWN)["Requires-Python"])


def minor_version(python: str) -> str:
    return ".".join(python.split(".")[:2])


def _slug(folder: str) -> str:
    return "upgrade-check" + ("" if folder == "." else "-" + re.sub(r"[^\w-]+", "-", folder))


def _source(draft: Draft, top: Path) -> str:
    """The requirement by which the workflow installs boostdrift."""
    source = re.sub("^-e ", f"{OWN} @ ", own_requirement() or UNKNOWN_ORIGIN)
    source = source.replace(f"@ {top.as_uri()}/", "@ file://${{ github.workspace }}/")
    # A runner has no SSH key, and none of this machine's files or servers.
    is_out_of_reach = re.search(r"file://(?!\$)|ssh://|://(localhost|127\.[\d.]+)[:/]", source)
    if source == UNKNOWN_ORIGIN or is_out_of_reach:
        draft.notes.append(
            f"GitHub cannot install boostdrift from `{source}`. Wherever the new files name that "
            "place, put an HTTPS URL, as in: boostdrift @ git+https://HOST/boostdrift@COMMIT"
        )
    return source
