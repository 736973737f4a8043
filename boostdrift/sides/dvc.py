"""Each side's own version of the data that DVC tracks, and DVC's settings in a scratch copy."""

import configparser
import functools
import hashlib
import io
import json
import os
import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from platformdirs import site_config_dir, user_config_dir
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from boostdrift.support.errors import UserError
from boostdrift.support.listing import parents
from boostdrift.support.trees import Tree

Files = Mapping[str, Path]
# A stage's command in dvc.lock, with the lines that continue it.
LOCKED_COMMAND = re.compile(r"^    cmd:.*\n(?:    [ -].*\n|\n)*", re.MULTILINE)
PRIVATE_SETTINGS = {
    "cache": {"dir": "cache", "type": "reflink,copy"},
    "core": {"analytics": "false", "check_update": "false"},
    "exp": {"auto_push": "false"},
}
CHUNK = 2**20


@dataclass(frozen=True)
class Pointer:
    """An entry under `outs` in a .dvc file or in dvc.lock."""

    file: str
    entry: dict[str, Any]

    @property
    def md5(self) -> str | None:
        return str(self.entry["md5"]) if "md5" in self.entry else None

    def describes(self, source: Path, md5: str) -> bool:
        if not source.is_file():
            return False
        # Before version 3, which names its hash, DVC hashed text with Unix line endings.
        return _md5(source) == md5 or ("hash" not in self.entry and _md5(source, True) == md5)


def overrides(files: Files, checkout: Path) -> dict[str, str]:
    """What makes `dvc repro` in a copy run every stage, with a cache of its own."""
    found = {}
    for path, source in files.items():
        if f"/{path}".endswith("/dvc.lock") and source.is_file():
            # DVC takes a stage with another command as changed, and can still pull its outputs.
            text = source.read_text(encoding="utf-8", errors="replace")
            found[path] = LOCKED_COMMAND.sub("    cmd: not yet run in this copy\n", text)
        elif f"/{path}".endswith("/.dvc/config"):
            local = f"{path}.local"
            found[local] = _private_config(source, files.get(local), (checkout / path).parent)
    return found


def cache_of(project: Path) -> Path:
    """The cache that DVC would use for a project in this folder."""
    cache = project / ".dvc/cache"
    system = os.environ.get("DVC_SYSTEM_CONFIG_DIR") or site_config_dir("dvc", "iterative")
    user = os.environ.get("DVC_GLOBAL_CONFIG_DIR") or user_config_dir("dvc", "iterative")
    own = (project / ".dvc/config", project / ".dvc/config.local")
    for file in (Path(system, "config"), Path(user, "config"), *own):
        if folder := _read_config(file).get("cache", "dir", fallback=None):
            cache = file.parent / Path(folder.strip("\"'")).expanduser()
    return cache.resolve()


def data_of_revision(
    revision: Files, ignored: Files, workspace: Tree
) -> tuple[dict[str, Path], list[str]]:
    """The ignored files as the revision's pointers have them, and the data that is not here."""
    files, absent = dict(ignored), []
    old, new = pointers(revision), pointers(workspace.files)
    committed, in_workspace = _group(revision, old), _group(workspace.files, old)
    cache_in = functools.cache(lambda folder: cache_of(workspace.root / folder))
    for path, pointer in old.items():
        same = path in new and new[path].entry == pointer.entry
        present = in_workspace[path]
        # Data that was never fetched is lacking on both sides alike.
        if committed[path] or (same and not (present and pointer.md5)):
            continue
        caches = [cache_in(x) for x in (".", *parents(pointer.file))]
        content = _content(path, pointer, present, caches)
        moved = path in new and new[path].md5 != pointer.md5
        if moved and content == present and pointer.file.endswith(".dvc"):
            raise UserError(
                f"{new[path].file} points to new data, but {path} still holds the old data. "
                "Run `dvc pull` or `dvc checkout` first."
            )
        for name in present:
            files.pop(name, None)
        if content is None:
            absent.append(path)
        else:
            files |= content
    return files, absent


