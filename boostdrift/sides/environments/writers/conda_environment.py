"""environment.yml. Only its exact pins are edited, so comments and layout stay."""

import re
from dataclasses import replace

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from boostdrift.sides.environments.conda import channels, layers
from boostdrift.sides.environments.conda.packages import Package, name_in
from boostdrift.sides.environments.conda.reading import is_exact, read_file
from boostdrift.sides.environments.formats import conda_environment
from boostdrift.sides.environments.pins import exact_version
from boostdrift.sides.environments.writers import requirements
from boostdrift.sides.environments.writers.conda_newest import (
    newest_packages,
    of_pip,
    pip_draft,
    ranges_in,
)
from boostdrift.sides.environments.writers.drafts import Ceilings, Draft
from boostdrift.sides.environments.writers.newest import newest_versions

# An entry of a list, in either of YAML's two styles.
ENTRY = (
    r"""(?P<start>^[ \t]*-[ \t]+|[\[,]\s*)(?P<quote>["']?)"""
    r"""{}(?P=quote)(?=[ \t]*(?:[#,\]\r]|$))"""
)


def write(draft: Draft, ceilings: Ceilings) -> None:
    specs, pip_lines = conda_environment.dependencies(conda_environment.load(draft.file))
    present = {package.name: package for package in layers.conda_packages(draft.lock)}
    pins = [spec for spec in specs if is_exact(spec, present.get(name_in(spec)))]
    freed = [_without_version(spec) if spec in pins else spec for spec in specs]
    packages = newest_packages(draft, ceilings, freed)
    found = {package.name: package for package in packages}

    content = draft.file.read_bytes()
    encoding = requirements.ENCODINGS.get(content[:2], "utf-8")
    text = content.decode(encoding)
    for spec in pins:
        text = _replaced(text, spec, _moved(spec, present[name_in(spec)], found[name_in(spec)]))
    # A package that the file leaves open gains a pin only to be held back.
    for pin in draft.lock.pins:
        if pin.conda and ceilings.get(pin.name) and pin.conda.name not in map(name_in, pins):
            text = _added(text, f"{pin.conda.name}={found[pin.conda.name].version}")
    if pip_lines:
        text = _with_pip_moved(text, pip_lines, pip_draft(draft, packages), ceilings, draft)
    draft.file.write_bytes(text.encode(encoding))


def own_ranges(draft: Draft) -> dict[str, str]:
    file = read_file(draft.file)
    present = {package.name: package for package in layers.conda_packages(draft.lock)}
    specs = [spec for spec in file.conda.specs if not is_exact(spec, present.get(name_in(spec)))]
    by_pip = file.read_pip(draft.lock.interpreter).requirements
    return ranges_in(draft.lock, specs, [line for line in by_pip if not exact_version(line)])


def _with_pip_moved(
    text: str, lines: list[str], pip: Draft, ceilings: Ceilings, whole: Draft
) -> str:
    own = {name: ceiling for name, ceiling in ceilings.items() if name in pip.lock.versions}
    if not own:
        return text
    versions = newest_versions(pip, own, of_pip(pip, own_ranges(whole)))
    for line in lines:
        try:
            requirement = Requirement(line)
        except InvalidRequirement:
            continue
        name, version = canonicalize_name(requirement.name), exact_version(requirement)
        if version and name in versions and pip.lock.interpreter.meets(requirement.marker):
            moved = re.sub(
                rf"(==\s*){re.escape(version)}", rf"\g<1>{versions[name]}", line, count=1
            )
            text = _replaced(text, line, moved)
    included = read_file(whole.file).read_pip(pip.lock.interpreter).files[1:]
    if included:
        # The first of them also gains the pins that hold a package back.
        requirements.write(replace(pip, file=included[0]), own)
    else:
        for held in sorted(filter(own.get, pip.lock.loose)):
            version = versions.get(held, pip.lock.versions[held])
            text = _added(text, f"{held}=={version}", section="pip")
    return text


def _without_version(spec: str) -> str:
    channel, colons, _ = spec.rpartition("::")
    return channel + colons + name_in(spec)


def _moved(spec: str, old: Package, new: Package) -> str:
    name_end = len(_without_version(spec))
    head, tail = spec[:name_end], spec[name_end:]
    tail = tail.replace(old.version, new.version, 1)
    if channels.parse_spec(spec).build == old.build:
        tail = new.build.join(tail.rsplit(old.build, 1))
    return head + tail


def _replaced(text: str, old: str, new: str) -> str:
    entry = re.compile(ENTRY.format(re.escape(old)), re.MULTILINE)
    return entry.sub(lambda found: found["start"] + found["quote"] + new + found["quote"], text)


def _added(text: str, entry: str, section: str = "dependencies") -> str:
    """The entry goes first in its list."""
    start = re.search(rf"\b{section}:(?:\s*#.*)*\s*?(\[|\r?\n[ \t]*-[ \t]+)", text)
    assert start
    separator = ", " if start[1] == "[" else start[1]
    return text[: start.end()] + entry + separator + text[start.end() :]
