"""The project's own modules that its `module:name` models import, directly or not."""

import ast
from collections.abc import Iterable, Iterator
from pathlib import Path

from boostdrift.running.code import Code, source_files
from boostdrift.settings.cases import Recipe
from boostdrift.support import layout
from boostdrift.support.files import PACKAGE


def own_code(recipes: Iterable[Recipe], root: Path) -> Code:
    return {name: path.read_bytes() for name, path in own_files(recipes, root).items()}


def own_files(recipes: Iterable[Recipe], root: Path) -> dict[str, Path]:
    found: dict[str, Path] = {}
    waiting, seen = [x.model.split(":")[0] for x in recipes if ":" in x.model], {PACKAGE.name}
    while waiting:
        top = waiting.pop().split(".")[0]
        if top not in seen:
            seen.add(top)
            files = _module_files(root / "src", top) | _module_files(root, top)
            found |= files
            waiting += [
                x for path in files.values() if path.suffix == ".py" for x in _imports(path)
            ]
    return found


def _module_files(base: Path, name: str) -> dict[str, Path]:
    """A package comes with its other files, unless the pipeline writes into its folder."""
    is_package = (base / name / "__init__.py").exists() and name not in layout.SHARED_FOLDERS
    inside = (base / name).rglob("*" if is_package else "*.py")
    return source_files([base / f"{name}.py", *inside], base)


def _imports(path: Path) -> Iterator[str]:
    try:
        tree = ast.parse(path.read_bytes())
    except SyntaxError:
        return  # The worker reports it when it imports the module.
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module
