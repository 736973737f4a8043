"""Changing some pins of a lock, and as few others as can be."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from boostdrift.sides.environments.documents import recall, remember
from boostdrift.sides.environments.names import NUMERIC, displaced_twins, library_name
from boostdrift.sides.environments.pins import Lock, Pin, exact_version, in_order
from boostdrift.sides.environments.resolving import Request, compile_packages, resolve
from boostdrift.sides.environments.uv import UvError, explain
from boostdrift.support.errors import UserError
from boostdrift.support.masking import mask_sources


def parse_pin(text: str) -> Requirement:
    try:
        pin = Requirement(text)
    except InvalidRequirement:
        pin = None
    if pin is None or not (pin.url or exact_version(pin)):
        raise UserError(
            f"{mask_sources(text)!r} is not an exact pin. Write it like xgboost==3.3.0."
        )
    return pin


def move_pins(lock: Lock, pins: Sequence[str]) -> Lock:
    """The lock with these pins in it. Other pins move only if they must, and are then listed."""
    named: dict[str, Pin] = {}
    for wanted in (x for x in map(parse_pin, pins) if lock.interpreter.meets(x.marker)):
        name, had = canonicalize_name(wanted.name), lock.pin(canonicalize_name(wanted.name))
        extras = tuple(sorted({*wanted.extras, *(had.extras if had else ())}))
        index = had.index if had and had.name == name and not wanted.url else ""
        pin = Pin(name, exact_version(wanted) or "", wanted.url or "", index, extras=extras)
        if named.setdefault(library_name(name), pin) != pin:
            raise UserError(f"{library_name(name)} is pinned twice. Give one pin for it.")
    return _with_pins(lock, list(named.values()), {})


def with_package_of(old: Lock, new: Lock, name: str) -> Lock:
    """The old lock, with this one package as it is in the new lock."""
    if (pin := new.pin(canonicalize_name(name))) is None:
        kept = tuple(x for x in old.pins if library_name(x.name) != library_name(name))
        return replace(old, pins=kept)
    return _with_pins(old, [pin], {pin.name: pin for pin in new.pins})


def _with_pins(lock: Lock, named: list[Pin], known: Mapping[str, Pin]) -> Lock:
    """A release that is in the lock or in `known` keeps its hashes and its index."""
    if lock.conda:
        from boostdrift.sides.environments.conda.moving import with_pins

        return with_pins(lock, named, known, _with_pins)
    names, libraries = {x.name for x in named}, {library_name(x.name) for x in named}
    before = {pin.name: pin for pin in lock.pins}
    pins = list(lock.pins)
    if not all(_is_same(pin, before.get(pin.name)) for pin in named):
        others = [pin for pin in lock.pins if library_name(pin.name) not in libraries]
        preferred = {x.name: x.version for x in (*known.values(), *others) if not x.url}
        extras = {pin.name: pin.extras for pin in (*others, *named)}
        pins = []
        for found in _resolved(lock, named, others, preferred, known):
            pin = replace(found, extras=extras.get(found.name, ()))
            kept = (before.get(pin.name), known.get(pin.name))
            pins.append(next((x for x in kept if x and _is_same(pin, x)), pin))
    moved = {}
    for pin in (pin for pin in pins if pin.name in before and pin.name not in names):
        locked = lock.moved.get(pin.name, [before[pin.name].shown])[0]
        if locked != pin.shown and pin.name not in lock.loose:
            moved[pin.name] = [locked, pin.shown]
    loose = frozenset(name for name in lock.loose if library_name(name) not in libraries)
    return replace(lock, pins=in_order(pins), moved=moved, loose=loose)


def _is_same(pin: Pin, other: Pin | None) -> bool:
    if other is None or not set(pin.extras) <= set(other.extras):
        return False
    if pin.url and pin.url == other.url and not pin.url.startswith("http"):
        return True
    return pin.shown == other.shown


def _resolved(
    lock: Lock,
    named: list[Pin],
    others: list[Pin],
    preferred: Mapping[str, str],
    known: Mapping[str, Pin],
) -> list[Pin]:
    every = [*named, *others]
    targets = {name: pin.version for name, pin in known.items() if pin.version and not pin.url}
    names, given = {pin.name for pin in named}, {pin.name: pin for pin in every}
    request = Request(
        lock.interpreter,
        lock.indexes,
        [*(pin.requirement for pin in named), *map(_movable, others)],
        overrides=[
            x for x in lock.overrides if canonicalize_name(Requirement(x).name) not in names
        ],
        excluded=sorted((displaced_twins(given) | lock.left_out) - names),
        preferred={name: version for name, version in preferred.items() if version},
        index_of={pin.name: pin.index for pin in every if pin.index},
        files=[url for pin in every for url in pin.files],
    )
    key = ["move", lock.key, request.requirements, request.excluded, request.preferred]
    key += [request.overrides, targets]
    if (versions := recall(key)) is not None:
        return [
            Pin(name, version, index=request.index_of.get(name, "")) if version else given[name]
            for name, version in versions.items()
        ]
    try:
        pins = _resolve_sparingly(request, named, others, targets)
    except UvError as error:
        subject = " ".join(mask_sources(pin.requirement) for pin in named)
        raise explain(error, subject, lock.python) from None
    # What a new URL or a folder of wheels holds can be something else tomorrow.
    direct = [pin for pin in pins if pin.url or pin.content]
    if not lock.indexes.links and all(pin.name in given.keys() - names for pin in direct):
        remember(key, {pin.name: "" if pin in direct else pin.version for pin in pins})
    return pins


def _resolve_sparingly(
    request: Request, named: list[Pin], others: list[Pin], targets: Mapping[str, str]
) -> list[Pin]:
    """A package that must rise gets its release in `targets`, or else the lowest that fits."""
    every = [*named, *others]
    # Most often nothing else has to move, which is also the quickest to find out.
    with suppress(UvError):
        return resolve(replace(request, requirements=[pin.requirement for pin in every]))
    request = replace(request, wheels_only=with_wheels(request, every))
    newest = resolve(request)
    found = {pin.name: pin.version for pin in newest}
    risen = [pin for pin in others if _is_below(pin, found.get(pin.name))]
    if not risen:
        return newest
    # Only direct requirements get their lowest release, so a package that is new gets its newest.
    floors = [f"{_without_version(pin)}>={Version(pin.version).public}" for pin in risen]
    stayed = [pin for pin in others if found.get(pin.name) == pin.version]
    lowering = replace(
        request,
        requirements=[*(pin.requirement for pin in (*named, *stayed)), *floors],
        preferred={**request.preferred, **targets},
    )
    try:
        entries = compile_packages(lowering, "--resolution=lowest-direct")
        lowest = {entry["name"]: entry.get("version") for entry in entries}
        exact = [f"{pin.name}=={lowest[pin.name]}" for pin in risen]
        return resolve(replace(request, constraints=exact))
    except UvError:
        # An old release may have to be built just to be read, and that can fail.
        return newest


def _is_below(pin: Pin, version: str | None) -> bool:
    is_from_index = not (pin.url or pin.content)
    return bool(is_from_index and version and Version(pin.version) < Version(version))


def _without_version(pin: Pin) -> str:
    return pin.requirement.partition("==")[0]


def with_wheels(request: Request, pins: list[Pin]) -> set[str]:
    """A package that has wheels must not move back to a release that would have to be compiled."""
    lines = [pin.requirement for pin in pins if not pin.url and pin.name not in NUMERIC]
    try:
        packages = compile_packages(replace(request, requirements=lines), "--no-deps")
    except UvError:
        # Some pin does not exist for this Python. The resolution itself will move it or name it.
        return set(NUMERIC)
    return {*NUMERIC, *(package["name"] for package in packages if package.get("wheels"))}


def _movable(pin: Pin) -> str:
    if pin.url or pin.content:
        return pin.requirement
    free = _without_version(pin)
    if pin.name in NUMERIC:
        return f"{free}>={min(NUMERIC[pin.name], Version(pin.version).public, key=Version)}"
    return free
