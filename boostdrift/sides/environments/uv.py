"""Running uv, and turning its failures into one line."""

import os
import re
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from packaging.version import Version

from boostdrift.support.errors import UserError
from boostdrift.support.masking import mask_sources

# These describe the caller's own environment or indexes, which each call states for itself.
NOT_INHERITED = (
    "VIRTUAL_ENV", "CONDA_PREFIX", "UV_PYTHON", "UV_SYSTEM_PYTHON", "UV_LOCKED", "UV_FROZEN",
    "UV_PROJECT", "UV_WORKING_DIR", "UV_COMPILE_BYTECODE", "UV_REQUIRE_HASHES", "UV_INDEX",
    "UV_DEFAULT_INDEX", "UV_INDEX_URL", "UV_EXTRA_INDEX_URL", "UV_VENV_SEED",
)  # fmt: skip
LONGEST_REASON = 400
BEST_OF_ALL = "--index-strategy=unsafe-best-match"
REFUSED = re.compile(r"\b(401 Unauthorized|403 Forbidden)")


class UvError(UserError):
    pass


def uv(
    *arguments: str | Path,
    folder: Path,
    variables: Mapping[str, str] | None = None,
    report: bool = False,
) -> str:
    """Returns uv's output or, with `report`, its account of what it did."""
    from uv import find_uv_bin

    inherited = {name: value for name, value in os.environ.items() if name not in NOT_INHERITED}
    finished = subprocess.run(
        [find_uv_bin(), "--color=never", "--no-progress", *arguments],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        cwd=folder,
        env=inherited | {"UV_NO_WRAP": "1", **(variables or {})},
        check=False,
    )
    if finished.returncode:
        text = re.sub(r"[│├╰─▶×]", "", finished.stderr)  # noqa: RUF001
        text = re.sub(r"(?m)^(warning:|Using |Resolved |\s*(Download|Build|Updat)ing ).*", "", text)
        if BEST_OF_ALL in arguments and "No solution" in text:
            # While it searches all indexes, uv passes in silence over one that refuses the login.
            try:
                uv(*(x for x in arguments if x != BEST_OF_ALL), folder=folder, variables=variables)
            except UvError as error:
                text = str(error) if REFUSED.search(str(error)) else text
        raise UvError(" ".join(mask_sources(text).split()).removeprefix("error: "))
    return finished.stderr if report else finished.stdout


@contextmanager
def private_folder() -> Iterator[Path]:
    """A folder outside the cache for uv's input files, which may hold passwords."""
    with TemporaryDirectory(prefix="boostdrift-") as name:
        # With settings of its own, uv does not look for those of a project further up.
        Path(name, "pyproject.toml").write_text("[tool.uv]\n", encoding="utf-8")
        yield Path(name).resolve()


class IndexUnavailable(UserError):
    """The package index could not be asked, which says nothing about any release."""


def explain(error: UvError, subject: str, python: str) -> UserError:
    """`subject` names the pins or the file that uv was asked to resolve or install."""
    message = str(error)
    reason = re.sub(r"^.*?(?=Because)| hint:.*", "", message).strip()[:LONGEST_REASON]
    if refused := REFUSED.search(message):
        line = f"the package index refused the login ({refused[1]}) for {subject}. Check its "
        return IndexUnavailable(line + "user name and password or token.")
    if needs := re.findall(r"(\S+==\S+)?\S* (?:depends on|requires) Python ?>=(\d+\.\d+)", reason):
        pin, version = max(needs, key=lambda need: Version(need[1]))
        line = f"{pin or subject} needs Python {version} or later, not {python}. "
        line += f"Add --python {version}."
    elif absent := re.search(r"there is no version of (\S+)|(\S+) was not found in", reason):
        line = f"{absent[1] or absent[2]} is not on the package index. Check the name and version"
        line += "." if (absent[1] or absent[2]) in subject else f" in {subject}."
    elif unbuilt := re.search(r"(\S+) has no (?:usable )?wheels", reason):
        pin = unbuilt[1] if unbuilt[1] in subject else f"{unbuilt[1]}, needed for {subject},"
        line = f"{pin} has no wheel for Python {python} here. Choose another with --python."
    elif "No solution" in message:
        line = f"{subject} cannot be installed together. Change one of the pins. ({reason})"
    elif re.search("Failed to fetch|error sending request", message):
        line = f"cannot fetch {subject}. Check that the package index can be reached. ({reason})"
        return IndexUnavailable(line)
    else:
        line = f"cannot install {subject} for Python {python}. ({reason})"
    return UserError(mask_sources(line))
