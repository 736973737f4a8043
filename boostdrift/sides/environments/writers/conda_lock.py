"""conda-lock.yml. conda-lock cannot be given a ceiling, so its entries are edited here.

The source files do not change, so the lock's digest of them stays right.
"""

import io
import os
import sys
from typing import Any

from packaging.utils import canonicalize_name
from ruamel.yaml import YAML

from boostdrift.sides.environments.conda import layers
from boostdrift.sides.environments.conda.channels import this_platform
from boostdrift.sides.environments.conda.packages import Package, name_in
from boostdrift.sides.environments.conda.reading import read_file
from boostdrift.sides.environments.documents import Table
from boostdrift.sides.environments.formats.conda_lock import CATEGORIES
from boostdrift.sides.environments.resolving import Request, compile_packages
from boostdrift.sides.environments.writers.conda_newest import (
    newest_packages,
    of_pip,
    pip_draft,
    ranges_in,
)
from boostdrift.sides.environments.writers.drafts import Ceilings, Draft
from boostdrift.sides.environments.writers.newest import newest_versions


def write(draft: Draft, ceilings: Ceilings) -> None:
    assert draft.lock.conda
    present = {package.name: package for package in layers.conda_packages(draft.lock)}
    specs = [spec for spec in draft.lock.conda.specs if name_in(spec) in present]
    packages = newest_packages(draft, ceilings, specs)
    changed = {
        ("conda", package.name): _conda_fields(package)
        for package in packages
        if package.name not in present or present[package.name].url != package.url
    }
    changed |= _pip_fields(pip_draft(draft, packages), ceilings, own_ranges(draft))
    gone = {("conda", name) for name in present.keys() - {package.name for package in packages}}
    if not (changed or gone):
        return

    yaml = YAML()
    yaml.preserve_quotes, yaml.width = True, sys.maxsize
    document = yaml.load(draft.file.read_bytes())
    for channel in document["metadata"]["channels"]:
        # A token stays in its variable, and never reaches the file.
        written = channel["url"].rstrip("/")
        for fields in changed.values():
            fields["url"] = fields["url"].replace(os.path.expandvars(written), written)
    entries, new = document["package"], dict(changed)
    for position, entry in reversed(list(enumerate(entries))):
        name = entry["name"] if entry["manager"] == "conda" else canonicalize_name(entry["name"])
        key = (entry["manager"], name)
        if entry["platform"] != this_platform():
            continue
        if key in changed:
            entry.update(changed[key])
            if entry.get("category", "main") in CATEGORIES:
                new.pop(key, None)
        elif key in gone and entry.get("category", "main") in CATEGORIES:
            del entries[position]
    for key, fields in new.items():
        _insert(entries, key, fields)
    stream = io.BytesIO()
    yaml.dump(document, stream)
    draft.file.write_bytes(stream.getvalue())


def own_ranges(draft: Draft) -> dict[str, str]:
    file = read_file(draft.file)
    return ranges_in(draft.lock, file.conda.specs, file.asked_of_pip(draft.lock.interpreter))


def _conda_fields(package: Package) -> Table:
    needs = {name_in(spec): spec.partition(" ")[2] for spec in package.depends}
    digests = {"md5": package.md5, "sha256": package.sha256}
    return {
        "version": package.version,
        "dependencies": dict(sorted(needs.items())),
        "url": package.url,
        "hash": {kind: digest for kind, digest in digests.items() if digest},
    }


def _pip_fields(pip: Draft, ceilings: Ceilings, ranges: Table) -> dict[tuple[str, str], Table]:
    own = {name: ceiling for name, ceiling in ceilings.items() if name in pip.lock.versions}
    versions = newest_versions(pip, own, of_pip(pip, ranges)) if own else {}
    if not versions:
        return {}
    pins = [f"{name}=={version}" for name, version in versions.items()]
    fields = {}
    for entry in compile_packages(
        Request(pip.lock.interpreter, pip.lock.indexes, pins), "--no-deps"
    ):
        file = (entry.get("wheels") or [entry["sdist"]])[0]
        fields["pip", entry["name"]] = {
            "version": entry["version"],
            "url": file["url"],
            "hash": {"sha256": file["hashes"]["sha256"]},
        }
    return fields


def _insert(entries: list[Any], key: tuple[str, str], fields: Table) -> None:
    """conda-lock sorts its entries by their manager and name."""
    manager, name = key
    entry: Table = {"name": name, "version": "", "manager": manager, "platform": this_platform()}
    entry |= {"dependencies": {}, **fields, "category": "main", "optional": False}
    position = sum((other["manager"], other["name"]) < key for other in entries)
    entries.insert(position, entry)
