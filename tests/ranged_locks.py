"""Locks that have fallen behind the ranges that they were made from."""

import json
import re

from tests.locks import run_tool, uv, write_lock


def write_ranged_lock(folder, kind, versions, ranges, index=None):
    """A lock of `versions`, for a project that asks for `ranges`, such as {"numpy": "<2"}."""
    pins = [f"{name}=={version}" for name, version in versions.items()]
    lines = [name + allowed for name, allowed in ranges.items()]
    file = write_lock(folder, "uv" if kind == "pylock" else kind, pins, index=index)
    if kind == "requirements":
        (folder / "requirements.in").write_text("".join(f"{line}\n" for line in lines))
    elif kind == "pipenv":
        packages = "".join(f'{name} = "{allowed or "*"}"\n' for name, allowed in ranges.items())
        text = (folder / "Pipfile").read_text()
        text = re.sub(r"(?s)(?<=\[packages\]\n).*(?=\[requires)", packages, text)
        (folder / "Pipfile").write_text(text)
        # Pipenv always locks the newest releases, so only its digest of the Pipfile is taken.
        document = json.loads(file.read_text())
        run_tool(folder, "pipenv", "lock")
        document["_meta"] = json.loads(file.read_text())["_meta"]
        file.write_text(json.dumps(document, indent=4, sort_keys=True) + "\n")
    else:
        project = folder / "pyproject.toml"
        project.write_text(project.read_text().replace(json.dumps(pins), json.dumps(lines)))
        if kind == "poetry":
            run_tool(folder, "poetry", "lock")
        else:
            uv(folder, "lock")
    if kind == "pylock":
        uv(folder, "export", "--no-header", "-o", "pylock.toml")
        file.unlink()
        return folder / "pylock.toml"
    return file


def assert_accepted(file, kind):
    """The lock's own tool finds it up to date, or else installs it with its hashes."""
    folder = file.parent
    if kind == "uv":
        uv(folder, "lock", "--check")
    elif kind == "poetry":
        run_tool(folder, "poetry", "check", "--lock")
    elif kind == "pipenv":
        run_tool(folder, "pipenv", "install", "--deploy")
    else:
        environment = folder.parent / "accepted"
        uv(folder, "venv", "--no-project", "-p", "3.11", environment)
        uv(folder, "pip", "sync", "-p", environment, "--require-hashes", file.name)
        uv(folder, "pip", "check", "-p", environment)
