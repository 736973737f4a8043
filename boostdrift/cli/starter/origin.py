"""The requirement that installs boostdrift from where this copy came."""

import json
from importlib import metadata
from typing import Any
from urllib.parse import urlsplit

OWN = "boostdrift"


def own_requirement() -> str | None:
    """Never the bare name, under which anyone could publish a package."""
    note = metadata.distribution(OWN).read_text("direct_url.json")
    return requirement_from(json.loads(note)) if note else None


def requirement_from(origin: dict[str, Any]) -> str:
    """`origin` is the installer's direct_url.json."""
    parts = urlsplit(origin["url"])
    login, _, host = parts.netloc.rpartition("@")
    # Over SSH a user name selects the account. Elsewhere it may be a token, as a query may.
    user = f"{login.split(':')[0]}@" if login and "ssh" in parts.scheme else ""
    url = f"{parts.scheme}://{user}{host}{parts.path}"
    if control := origin.get("vcs_info"):
        url = url.replace("file:///", "file://localhost/")  # Older pip refuses an empty host.
        url = f"{control['vcs']}+{url.removeprefix('git+')}@{control['commit_id']}"
    if "subdirectory" in origin:
        url += f"#subdirectory={origin['subdirectory']}"
    return f"-e {url}" if origin.get("dir_info", {}).get("editable") else f"{OWN} @ {url}"
