"""pyproject.toml with a [project] table: its ranges, and uv's settings beside them."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from packaging.markers import Marker
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from boostdrift.sides.environments.documents import Table, read_toml
from boostdrift.sides.environments.formats.requirements import add_place
from boostdrift.sides.environments.indexes import Indexes, of_uv_settings
from boostdrift.sides.environments.names import library_name
from boostdrift.sides.environments.pins import Declared, Folder, allows
from boostdrift.sides.environments.projects import project_name
from boostdrift.sides.environments.pythons import Python
from boostdrift.support.errors import UserError
from boostdrift.support.masking import mask_sources


def read(file: Path, python: Python) -> Declared:
    document, folder = read_toml(file), file.parent
    settings = _uv_settings(folder)
    indexes, named = uv_indexes(folder)
    declared = Declared(indexes=indexes, files=[file], overrides=uv_overrides(folder))
    declared.constraints = _applying(settings.get("constraint-dependencies", []), python)
    if settings.get("package", "build-system" in document):
        declared.folders.append(Folder(folder))
    lines = [*document["project"].get("dependencies", ()), *default_groups(folder)]
    sources = {canonicalize_name(k): v for k, v in settings.get("sources", {}).items()}
    for requirement in _applying(lines, python):
        name = canonicalize_name(requirement.name)
        source = _source(sources.get(name, []), python)
        if place := _place(name, source, folder, settings) or requirement.url:
            add_place(declared, name, place, requirement.extras, folder)
        else:
            declared.requirements.append(requirement)
            if source.get("index") in named:
                declared.index_of[name] = named[source["index"]]
    return declared


def default_groups(folder: Path) -> list[str]:
    """The requirements of the dependency groups that `uv sync` installs."""
    settings = _uv_settings(folder)
    groups = read_toml(folder / "pyproject.toml").get("dependency-groups", {})
    chosen = settings.get("default-groups", ["dev"])
    lines = [x for name in (groups if chosen == "all" else chosen) for x in _group(groups, name)]
    return [*lines, *(settings.get("dev-dependencies", ()) if "dev" in chosen else ())]


def check_lock(
    locked: Declared,
    file: Path,
    folder: Path,
    python: Python,
    remedy: str,
    more: Sequence[str] = (),
) -> None:
    """A lock that was not written again after a bump would hide the bump."""
    project = read_toml(folder / "pyproject.toml").get("project", {})
    settings = _uv_settings(file.parent)
    # These are not among the pins, or need not be in the range that the project gives.
    exempt = [
        *(Requirement(line).name for line in locked.overrides),
        *(project_name(local.path) or local.path.name for local in locked.folders),
        *settings.get("exclude-dependencies", ()),
        project_name(folder),
    ]
    sources = {
        *map(
            canonicalize_name,
            {**settings.get("sources", {}), **_uv_settings(folder).get("sources", {})},
        )
    }
    exempt += sources - {pin.name for pin in locked.pins}
    wanted = _applying([*project.get("dependencies", ()), *more], python)
    wanted = [x for x in wanted if canonicalize_name(x.name) not in map(canonicalize_name, exempt)]
    refuse_stale(locked, wanted, file.name, "pyproject.toml", remedy)


def refuse_stale(
    locked: Declared, wanted: list[Requirement], lock: str, source: str, remedy: str
) -> None:
    pins = {library_name(pin.name): pin for pin in locked.pins}
    pins |= {pin.name: pin for pin in locked.pins}
    for requirement in wanted:
        pin = pins.get(canonicalize_name(requirement.name))
        if not (allows(requirement, pin) if pin else requirement.url):
            raise stale(lock, source, str(requirement), pin.version if pin else "", remedy)


def stale(lock: str, source: str, wanted: str, version: str, remedy: str) -> UserError:
    found = f"has {version}" if version else "lacks it"
    return UserError(
        f"{lock} is out of date: {source} asks for {mask_sources(wanted)}, and the lock {found}. "
        f"{remedy} and commit the result."
    )


def uv_indexes(folder: Path) -> tuple[Indexes, dict[str, str]]:
    return of_uv_settings(_uv_settings(folder), folder)


def uv_overrides(folder: Path) -> list[str]:
    return [x for x in _uv_settings(folder).get("override-dependencies", ()) if isinstance(x, str)]


def _uv_settings(folder: Path) -> Table:
    inside: Table = read_toml(folder / "pyproject.toml").get("tool", {}).get("uv", {})
    return inside | read_toml(folder / "uv.toml")


def _applying(lines: list[str], python: Python) -> list[Requirement]:
    return [x for x in map(Requirement, lines) if python.meets(x.marker)]


def _group(groups: Table, name: str) -> Iterator[str]:
    others = {key: group for key, group in groups.items() if key != name}
    for entry in groups.get(name, ()):
        yield from [entry] if isinstance(entry, str) else _group(others, entry["include-group"])


def _source(sources: Table | list[Table], python: Python) -> Table:
    every = sources if isinstance(sources, list) else [sources]
    return next((x for x in every if "marker" not in x or python.meets(Marker(x["marker"]))), {})


def _place(name: str, source: Table, folder: Path, settings: Table) -> str:
    """The URL or path that an entry of [tool.uv.sources] stands for."""
    inside = f"#subdirectory={source['subdirectory']}" if "subdirectory" in source else ""
    if "git" in source:
        revision = source.get("rev") or source.get("tag") or source.get("branch")
        return f"git+{source['git']}{f'@{revision}' if revision else ''}{inside}"
    if source.get("workspace"):
        patterns = settings.get("workspace", {}).get("members", ())
        members = (member for pattern in patterns for member in folder.glob(pattern))
        if found := next((member for member in members if project_name(member) == name), None):
            return str(found)
        raise UserError(f"{name} is a member of a workspace without a lock. Run `uv lock`.")
    return str(source["url"] + inside if "url" in source else source.get("path", ""))
