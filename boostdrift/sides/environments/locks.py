"""From a side's files to its lock: every package, exact for one Python on this platform."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from boostdrift.sides.environments import finding
from boostdrift.sides.environments.completing import as_requirements, completed, with_added
from boostdrift.sides.environments.finding import NoLock, label
from boostdrift.sides.environments.local_files import local_pin
from boostdrift.sides.environments.moving import move_pins, parse_pin, with_package_of
from boostdrift.sides.environments.names import library_name
from boostdrift.sides.environments.own_package import is_package, must_be_installed
from boostdrift.sides.environments.pins import Declared, Folder, Lock, in_order
from boostdrift.sides.environments.projects import project_name, requirements_of
from boostdrift.sides.environments.pythons import Python, find_python, is_among
from boostdrift.support.errors import UserError
from boostdrift.support.masking import mask_sources

__all__ = [
    "Lock", "NoLock", "library_name", "move_pins", "parse_pin", "read_lock", "with_package_of",
]  # fmt: skip


def read_lock(
    project: Path,
    top: Path,
    *,
    python: str | None = None,
    named: str | None = None,
    also: Sequence[str] = (),
    without: Collection[str] = (),
) -> Lock:
    """Reads the lock of the project in a repository whose root is `top`, and writes nothing there.

    `also` holds requirements to add if the lock lacks them, and `without` packages to leave out.
    """
    project, top = project.resolve(), top.resolve()
    file, *others = finding.find_locks(project, top, named)
    source = label(file, project)
    if finding.is_conda(file):
        from boostdrift.sides.environments.conda.reading import read_layer, read_pip

        with finding.reading(source):
            layer = read_layer(file, python)
            declared = read_pip(layer.file, layer.python)
        declared.files = [*layer.file.files, *declared.files]
        interpreter: Python = layer.python
        python_source = "--python" if python else source
        read_for, for_other_python = interpreter, layer.is_for_other_python
    else:
        layer = None
        interpreter, python_source = finding.choose_python(file, project, top, python)
        read_for, for_other_python = _written_for(file, project, interpreter, bool(python))
        declared = finding.read_declared(file, project, read_for)
    for other in others:
        ours = finding.read_declared(file, project, read_for) if layer else declared
        theirs = finding.read_declared(other, project, read_for)
        finding.refuse_disagreement(ours, theirs, (source, label(other, project)))
    files = [*declared.files]
    if python_source.endswith(".python-version"):
        files.append(project / python_source)
    lock = Lock(
        source,
        interpreter,
        python_source,
        pins=(),
        indexes=declared.indexes.on_this_machine(),
        overrides=tuple(declared.overrides),
        left_out=frozenset(map(canonicalize_name, without)),
        left_out_pins=_pins_of(without, declared),
        files=tuple(dict.fromkeys(label(path, top) for path in files)),
        # `uv sync` leaves setuptools out, and a bump that drops it must then show.
        has_seed=not layer and file.name != "uv.lock" and is_among(interpreter.version, "<3.12"),
    )
    # The command may print these too, as when `uv run` fails.
    own = [*declared.index_of.values(), *(pin.index for pin in declared.pins)]
    mask_sources(" ".join({*lock.indexes.urls, *lock.indexes.links, *own}))
    with finding.reading(source):
        lock = _with_imported_project(_with_folders(lock, declared, top), project, top)
    with finding.reading("the requirements of a case"):
        wanted = [x for x in map(Requirement, also) if interpreter.meets(x.marker)]
    wanted = [x for x in wanted if canonicalize_name(x.name) not in lock.left_out]
    if for_other_python and declared.complete:
        declared = as_requirements(declared)
    if layer:
        wanted = [each for each in wanted if each.extras or not layer.provides(each.name)]
    if declared.complete or (layer and not (declared.requirements or declared.unnamed or wanted)):
        pins = [pin for pin in declared.pins if pin.name not in lock.left_out]
        lock = with_added(replace(lock, pins=in_order(pins)), wanted, declared.optional)
    else:
        lock = completed(lock, declared, wanted, may_move=python is not None)
    return layer.beneath(lock) if layer else lock


def _written_for(file: Path, project: Path, chosen: Python, was_asked: bool) -> tuple[Python, bool]:
    """The Python to read a lock with, and whether the user asked for one that it does not allow.

    A lock has neither the markers nor the hashes for a Python that it was not written for.
    """
    required, requirer = finding.required_python(file, project)
    if not (was_asked and required and not is_among(chosen.version, required)):
        return chosen, False
    if file.suffix == ".lock":
        with suppress(UserError):
            return find_python(required, requirer), True
    return chosen, True


def _with_imported_project(lock: Lock, project: Path, top: Path) -> Lock:
    """Teams run `pip install -e .` after installing a lock that does not mention it."""
    folder = next(filter(is_package, finding.folders_up(project, top)), None)
    if folder is None or project_name(folder) in lock.left_out:
        return lock
    place = label(folder, top)
    if place in lock.local_projects or not must_be_installed(folder):
        return lock
    return replace(lock, local_projects=(*lock.local_projects, place), implied_projects=(place,))


def _pins_of(packages: Collection[str], declared: Declared) -> frozenset[str]:
    pins = [x.requirement for x in declared.pins if x.name in packages]
    pins += [str(x) for x in declared.requirements if canonicalize_name(x.name) in packages]
    pins += [url for url in declared.unnamed if any(name in url for name in packages)]
    return frozenset("".join(pin.split()) for pin in pins)


def _with_folders(lock: Lock, declared: Declared, top: Path) -> Lock:
    """The repository's own projects stay out of the environment, and their dependencies go in."""
    inside, own_names = [], set()
    for folder in declared.folders:
        path, name = folder.path.resolve(), project_name(folder.path)
        if path.is_relative_to(top):
            own_names.add(name)
            inside += [] if name in lock.left_out else [label(path, top)]
            # A pyproject.toml that stands in for a lock has already given its dependencies.
            if not (declared.complete or path / "pyproject.toml" in declared.files):
                own = Folder(path, folder.extras)
                declared.requirements += requirements_of(own, top, lock.interpreter, lock.indexes)
        elif name not in lock.left_out:
            pin = local_pin(name or canonicalize_name(path.name), "", path)
            extras = f"[{','.join(sorted(folder.extras))}]" if folder.extras else ""
            declared.pins.append(pin)
            declared.unnamed.append(f"{name}{extras} @ {pin.url}" if name else pin.url)
    left_out = lock.left_out | (own_names - {""})
    return replace(lock, local_projects=tuple(dict.fromkeys(inside)), left_out=left_out)
