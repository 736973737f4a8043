"""Whether a project needs its own package installed, where its lock does not say."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from boostdrift.sides.environments.documents import read_text, read_toml
from boostdrift.sides.environments.local_files import is_generated

# In a notebook, each line of code starts with a quotation mark.
IMPORT = re.compile(r"""(?:^|["'])\s*(?:from|import)\s+(\w+)""", re.MULTILINE)


def is_package(folder: Path) -> bool:
    """A setup.py can be any script, and one that builds no package must not be run."""
    document = read_toml(folder / "pyproject.toml")
    tools = document.get("tool", {})
    said = tools.get("uv", {}).get("package"), tools.get("poetry", {}).get("package-mode")
    if False in said:
        return False
    if "project" in document or "build-system" in document:
        return True
    return bool(re.search(r"\b(setuptools|distutils)\b", read_text(folder / "setup.py")))


def must_be_installed(folder: Path) -> bool:
    """Whether some code imports the project's modules from where Python would not find them.

    A script finds the modules beside it, so a project of such scripts is spared the build.
    """
    if read_toml(folder / "pyproject.toml").get("project", {}).get("scripts"):
        return True
    files = list(_code(folder))
    # The folder that holds each top-level module or package.
    homes: dict[str, Path] = {}
    for file in files:
        for root in (folder, folder / "src"):
            if file.is_relative_to(root) and file.suffix == ".py":
                homes[file.relative_to(root).parts[0].removesuffix(".py")] = root
    for file in files:
        text = read_text(file)
        for name in homes.keys() & IMPORT.findall(text):
            # A package's own modules find it wherever they are imported from.
            is_mere_module = file.is_relative_to(homes[name] / name) and "__main__" not in text
            if homes[name] != file.parent and not is_mere_module:
                return True
    return False


def _code(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        # A command that trains does not run the tests, which import the package from anywhere.
        folders[:] = [
            name
            for name in folders
            if name not in ("test", "tests") and not is_generated(Path(parent, name), folder)
        ]
        for name in names:
            is_script = "." not in name and Path(parent).name in ("bin", "scripts")
            if is_script or name.endswith((".py", ".ipynb")):
                yield Path(parent, name)
