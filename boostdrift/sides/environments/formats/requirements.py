"""requirements.txt, as pip reads it."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from boostdrift.sides.environments.indexes import Indexes, located, unless_pypi
from boostdrift.sides.environments.local_files import local_path
from boostdrift.sides.environments.pins import Declared, Folder
from boostdrift.sides.environments.pythons import Python
from boostdrift.sides.environments.uv import private_folder
from boostdrift.support.errors import UserError
from boostdrift.support.masking import mask_sources

FROM_CONDA = re.compile(r"conda create|@EXPLICIT|file://\S*/(croot|conda-bld|feedstock_root)/")


def read(file: Path, python: Python, lines: list[str] | None = None) -> Declared:
    """`lines` stand in for the file's text, where that holds them among other things."""
    declared = Declared(indexes=Indexes(best_of_all=True))
    for line, path, is_constraint in _lines(file, declared.files, (), False, lines):
        if hasattr(line, "options"):
            declared.indexes = _with_options(declared.indexes, line.options, path.parent)
        elif not python.meets(line.marker):
            continue
        elif is_constraint and line.req:
            declared.constraints.append(line.req)
        else:
            extras = {*line.extras, *(line.req.extras if line.req else ())}
            if place := (line.req and line.req.url) or (line.link and line.link.url):
                # pip reads a relative path from where it runs, which is beside the first file.
                add_place(declared, line.name or "", expanded(place), extras, file.parent)
            else:
                declared.requirements.append(line.req)
        if getattr(line, "hash_options", None) and line.name and python.meets(line.marker):
            declared.hashes[canonicalize_name(line.name)] = tuple(sorted(line.hash_options))
    return declared


def add_place(declared: Declared, name: str, place: str, extras: set[str], folder: Path) -> None:
    """Adds a requirement that names a URL, a file or a folder."""
    path = None if place.startswith("git+") else local_path(place.partition("#")[0], folder)
    if path and path.is_dir():
        declared.folders.append(Folder(path, frozenset(extras)))
    elif path and not path.exists():
        raise UserError(f"{name or 'a package'} is pinned to {place}, which does not exist here.")
    elif name:
        declared.requirements.append(Requirement(f"{name} @ {path.as_uri() if path else place}"))
        declared.requirements[-1].extras = extras
    else:
        declared.unnamed.append(path.as_uri() if path else place)


def expanded(text: str) -> str:
    """pip fills in ${NAME} from the environment, which is how a token stays out of the file."""
    return re.sub(r"\$\{(\w+)\}", lambda found: os.environ.get(found[1]) or found[0], text)


def _lines(
    file: Path,
    seen: list[Path],
    above: tuple[Path, ...],
    is_constraint: bool,
    given: list[str] | None = None,
) -> Iterator[tuple[Any, Path, bool]]:
    if file.resolve() in above:
        raise UserError(f"{file.name} includes itself.")
    if not file.is_file():
        raise UserError(
            f"{above[-1].name} includes {mask_sources(file.name)}, which is not a file here."
        )
    seen.append(file)
    parsed = _parse(file, given)
    for line in (*parsed.comments, *parsed.invalid_lines, *parsed.requirements):
        if FROM_CONDA.search(line.line):
            raise UserError(
                f"{file.name} lists a Conda environment ({mask_sources(line.line)[:80]!r}), which "
                "pip cannot install. In its place, commit: conda env export > environment.yml"
            )
    for line in parsed.invalid_lines:
        raise UserError(
            f"{file.name}: cannot read line {line.line_number}, {mask_sources(line.line)!r}."
        )
    for line in sorted([*parsed.options, *parsed.requirements], key=lambda x: x.line_number):
        yield line, file, is_constraint
        for option in ("requirements", "constraints"):
            for name in getattr(line, "options", {}).get(option, ()):
                # Conda's users long had to write `-r file:requirements.txt`.
                place = expanded(name).removeprefix("file:")
                included = Path(os.path.normpath(file.parent / place))
                only_limits = is_constraint or option == "constraints"
                yield from _lines(included, seen, (*above, file.resolve()), only_limits)


def _parse(file: Path, given: list[str] | None) -> Any:
    from pip_requirements_parser import RequirementsFile

    if given is None:
        return RequirementsFile.from_file(str(file))
    with private_folder() as folder:
        (folder / "pip.txt").write_text("\n".join(given), encoding="utf-8")
        return RequirementsFile.from_file(str(folder / "pip.txt"))


def _with_options(indexes: Indexes, options: dict[str, Any], folder: Path) -> Indexes:
    def places(name: str) -> list[str]:
        return [located(expanded(place), folder) for place in options.get(name, ())]

    if url := options.get("index_url"):
        indexes = replace(indexes, default=unless_pypi(located(expanded(url), folder)))
    from_source = [name for names in options.get("no_binary", ()) for name in names.split(",")]
    return replace(
        indexes,
        extra=(*indexes.extra, *places("extra_index_urls")),
        links=(*indexes.links, *places("find_links")),
        no_index=indexes.no_index or "no_index" in options,
        no_binary=(*indexes.no_binary, *from_source),
        trusted_hosts=(*indexes.trusted_hosts, *options.get("trusted_hosts", ())),
        prereleases=indexes.prereleases or "pre" in options,
    )
