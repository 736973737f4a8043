"""The variables and arguments that put a command in one side's copy and environment."""

import os
import re
import shutil
import sysconfig
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from boostdrift.commands.process.launchers import user_environments
from boostdrift.support.git import REPOSITORY_VARIABLES

NOT_INHERITED = (
    *REPOSITORY_VARIABLES, "PYTHONHOME", "PYTHONDONTWRITEBYTECODE", "CONDA_PREFIX",
    "CONDA_DEFAULT_ENV", "PIPENV_ACTIVE", "PIPENV_IGNORE_VIRTUALENVS", "PDM_IGNORE_ACTIVE_VENV",
    "UV_ISOLATED", "UV_MANAGED_PYTHON", "MAKEFLAGS", "MFLAGS", "MAKELEVEL", "OLDPWD",
)  # fmt: skip
FIXED = {
    "PYTHONHASHSEED": "0",
    "MPLBACKEND": "Agg",
    # Both sides run at once, and threads that spin while they wait would starve the other side.
    "OMP_WAIT_POLICY": "PASSIVE",
    "KMP_BLOCKTIME": "0",
    "UV_NO_SYNC": "1",
    "PIXI_FROZEN": "true",
    "PIXI_NO_INSTALL": "true",
    "PIP_DRY_RUN": "1",
    "PIPENV_VERBOSITY": "-1",
    "PDM_IGNORE_SAVED_PYTHON": "1",
    "PDM_CHECK_UPDATE": "false",
    "DVC_NO_ANALYTICS": "1",
}
START, END = r"(?<![\w./~}-])", r"(?![\w.-])"
ANY_PYTHON = r"(?:[/~$]|\.\./)[\w.@+/~${}-]*/python(?:3(?:\.\d+)?)?(?![\w./-])"


@dataclass(frozen=True)
class Activation:
    # The top of the copy, as the command sees it.
    top: Path
    project: str
    checkout: Path
    python: Path
    site: Path | None
    # Holds the launchers and the Jupyter kernel of this run.
    private: Path

    @property
    def launchers(self) -> Path:
        return self.private / "bin"

    @property
    def startup(self) -> Path:
        return self.private / "startup"

    @property
    def programs(self) -> list[Path]:
        return [*([self.site / "bin"] if self.site else []), self.python.parent]

    @property
    def search_path(self) -> str:
        """The user's own tools come after the side's, and ours, such as DVC, come last."""
        inherited = os.environ.get("PATH", os.defpath).split(os.pathsep)
        folders = [*map(str, self.programs), *map(self._in_copy, inherited), *inherited]
        return os.pathsep.join(dict.fromkeys([*folders, sysconfig.get_path("scripts")]))

    def arguments(self, command: str | Sequence[str]) -> list[str]:
        if not isinstance(command, str):
            return [self._with_side_python(argument) for argument in command]
        # Bash knows `source`, which a plain sh does not.
        return [shutil.which("bash") or "/bin/sh", "-c", self._with_side_python(command)]

    def variables(self, path: Sequence[Path]) -> dict[str, str]:
        variables = {}
        for name, value in os.environ.items():
            if name not in NOT_INHERITED:
                is_python = re.fullmatch(ANY_PYTHON, value)
                variables[name] = str(self.python) if is_python else self._in_copy(value)
        inherited = variables.get("PYTHONPATH", "").split(os.pathsep)
        # Packages of another environment would hide the side's.
        own = [entry for entry in inherited if entry and Path(entry).name != "site-packages"]
        sites = [str(self.site)] if self.site else []
        imports = [*map(str, path), str(self.startup), *own, *sites]
        kernels = filter(None, [str(self.private), variables.get("JUPYTER_PATH")])
        environment = str(self.python.parent.parent)
        of_side = {
            "PATH": f"{self.launchers}{os.pathsep}{self.search_path}",
            "PYTHONPATH": os.pathsep.join(dict.fromkeys(imports)),
            "PWD": str(self.top / self.project),
            "BOOSTDRIFT_SIDE": f"{self.python}\n{environment}\n{self.top}",
            "VIRTUAL_ENV": environment,
            "UV_PROJECT_ENVIRONMENT": environment,
            "UV_PYTHON": str(self.python),
            "PDM_PYTHON": str(self.python),
            "JUPYTER_PATH": os.pathsep.join(kernels),
            "DVC_SITE_CACHE_DIR": str(self.private / "dvc"),
        }
        return variables | FIXED | of_side

    def _with_side_python(self, text: str) -> str:
        environments = user_environments(self.checkout, self.project)
        if known := [re.escape(f"{folder}/bin/") for folder in environments]:
            # The bare name is found on PATH, where the side's programs come first.
            text = re.sub(rf"{START}(?:{'|'.join(known)})(?=\w)", "", text)
        return self._in_copy(re.sub(START + ANY_PYTHON, "python", text))

    def _in_copy(self, text: str) -> str:
        """Only without namespaces does the copy lie at another path than the checkout."""
        return re.sub(START + re.escape(str(self.checkout)) + END, lambda _: str(self.top), text)
