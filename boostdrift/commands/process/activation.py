"""The variables and arguments that put a command in one side's copy and environment."""

import os
import re
import shlex
import shutil
import sysconfig
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from boostdrift.commands.process.launchers import user_environments
from boostdrift.support.files import cache_folder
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
            return [self._redirected(argument) for argument in command]
        # Bash knows `source`, which a plain sh does not.
        return [shutil.which("bash") or "/bin/sh", "-c", self._redirected(command, _for_shell)]

    def variables(self, path: Sequence[Path], given: dict[str, str], temp: Path) -> dict[str, str]:
        inherited = {k: v for k, v in os.environ.items() if k not in NOT_INHERITED}
        variables = {
            name: str(self.python) if re.fullmatch(ANY_PYTHON, value) else self._in_copy(value)
            for name, value in (inherited | FIXED | given).items()
        }
        imports = variables.get("PYTHONPATH", "").split(os.pathsep)
        # Packages of another environment would hide the side's.
        imports = [x for x in imports if x and Path(x).name != "site-packages"]
        imports = [
            *map(str, path),
            str(self.startup),
            *imports,
            *([str(self.site)] if self.site else []),
        ]
        kernels = filter(None, [str(self.private), variables.get("JUPYTER_PATH")])
        environment = str(self.python.parent.parent)
        return variables | {
            "PATH": f"{self.launchers}{os.pathsep}{self.search_path}",
            "PYTHONPATH": os.pathsep.join(dict.fromkeys(imports)),
            "PWD": str(self.top / self.project),
            "TMPDIR": str(temp),
            "BOOSTDRIFT_SIDE": f"{self.python}\n{environment}\n{self.top}",
            "VIRTUAL_ENV": environment,
            "UV_PROJECT_ENVIRONMENT": environment,
            "UV_PYTHON": str(self.python),
            "PDM_PYTHON": str(self.python),
            "JUPYTER_PATH": os.pathsep.join(kernels),
            "DVC_SITE_CACHE_DIR": str(self.private / "dvc"),
        }

    def _redirected(self, text: str, fit: Callable[[str, str], str] = lambda _, new: new) -> str:
        """`fit` is given the text before a path, and the path that replaces it."""
        known = [re.escape(f"{x}/bin/") for x in user_environments(self.checkout, self.project)]
        if known:
            # The bare name is found on PATH, where the side's programs come first.
            text = re.sub(rf"{START}(?:{'|'.join(known)})(?=\w)", "", text)
        text = re.sub(START + ANY_PYTHON, "python", text)
        return self._in_copy(text, fit)

    def _in_copy(self, text: str, fit: Callable[[str, str], str] = lambda _, new: new) -> str:
        def replace(match: re.Match[str]) -> str:
            if text.startswith(self._ours, match.start()):
                return match[0]
            return fit(text[: match.start()], str(self.top))

        return self._mention.sub(replace, text)

    @cached_property
    def _mention(self) -> re.Pattern[str]:
        names = {str(self.checkout), str(self.checkout.resolve())}
        # A shell that came here through a link knows the checkout by another name.
        here = Path(os.environ.get("PWD", "/"))
        names |= {str(x) for x in (here, *here.parents) if x.resolve() == self.checkout.resolve()}
        return re.compile(rf"{START}(?:{'|'.join(map(re.escape, names))}){END}")

    @cached_property
    def _ours(self) -> tuple[str, ...]:
        """The cache, and with it the copy, may lie inside the checkout."""
        return str(cache_folder("scratch").parent), str(self.top)


def _for_shell(before: str, path: str) -> str:
    try:
        shlex.split(before)
    except ValueError:  # A quotation is open already.
        return path
    return shlex.quote(path)
