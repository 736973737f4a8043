"""Data that a repository keeps outside Git, and that a workflow must fetch for both sides."""

import configparser
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from boostdrift.sides.environments.documents import read_text
from boostdrift.sides.environments.finding import folders_up, label
from boostdrift.support.git import ask_git

# DVC needs an extra, named after the scheme, for each of these kinds of remote.
DVC_EXTRAS = ("azure", "gdrive", "gs", "hdfs", "oss", "s3", "ssh", "webdav", "webhdfs")
LOGIN_VARIABLES = {
    "s3": ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"),
    "azure": ("AZURE_STORAGE_CONNECTION_STRING",),
    "gdrive": ("GDRIVE_CREDENTIALS_DATA",),
}


@dataclass(frozen=True)
class Dvc:
    # The DVC project's folder, from the top of the repository.
    folder: str
    # The scheme of each remote's URL, which is empty for a folder.
    schemes: frozenset[str]

    @property
    def requirement(self) -> str:
        extras = [name for name in DVC_EXTRAS if {name, f"{name}s"} & self.schemes]
        return f"dvc[{','.join(extras)}]" if extras else "dvc"

    @property
    def secrets(self) -> list[str]:
        return [name for scheme in sorted(self.schemes) for name in LOGIN_VARIABLES.get(scheme, ())]


def uses_lfs(top: Path) -> bool:
    """Files that are not committed yet count too, since the first pull request may add them."""
    files = ("ls-files", "--cached", "--others", "--exclude-standard", ":(attr:filter=lfs)")
    return top.is_dir() and bool(ask_git("-C", top, *files))


def find_dvc(project: Path, top: Path) -> Dvc | None:
    for folder in folders_up(project, top):
        if (file := folder / ".dvc/config").is_file():
            settings = configparser.ConfigParser(interpolation=None, strict=False)
            try:
                settings.read_string(read_text(file))
            except configparser.Error:
                return Dvc(label(folder, top), frozenset())  # DVC itself will say what is wrong.
            urls = [
                section["url"].strip("\"'") for section in settings.values() if "url" in section
            ]
            return Dvc(label(folder, top), frozenset(urlsplit(url).scheme for url in urls))
    return None
