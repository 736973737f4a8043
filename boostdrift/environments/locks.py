"""From a side's files to its lock: every package, exact for one Python on this platform."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from boostdrift.environments import finding
from boostdrift.environments.documents import recall, remember
from boostdrift.environments.finding import NoLock, label
from boostdrift.environments.local_files import local_pin
from boostdrift.environments.moving import move_pins, parse_pin, with_package_of
from boostdrift.environments.names import TWINS, library_name
from boostdrift.environments.pins import Declared, Folder, Lock, Pin, exact_version, in_order
from boostdrift.environments.projects import project_name, requirements_of
from boostdrift.environments.resolving import Request, resolve
from boostdrift.environments.uv import UvError, explain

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
    interpreter, python_source = finding.choose_python(file, project, top, python)
    source = label(file, project)
    declared = finding.read_declared(file, project, interpreter)
    for other in others:
        theirs = finding.read_declared(other, project, interpreter)
        finding.refuse_disagreement(declared, theirs, (source, label(other, project)))
    files = [*declared.files, *([project / python_source] if "-version" in python_source else [])]
    lock = Lock(
        source,
        interpreter,
        python_source,
        pins=(),
        indexes=declared.indexes.on_this_machine(),
        overrides=tuple(declared.overrides),
        left_out=frozenset(map(canonicalize_name, without)),
        files=tuple(label(path, top) for path in files),
    )
    with finding.reading(source):
        lock = _with_folders(lock, declared, top)
    if declared.complete:
        lock = replace(lock, pins=in_order(x for x in declared.pins if x.name not in lock.left_out))
    else:
        lock = _resolved(lock, declared, may_move=python is not None)
    with finding.reading("the requirements of a case"):
        wanted = [x for x in map(Requirement, also) if interpreter.meets(x.marker)]
    return _with_added(lock, wanted)


def _with_folders(lock: Lock, declared: Declared, top: Path) -> Lock:
    """The repository's own projects stay out of the environment, and their dependencies go in."""
    inside, own_names = [], set()
    for folder in declared.folders:
        path, name = folder.path.resolve(), project_name(folder.path)
        if path.is_relative_to(top):
            own_names.add(name)
            inside += [] if name in lock.left_out else [label(path, top)]
            if not declared.complete:
                own = Folder(path, folder.extras)
                declared.requirements += requirements_of(own, top, lock.interpreter, lock.indexes)
        elif name not in lock.left_out:
            pin = local_pin(name or canonicalize_name(path.name), "", path)
            extras = f"[{','.join(sorted(folder.extras))}]" if folder.extras else ""
            declared.pins.append(pin)
            declared.unnamed.append(f"{name}{extras} @ {pin.url}" if name else pin.url)
    left_out = lock.left_out | (own_names - {""})
    return replace(lock, local_projects=tuple(dict.fromkeys(inside)), left_out=left_out)


def _resolved(lock: Lock, declared: Declared, may_move: bool) -> Lock:
    """`may_move` lets pins give way that do not exist for a Python which the user chose."""
    wanted = [x for x in declared.requirements if canonicalize_name(x.name) not in lock.left_out]
    ranges: dict[str, SpecifierSet] = defaultdict(SpecifierSet)
    extras: dict[str, set[str]] = defaultdict(set)
    exact = {}
    for requirement in (*declared.constraints, *wanted):
        name = canonicalize_name(requirement.name)
        ranges[name] &= requirement.specifier
        extras[name] |= requirement.extras
        if version := exact_version(requirement):
            exact[name] = version
    unnamed = [url for url in declared.unnamed if _guessed_name(url) not in lock.left_out]
    request = Request(
        lock.interpreter,
        lock.indexes,
        [*map(_line, wanted), *unnamed],
        constraints=list(map(_line, declared.constraints)),
        overrides=lock.overrides,
        excluded=sorted(lock.left_out | _twins_of(ranges.keys())),
        index_of=declared.index_of,
    )
    try:
        pins = _resolve_once(request, lock, exact)
    except UvError as error:
        freed = replace(
            request,
            requirements=[*(_line(x, not exact_version(x)) for x in wanted), *unnamed],
            constraints=[_line(x) for x in declared.constraints if not exact_version(x)],
            preferred=exact,
        )
        try:
            if not (may_move and any(x in str(error) for x in ("Python", "wheels"))):
                raise
            pins = resolve(freed)
        except UvError:
            raise explain(error, f"the pins of {lock.source}", lock.python) from None
    moved = {
        pin.name: [exact[pin.name], pin.version]
        for pin in pins
        if pin.name in exact and not ranges[pin.name].contains(pin.version, prereleases=True)
    }
    hashes = {name: found for name, found in declared.hashes.items() if name not in moved}
    pins = [
        replace(x, hashes=hashes.get(x.name) or x.hashes, extras=tuple(sorted(extras[x.name])))
        for x in pins
    ]
    direct = {canonicalize_name(x.name) for x in wanted if x.url}
    loose = {x.name for x in pins if not (x.name in exact or x.name in direct or x.url)}
    asked = {name: str(found) for name, found in ranges.items()}
    return replace(lock, pins=in_order(pins), loose=frozenset(loose), ranges=asked, moved=moved)


