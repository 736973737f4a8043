"""Building the environment of a lock in the cache, and keeping it whole."""

import json
import shutil
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from email import message_from_string
from functools import partial
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from boostdrift.sides.environments.bytecode import ALWAYS_WRITE, check_bytecode, share_bytecode
from boostdrift.sides.environments.conda import prefix as conda_prefix
from boostdrift.sides.environments.documents import remembered
from boostdrift.sides.environments.integrity import damaged_packages, file_states
from boostdrift.sides.environments.names import NUMERIC
from boostdrift.sides.environments.pins import Lock, Pin
from boostdrift.sides.environments.projects import install_editable
from boostdrift.sides.environments.pythons import bundled_setuptools, find_python
from boostdrift.sides.environments.resolving import with_files
from boostdrift.sides.environments.uv import UvError, explain, private_folder, uv
from boostdrift.support.cache import exclusive, touch
from boostdrift.support.errors import UserError
from boostdrift.support.files import (
    PACKAGE,
    cache_folder,
    file_digest,
    text_digest,
    write,
    write_json,
)
from boostdrift.support.masking import mask_sources
from boostdrift.support.progress import say

PYTHON = "bin/python"
# It starts the recorder in a command's processes, whatever their variables are.
HOOK = PACKAGE.with_name("boostdrift_recorder") / "hook.py"
_checked: set[Path] = set()


def interpreter(lock: Lock) -> Path:
    """The Python of an environment that holds the whole lock. It is built if it has to be."""
    entry = cache_folder("environments") / lock.key
    python = entry / "venv" / PYTHON
    touch(entry)
    if entry in _checked and python.exists():
        return python
    with exclusive(f"environment-{lock.key}"):
        if not ((entry in _checked and python.exists()) or _is_whole(entry, lock)):
            again = " again, because its files have changed" if entry.exists() else ""
            say(
                f"Building an environment of {len(lock.pins)} packages, Python {lock.python}{again}"
            )
            shutil.rmtree(entry, ignore_errors=True)
            try:
                _build(entry, lock)
            except BaseException:
                shutil.rmtree(entry, ignore_errors=True)
                raise
        _checked.add(entry)
    return python


def dependencies(lock: Lock) -> dict[str, list[str]]:
    """For each package of the lock, those in the lock that it needs directly."""
    extras = {pin.name: pin.extras for pin in lock.pins if pin.extras}
    return dict(remembered(["dependencies", lock.key, extras], lambda: _dependencies(lock)))


def install_local_projects(lock: Lock, top: Path, site: Path) -> None:
    """Installs the repository's own projects from a scratch copy, as editables, into `site`."""
    top, site = top.resolve(), site.absolute()
    for project in lock.local_projects:
        python = interpreter(lock)
        try:
            install_editable(top / project, top, site, python, lock.indexes)
        except UserError as error:
            if project not in lock.implied_projects:
                raise
            say(f"Going on without the project's own package: {error}")
            site.mkdir(parents=True, exist_ok=True)


def site_packages(python: Path) -> Path:
    return _site(python.parents[2])


def _is_whole(entry: Path, lock: Lock) -> bool:
    try:
        record = json.loads((entry / "built.json").read_bytes())
        if record["files"] != _digest(entry) or record["place"] != str(entry):
            return False
        if not check_bytecode(record["bytecode"], entry / "venv" / PYTHON):
            share_bytecode(_site(entry), file_states(_site(entry)), lock.python)
    except (OSError, ValueError, LookupError, TypeError):
        return False
    return True


def _build(entry: Path, lock: Lock) -> None:
    entry.mkdir(parents=True)
    by_pip = [pin for pin in lock.pins if not pin.conda]
    try:
        if lock.conda:
            conda_prefix.create(lock, entry / "venv")
        else:
            _create_venv(lock, entry / "venv")
        _install(entry, lock, by_pip)
        site = _site(entry)
        installed = file_states(site)
        damaged = damaged_packages(site, installed) if by_pip else []
        if pins := [pin for pin in by_pip if pin.name in damaged]:
            names = " ".join(pin.name for pin in pins)
            say(f"Downloading {names} again. To mend uv's own copy, run: uv cache clean {names}")
            _install(entry, lock, pins, "--no-cache", "--reinstall")
            installed = file_states(site)
    except UvError as error:
        raise explain(error, f"the pins of {lock.source}", lock.python) from None
    for origin in site.glob("*.dist-info/direct_url.json"):
        content = json.loads(origin.read_bytes())
        write_json(origin, content | {"url": mask_sources(content["url"])})
    if lock.conda:
        conda_prefix.seal(lock, entry / "venv", site)
    write(site / "boostdrift-bytecode.pth", ALWAYS_WRITE)
    write(site / "boostdrift_hook.py", HOOK.read_bytes())
    write(site / "boostdrift-hook.pth", "import boostdrift_hook\n")
    bytecode = share_bytecode(site, installed, lock.python)
    check_bytecode(bytecode, entry / "venv" / PYTHON)
    files = _digest(entry)
    write_json(entry / "built.json", {"files": files, "bytecode": bytecode, "place": str(entry)})


