"""Asking Conda's channels through rattler, the library that pixi is built on."""

import asyncio
from collections.abc import Collection, Coroutine, Iterable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import rattler
from rattler import exceptions

from boostdrift.sides.environments.conda.packages import Package
from boostdrift.sides.environments.uv import LONGEST_REASON, IndexUnavailable
from boostdrift.support.errors import UserError
from boostdrift.support.masking import mask_sources

Result = TypeVar("Result")
# Conda itself knows this name. To any other tool it is a channel that does not exist.
DEFAULTS = ("https://repo.anaconda.com/pkgs/main", "https://repo.anaconda.com/pkgs/r")
CONDA_FORGE = "https://conda.anaconda.org/conda-forge"


class Unsolvable(UserError):
    """The channels hold no set of packages that meets the specs."""


def this_platform() -> str:
    return str(rattler.Subdir.current())


def parse_spec(spec: str) -> rattler.MatchSpec:
    try:
        return rattler.MatchSpec(spec)
    except exceptions.InvalidMatchSpecError as error:
        raise ValueError(f"{spec!r} is not a Conda package ({error})") from None


def matches(spec: str, package: Package) -> bool:
    return parse_spec(spec).matches(_record(package))


def solve(
    channels: Sequence[str],
    specs: Sequence[str],
    preferred: Collection[Package] = (),
    fixed: Collection[Package] = (),
) -> list[Package]:
    """`preferred` packages stay wherever the specs allow it, and `fixed` ones never move."""
    if _ends_with_defaults(channels):
        with suppress(Unsolvable):
            return solve(channels[:-1], specs, preferred, fixed)
    parsed = [parse_spec(spec) for spec in specs]
    named = [spec.channel.base_url for spec in parsed if spec.channel]

    def attempt(priority: rattler.ChannelPriority) -> list[Package]:
        solving = rattler.solve(
            _sources([*channels, *named]),
            parsed,
            gateway=_gateway(),
            locked_packages=[_record(package) for package in preferred],
            pinned_packages=[_record(package) for package in fixed],
            virtual_packages=rattler.VirtualPackage.detect(),
            channel_priority=priority,
        )
        return [package_of(record) for record in _finish(solving)]

    try:
        return attempt(rattler.ChannelPriority.Strict)
    except Unsolvable:
        if len(channels) < 2:
            raise
        # As in Conda, a later channel may provide a release that an earlier one lacks.
        return attempt(rattler.ChannelPriority.Disabled)


def versions_of(channels: Sequence[str], name: str) -> list[str]:
    """The releases for this platform, oldest first."""
    if _ends_with_defaults(channels) and (found := versions_of(channels[:-1], name)):
        return found
    platforms = [rattler.Subdir.current(), rattler.Subdir("noarch")]
    asking = _gateway().query(_sources(channels), platforms, [name], recursive=False)
    records = [record for listing in _finish(asking) for record in listing]
    records.sort(key=lambda record: record.version)
    return list(dict.fromkeys(str(record.version) for record in records))


def install(packages: Iterable[Package], prefix: Path) -> None:
    """Like pixi, this runs none of the scripts that a package may bring."""
    records = [_record(package) for package in packages]
    installing = rattler.install(
        records, prefix, execute_link_scripts=False, show_progress=False, client=_client()
    )
    _finish(installing)


def package_of(record: rattler.RepoDataRecord) -> Package:
    return Package(
        record.name.normalized,
        str(record.version),
        str(record.build),
        record.url,
        sha256=(record.sha256 or b"").hex(),
        md5=(record.md5 or b"").hex(),
        depends=tuple(record.depends),
        constrains=tuple(record.constrains),
    )


def _record(package: Package) -> rattler.RepoDataRecord:
    channel, platform, file_name = package.url.rsplit("/", 2)
    record = rattler.PackageRecord(
        package.name,
        package.version,
        rattler.BuildString(package.build),
        build_number=0,
        subdir=platform,
        noarch="python" if platform == "noarch" and package.is_for_python else None,
        depends=list(package.depends),
        constrains=list(package.constrains),
        sha256=bytes.fromhex(package.sha256) or None,
        md5=bytes.fromhex(package.md5) or None,
    )
    return rattler.RepoDataRecord(record, file_name, package.url, f"{channel}/")


def _ends_with_defaults(channels: Sequence[str]) -> bool:
    """Conda adds it to every export. Many firms may not use it, so it is asked only at need."""
    return len(channels) > 1 and channels[-1] == "defaults"


def _sources(channels: Iterable[str]) -> list[str]:
    sources: list[str] = []
    for channel in channels:
        for name in DEFAULTS if channel == "defaults" else [channel]:
            sources.append(rattler.Channel(name).base_url)
    return list(dict.fromkeys(sources))


@cache
def _client() -> rattler.Client:
    return rattler.Client.default_client()


@cache
def _gateway() -> rattler.Gateway:
    """It keeps what it has read, so both sides of a check choose from the same releases."""
    return rattler.Gateway(client=_client())


def _finish(work: Coroutine[Any, Any, Result]) -> Result:
    try:
        return asyncio.run(work)
    except exceptions.SolverError as error:
        raise Unsolvable(_reason(error)) from None
    except exceptions.GatewayError as error:
        raise IndexUnavailable(
            f"cannot read a Conda channel. Check that it can be reached. ({_reason(error)})"
        ) from None
    except exceptions.InstallerError as error:
        # Unless the file is gone, a failed download says nothing about the release.
        kind = UserError if "404 Not Found" in str(error) else IndexUnavailable
        raise kind(f"cannot install the Conda packages. ({_reason(error)})") from None


def _reason(error: Exception) -> str:
    text = str(error).replace(CONDA_FORGE, "conda-forge")
    words = [word for word in mask_sources(text).split() if word.strip("│├└─")]
    return " ".join(words)[:LONGEST_REASON]
