"""Changes in a pull request that neither side's fits would feel, and that must not pass unseen."""

import filecmp
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from boostdrift.comparison.sides import Side
from boostdrift.pipeline.own_code import own_code
from boostdrift.running.libraries import is_custom, library_name
from boostdrift.settings.pins import is_fixed
from boostdrift.support import layout
from boostdrift.support.errors import UserError

PIN_FILES = (
    "*requirements*.txt", "*requirements*.in", "*constraints*.txt", "requirements/*.txt",
    "pyproject.toml", "setup.py", "setup.cfg", "Pipfile", "uv.lock", "poetry.lock", "pdm.lock",
    "environment.y*ml",
)  # fmt: skip
FINDS_ITS_FILES = re.compile("__file__|resources|pkgutil")


def refuse_unknown_start(old: Side, new: Side, names: Iterable[str], remedy: str) -> None:
    """Both sides of a range resolve to its newest release, which would pass for no change."""
    names = [name for name in names if not is_fixed(old.resolution.wish.asked(name))]
    for package, version in old.resolution.installed.items():
        if library_name(package) in names and new.resolution.installed.get(package) == version:
            raise UserError(
                f"the old side does not say which release of {package} it uses, so both sides "
                f"would get {version}. {remedy}"
            )


def refuse_bumps_elsewhere(old: Side, new: Side, folders: list[Path]) -> None:
    """`folders` leads from the project up to the top of its repository."""
    before, after = old.resolution.installed, new.resolution.installed
    unmoved = [name for name in sorted(new.resolution.wish.libraries) if name in after]
    unmoved = [name for name in unmoved if before.get(name) == after[name]]
    files = {x for folder in folders for pattern in PIN_FILES for x in folder.glob(pattern)}
    for file in sorted(files - {layout.REQUIREMENTS}):
        texts = [_text(side.project.root / file) for side in (old, new)]
        for name in unmoved if texts[0] != texts[1] else ():
            was, now = (_versions(text, name) for text in texts)
            agrees = after[name] in now and is_fixed(new.resolution.wish.asked(name))
            if was - now and now - was and not agrees:
                first, second = (f"{name}=={min(x)}" for x in (was - now, now - was))
                raise UserError(
                    f"{file.as_posix()} moves {first} to {second}, but only requirements.txt is "
                    f"judged. Pin it there too, or run: boostdrift try {second} --from {first}"
                )


def files_read_from_the_workspace(old: Side, new: Side) -> Iterator[str]:
    """Changed files that a team's estimator names, and so may open in the workspace."""
    cases = list(filter(is_custom, new.project.checked_cases.values()))
    code = own_code(cases, new.project.root)
    modules = [text.decode(errors="replace") for name, text in code.items() if name.endswith(".py")]
    mentions = "".join([*modules, *(repr(case.params) for case in cases)])
    names = set(re.findall(r"(?<=[\"'/])[^\"'/\n]+(?=[\"'])", mentions))
    for before in sorted(old.project.root.rglob("*") if names else ()):
        if before.name not in names or not before.is_file():
            continue
        file = before.relative_to(old.project.root)
        # A package's file travels with it, unless it is opened by its path from the project.
        travels = file.as_posix().removeprefix("src/") in code and (
            file.suffix == ".py" or (FINDS_ITS_FILES.search(mentions) and str(file) not in mentions)
        )
        if not travels and not (file.is_file() and filecmp.cmp(file, before, shallow=False)):
            yield file.as_posix()


def _text(path: Path) -> str:
    return path.read_text("utf-8", "replace") if path.is_file() else ""


def _versions(text: str, package: str) -> set[str]:
    """As in name==1.2, name = "1.2" and a lock's name-1.2-py3-none-any.whl."""
    name = package.replace("-", "[-_]")
    pin = rf"(?i)(?<![\w-]){name}(?:\[[\w, -]*\])?[-=\"' ]+(\d+(?:\.\d+)+)"
    return set(re.findall(pin, text))