def _content(path: str, pointer: Pointer, present: Files, caches: list[Path]) -> Files | None:
    """All that a pointer describes, from the workspace or the cache. None if a part is lacking."""
    md5, members = pointer.md5, pointer.entry.get("files")
    if md5 and md5.endswith(".dir"):
        if stored := _cached(md5, caches):
            members = json.loads(stored.read_bytes())
        else:
            return present if _folder_md5(path, present) == md5 else None
    if members:
        wanted = {f"{path}/{member['relpath']}": member.get("md5") for member in members}
    else:
        wanted = {path: md5}
    content = {}
    for name, digest in wanted.items():
        if not digest or ".." in name.split("/"):
            return None
        if name in present and pointer.describes(present[name], digest):
            content[name] = present[name]
        elif stored := _cached(digest, caches):
            content[name] = stored
        else:
            return None
    return content


def _group(files: Files, paths: Iterable[str]) -> dict[str, dict[str, Path]]:
    """For each path, the file at it or the files below it."""
    groups: dict[str, dict[str, Path]] = {path: {} for path in paths}
    for name, source in files.items() if groups else ():
        for path in filter(groups.__contains__, (*parents(name), name)):
            groups[path][name] = source
    return groups


def _cached(md5: str, caches: list[Path]) -> Path | None:
    places = (x / layout / md5[:2] / md5[2:] for x in caches for layout in ("files/md5", ""))
    return next(filter(Path.is_file, places), None)


def _md5(source: Path, unix_lines: bool = False) -> str:
    digest = hashlib.md5(usedforsecurity=False)
    with source.open("rb") as stream:
        while chunk := stream.read(CHUNK):
            digest.update(chunk.replace(b"\r\n", b"\n") if unix_lines else chunk)
    return digest.hexdigest()


def _folder_md5(path: str, files: Files) -> str:
    members = [
        {"md5": _md5(files[name]), "relpath": name.removeprefix(f"{path}/")}
        for name in sorted(files)
        if files[name].is_file()
    ]
    return hashlib.md5(json.dumps(members).encode(), usedforsecurity=False).hexdigest() + ".dir"


def pointers(files: Files) -> dict[str, Pointer]:
    """By the path of their data. Data outside the repository is no part of a tree."""
    found = {}
    for file in files:
        if not f"/{file}".endswith((".dvc", "/dvc.lock")):
            continue
        try:
            for folder, entry in _outputs(file, files):
                path = posixpath.join(posixpath.dirname(file), folder, entry["path"])
                if "://" not in path and not posixpath.normpath(path).startswith(("/", "../")):
                    found[posixpath.normpath(path)] = Pointer(file, entry)
        except (YAMLError, AttributeError, KeyError, TypeError):
            raise UserError(f"{file} is not valid. Run `dvc status` to see why.") from None
    return found


def _outputs(file: str, files: Files) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each entry under `outs`, with the working folder from which its path counts."""
    document = _read_yaml(files[file])
    if file.endswith(".dvc"):
        yield from ((document.get("wdir", "."), entry) for entry in document.get("outs", []))
        return
    pipeline = files.get(file.removesuffix("lock") + "yaml")
    declared = _read_yaml(pipeline).get("stages", {}) if pipeline else {}
    for name, stage in document.get("stages", {}).items():
        definition = declared.get(name.partition("@")[0], {})
        folder = definition.get("do", definition).get("wdir", ".")
        yield from ((folder, entry) for entry in stage.get("outs", []))


def _read_yaml(source: Path) -> Any:
    return YAML(typ="safe").load(source.read_bytes()) or {}


def _read_config(*sources: Path) -> configparser.ConfigParser:
    config = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        config.read(sources, encoding="utf-8")
    except configparser.Error as error:
        raise UserError(f"DVC's settings are not valid: {error.message.splitlines()[0]}") from None
    return config


def _private_config(shared: Path, local: Path | None, folder: Path) -> str:
    config = _read_config(shared, *filter(None, [local]))
    config.read_dict(PRIVATE_SETTINGS)
    for section in config.values():
        # A remote's relative path counts from the user's .dvc folder, not from the copy's.
        url = section.get("url", "").strip("\"'")
        if url and "://" not in url:
            section["url"] = f'"{os.path.normpath(folder / Path(url).expanduser())}"'
    text = io.StringIO()
    config.write(text)
    return text.getvalue()