def _resolve_once(request: Request, lock: Lock, exact: Collection[str]) -> list[Pin]:
    """Only a file that pins every package to an index's release resolves the same tomorrow."""
    key = ["resolve", lock.key, request.requirements, request.constraints, request.excluded]
    key += [request.overrides, request.indexes.links]
    if (versions := recall(key)) is not None:
        return [Pin(x, v, index=request.index_of.get(x, "")) for x, v in versions.items()]
    pins = resolve(request)
    if all(pin.name in exact and not (pin.url or pin.content) for pin in pins):
        remember(key, {pin.name: pin.version for pin in pins})
    return pins


def _with_added(lock: Lock, wanted: list[Requirement]) -> Lock:
    def is_lacking(requirement: Requirement) -> bool:
        pin = lock.pin(name := canonicalize_name(requirement.name))
        return name not in lock.left_out and not (pin and requirement.extras <= set(pin.extras))

    if not (lacking := list(filter(is_lacking, wanted))):
        return lock
    before = {pin.name: pin for pin in lock.pins}
    lines = [_line(x, lock.pin(canonicalize_name(x.name)) is None) for x in lacking]
    request = Request(
        lock.interpreter,
        lock.indexes,
        lines,
        constraints=[replace(pin, extras=()).requirement for pin in lock.pins],
        excluded=sorted(lock.left_out | _twins_of(before)),
        index_of={pin.name: pin.index for pin in lock.pins if pin.index},
        files=[url for pin in lock.pins for url in pin.files],
    )
    # Only a direct requirement is tied to its index, so all such pins are required as well.
    request.requirements.extend(before[name].requirement for name in request.index_of)
    try:
        added = [pin for pin in resolve(request) if pin.name not in before]
    except UvError as error:
        raise explain(error, f"{' '.join(lines)} and {lock.source}", lock.python) from None
    fixed = {canonicalize_name(x.name) for x in lacking if x.url or exact_version(x)}
    ranges: dict[str, str] = {canonicalize_name(x.name): str(x.specifier) for x in lacking}
    return replace(
        lock,
        pins=in_order([*lock.pins, *added]),
        loose=lock.loose | {pin.name for pin in added if pin.name not in fixed},
        ranges=ranges | lock.ranges,
    )


def _line(requirement: Requirement, with_range: bool = True) -> str:
    """Without its marker, which has been applied and may mention an extra."""
    extras = f"[{','.join(sorted(requirement.extras))}]" if requirement.extras else ""
    place = f" @ {requirement.url}" if requirement.url else str(requirement.specifier)
    return requirement.name + extras + (place if with_range else "")


def _twins_of(names: Collection[str]) -> set[str]:
    """Twins write the same files, so a mere dependency gives way to the one that is named."""
    return {usual for twin, usual in TWINS.items() if twin in names and usual not in names}


def _guessed_name(url: str) -> str:
    """A repository is usually named after its package."""
    last = urlsplit(url).path.partition("@")[0].rstrip("/").rpartition("/")[2]
    return canonicalize_name(last.removesuffix(".git"))