def _create_venv(lock: Lock, venv: Path) -> None:
    base = lock.interpreter.path
    base = base if base.exists() else find_python(lock.python, "the check").path
    with private_folder() as folder:
        uv("venv", "--no-project", "--python", base, venv, folder=folder)
        # Some packages import setuptools without saying so, and newer releases lack pkg_resources.
        if lock.has_seed and not lock.pin("setuptools") and (seed := bundled_setuptools(base)):
            uv("pip", "install", "-p", venv / PYTHON, "--no-index", *seed, folder=folder)


def _install(entry: Path, lock: Lock, pins: Sequence[Pin], *options: str) -> None:
    """A package that is tied to an index is looked for there alone."""
    by_index = defaultdict(list)
    for pin in pins:
        by_index[pin.index].append(pin)
    # Local files have been copied to the cache, and their folder may be gone.
    links = tuple(link for link in lock.indexes.links if "://" in link or Path(link).exists())
    for index, group in by_index.items():
        indexes = replace(lock.indexes, links=links)
        if index:
            indexes = indexes.only(index)
        compiled = {pin.name for pin in group if not pin.url} & NUMERIC.keys()
        compiled = set() if ":all:" in indexes.no_binary else compiled - set(indexes.no_binary)
        with private_folder() as folder:
            lines = [" --hash=".join([replace(x, extras=()).requirement, *x.hashes]) for x in group]
            (folder / "pins.txt").write_text("\n".join(lines), encoding="utf-8")
            indexes = with_files(indexes, [url for pin in group for url in pin.files], folder)
            install = partial(
                uv,
                *("pip", "install", "-p", entry / "venv" / PYTHON, "--no-deps", "-r", "pins.txt"),
                *(f"--only-binary={name}" for name in sorted(compiled)),
                *indexes.arguments(),
                *options,
                folder=folder,
                variables=indexes.variables(),
            )
            # Asking the index about releases that uv has downloaded takes most of a build's time.
            if indexes.can_use_cache_alone and not any(pin.url for pin in group):
                with suppress(UvError):
                    install("--offline")
                    continue
            install()


def _digest(entry: Path) -> str:
    return text_digest([file_states(entry / "venv"), file_digest(HOOK)])


def _site(entry: Path) -> Path:
    # Conda adds links under other names, such as python3.1.
    return next(x for x in entry.glob("venv/lib/*/site-packages") if not x.parent.is_symlink())


def _dependencies(lock: Lock) -> dict[str, list[str]]:
    requires: dict[str, list[Requirement]] = defaultdict(list)
    for file in site_packages(interpreter(lock)).glob("*.dist-info/METADATA"):
        # The long description after the headers would take most of the time.
        headers = message_from_string(file.read_text("utf-8", "replace").partition("\n\n")[0])
        for line in headers.get_all("Requires-Dist", ()):
            with suppress(InvalidRequirement):
                requires[canonicalize_name(headers["Name"])].append(Requirement(line))
    needs: dict[str, set[str]] = {pin.name: set() for pin in lock.pins}
    by_conda_name = {pin.conda.name: pin.name for pin in lock.pins if pin.conda}
    for each in lock.pins:
        if each.conda:
            needs[each.name] = {by_conda_name[x] for x in each.conda.needs if x in by_conda_name}
    waiting = [(pin.name, extra) for pin in lock.pins for extra in ("", *pin.extras)]
    seen = set(waiting)
    while waiting:
        name, extra = waiting.pop()
        for need in (x for x in requires[name] if lock.interpreter.meets(x.marker, extra)):
            if pin := lock.pin(canonicalize_name(need.name)):
                needs[name].add(pin.name)
                waiting += (more := {(pin.name, each) for each in need.extras} - seen)
                seen |= more
    return {name: sorted(found - {name}) for name, found in needs.items()}
