"""Conda's three formats as their own tools write them, from conda-forge."""

import json
import os
import subprocess
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from boostdrift.sides.environments.conda import channels
from tests.locks import uv

FILES = {"environment": "environment.yml", "conda-lock": "conda-lock.yml", "pixi": "pixi.lock"}


@cache
def _tools_home():
    home = TemporaryDirectory(prefix="conda-tools-")
    channels.install(
        channels.solve(["conda-forge"], ["pixi", "micromamba", "git-lfs"]), Path(home.name)
    )
    # Both tools would otherwise download a table of names from GitHub.
    Path(home.name, "names.json").write_text("{}")
    return home


def tools_folder():
    return Path(_tools_home().name, "bin")


def run_tool(folder, tool, *arguments):
    command = [tools_folder() / tool, *arguments]
    finished = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert finished.returncode == 0, finished.stdout + finished.stderr
    return finished.stdout


def write_conda(folder, kind, conda, pip=()):
    """`conda` maps each package to its range, and `pip` lists exact pins."""
    folder.mkdir(parents=True, exist_ok=True)
    if kind == "pixi":
        lines = ["[workspace]", 'name = "team"', 'channels = ["conda-forge"]']
        lines += [f'platforms = ["{channels.this_platform()}"]', "conda-pypi-map = {}"]
        lines += ["[dependencies]", *(f'{name} = "{range_}"' for name, range_ in conda.items())]
        lines += ["[pypi-dependencies]", *('{} = "=={}"'.format(*pin.split("==")) for pin in pip)]
        (folder / "pixi.toml").write_text("\n".join(lines) + "\n")
        run_tool(folder, "pixi", "lock")
        return
    lines = ["name: team", "channels: [conda-forge, nodefaults]", "dependencies:"]
    lines += [f"  - {name} {range_}  # Why we need it." for name, range_ in conda.items()]
    lines += ["  - pip", f"  - pip: {json.dumps(list(pip))}"] if pip else []
    (folder / "environment.yml").write_text("\n".join(lines) + "\n")
    if kind == "conda-lock":
        home = tools_folder().parent
        options = ["--conda", home / "bin/micromamba", "-p", channels.this_platform()]
        names = ["--pypi_to_conda_lookup_file", (home / "names.json").as_uri()]
        run_conda_lock(folder, "lock", "-f", "environment.yml", *options, *names)


def run_conda_lock(folder, *arguments):
    # micromamba would trust only the certificates in its own folder, and not this machine's.
    variables = os.environ | {"MAMBA_SSL_VERIFY": os.environ.get("SSL_CERT_FILE", "<system>")}
    uv(folder, "tool", "run", "--no-config", "conda-lock", *arguments, variables=variables)
