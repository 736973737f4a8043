"""Resolving what a file leaves open: its ranges, and packages that it does not list."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import replace
from urllib.parse import urlsplit

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from boostdrift.sides.environments.documents import recall, remember
from boostdrift.sides.environments.names import displaced_twins, library_name
from boostdrift.sides.environments.pins import Declared, Lock, Pin, exact_version, in_order
from boostdrift.sides.environments.resolving import Request, resolve
from boostdrift.sides.environments.uv import UvError, explain


def as_requirements(locked: Declared) -> Declared:
    """A true lock's versions, to be resolved again for another Python."""
    return replace(
        locked,
        complete=False,
        requirements=[Requirement(pin.requirement) for pin in locked.pins],
        hashes={},
        index_of={pin.name: pin.index for pin in locked.pins if pin.index},
    )


def completed(lock: Lock, declared: Declared, also: list[Requirement], may_move: bool) -> Lock:
    """`may_move` lets pins give way that do not exist for a Python which the user chose."""
    wanted = [x for x in declared.requirements if canonicalize_name(x.name) not in lock.left_out]
    listed = {library_name(x.name): x.name for x in wanted}
    for requirement in also:
        # A package that the file lists keeps its range there, and only gains the extras.
        name = listed.get(library_name(requirement.name))
        wanted.append(Requirement(name) if name else requirement)
        wanted[-1].extras = requirement.extras
    ranges: dict[str, SpecifierSet] = defaultdict(SpecifierSet)
    extras: dict[str, set[str]] = defaultdict(set)
    exact: dict[str, str] = {}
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
        excluded=sorted(lock.left_out | displaced_twins(ranges.keys())),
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


def with_added(lock: Lock, wanted: list[Requirement], optional: Mapping[str, str]) -> Lock:
    """Adds what a true lock lacks, in the version that it has for an extra or a group if any."""

    def is_lacking(requirement: Requirement) -> bool:
        pin = lock.pin(canonicalize_name(requirement.name))
        return not (pin and requirement.extras <= set(pin.extras))

    if not (lacking := list(filter(is_lacking, wanted))):
        return lock
    before = {pin.name: pin for pin in lock.pins}
    lines = [_line(x, lock.pin(canonicalize_name(x.name)) is None) for x in lacking]
    request = Request(
        lock.interpreter,
        lock.indexes,
        lines,
        constraints=[replace(pin, extras=()).requirement for pin in lock.pins],
        excluded=sorted(lock.left_out | displaced_twins(before)),
        preferred=optional,
        index_of={pin.name: pin.index for pin in lock.pins if pin.index},
        files=[url for pin in lock.pins for url in pin.files],
    )
    # Only a direct requirement is tied to its index, so all such pins are required as well.
    request.requirements.extend(before[name].requirement for name in request.index_of)
    try:
        added = [pin for pin in resolve(request) if pin.name not in before]
    except UvError as error:
        raise explain(error, f"{' '.join(lines)} and {lock.source}", lock.python) from None
    fixed = {pin.name for pin in added if optional.get(pin.name) == pin.version}
    fixed |= {canonicalize_name(x.name) for x in lacking if x.url or exact_version(x)}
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


def _guessed_name(url: str) -> str:
    """A repository is usually named after its package."""
    last = urlsplit(url).path.partition("@")[0].rstrip("/").rpartition("/")[2]
    return canonicalize_name(last.removesuffix(".git"))
