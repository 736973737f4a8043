"""The newest releases for a lock that is a plain list, which has no solver of its own."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from boostdrift.sides.environments.documents import Table
from boostdrift.sides.environments.moving import with_wheels
from boostdrift.sides.environments.names import displaced_twins
from boostdrift.sides.environments.pins import Pin
from boostdrift.sides.environments.resolving import Request, compile_packages, resolve
from boostdrift.sides.environments.uv import UvError
from boostdrift.sides.environments.writers.drafts import Ceilings, Draft, bounds, refusal


def newest_versions(
    draft: Draft, ceilings: Ceilings, ranges: Mapping[str, str], more: Iterable[Pin] = ()
) -> dict[str, str]:
    """The packages that move or are new. `more` are pins of the file that are not installed.

    No package is dropped, since a list does not say which of them the team's code imports.
    """
    lock = draft.lock
    pins = {pin.name: pin for pin in (*more, *lock.pins)}
    requirements, preferred = [], {}
    constraints = [name + allowed for name, allowed in ranges.items()]
    # uv settles packages in the order in which they are listed, so those that may stay come last.
    for name, pin in sorted(pins.items(), key=lambda entry: entry[0] not in ceilings):
        if pin.url or pin.content:
            requirements.append(pin.requirement)
            continue
        # A package that the file does not list is installed only while another one needs it.
        if name not in lock.loose or name in lock.ranges:
            requirements.append(pin.requirement.partition("==")[0])
        if name in ceilings:
            constraints.append(name + bounds(pin.version, ceilings[name]))
        else:
            preferred[name] = pin.version
    request = replace(
        _request(draft, requirements),
        constraints=constraints,
        overrides=lock.overrides,
        excluded=sorted(displaced_twins(pins) | lock.left_out),
        preferred=preferred,
        files=[url for pin in pins.values() for url in pin.files],
    )
    try:
        found = resolve(replace(request, wheels_only=with_wheels(request, list(pins.values()))))
    except UvError as error:
        raise refusal(draft, error) from None
    present = {(pin.name, pin.version) for pin in pins.values()}
    from_indexes = [pin for pin in found if not (pin.url or pin.content)]
    return {pin.name: pin.version for pin in from_indexes if (pin.name, pin.version) not in present}


def entries_for(draft: Draft, versions: Mapping[str, str]) -> dict[str, Table]:
    """By package, its entry in a pylock.toml, with the files and hashes of every platform."""
    request = _request(draft, [f"{name}=={version}" for name, version in versions.items()])
    try:
        entries = compile_packages(replace(request, wheels_only=()), "--no-deps", "--universal")
    except UvError as error:
        raise refusal(draft, error) from None
    return {entry["name"]: entry for entry in entries}


def _request(draft: Draft, requirements: list[str]) -> Request:
    lock = draft.lock
    index_of = {pin.name: pin.index for pin in lock.pins if pin.index}
    return Request(lock.interpreter, lock.indexes, requirements, index_of=index_of)
