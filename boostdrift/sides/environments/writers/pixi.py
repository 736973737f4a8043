"""pixi.lock, through pixi: the user's own, or else conda-forge's."""

import re
import shutil
import subprocess
from pathlib import Path

from packaging.specifiers import SpecifierSet

from boostdrift.sides.environments.conda import channels
from boostdrift.sides.environments.conda.packages import name_in
from boostdrift.sides.environments.conda.reading import read_file
from boostdrift.sides.environments.documents import read_text
from boostdrift.sides.environments.formats.pixi import manifest_of
from boostdrift.sides.environments.uv import LONGEST_REASON, private_folder
from boostdrift.sides.environments.writers.conda_newest import conda_bounds, ranges_in
from boostdrift.sides.environments.writers.drafts import Ceilings, Draft, bounds
from boostdrift.support.errors import UserError
from boostdrift.support.masking import mask_sources

# A later pixi would write the lock in a format that the team's own cannot read.
RELEASE_FOR_FORMAT = {"6": "pixi <0.68"}


def write(draft: Draft, ceilings: Ceilings) -> None:
    assert draft.lock.conda
    asked = {name_in(spec): spec.partition(" ")[2] for spec in draft.lock.conda.specs}
    by_conda = [
        f"{name} {allowed},({asked.get(name, '*')})"
        for name, allowed in conda_bounds(draft.lock, ceilings).items()
    ]
    ranges, by_pip = own_ranges(draft), []
    for pin in draft.lock.pins:
        if pin.name in ceilings and not pin.conda:
            allowed = SpecifierSet(bounds(pin.version, ceilings[pin.name]))
            by_pip.append(f"{pin.name}{allowed & ranges.get(pin.name, '')}")
    # pixi takes ranges only from its manifest, so they stand there while it resolves.
    manifest = manifest_of(draft.file)
    original = manifest.read_bytes()
    with private_folder() as folder:
        pixi = shutil.which("pixi") or _install_pixi(draft.file, folder / "pixi")
        add = ("add", "--no-install", f"--platform={channels.this_platform()}")
        if by_conda:
            _run(pixi, manifest, *add, *by_conda)
        if by_pip:
            _run(pixi, manifest, *add, "--pypi", *by_pip)
        manifest.write_bytes(original)
        _run(pixi, manifest, "lock")


def own_ranges(draft: Draft) -> dict[str, str]:
    file = read_file(draft.file)
    return ranges_in(draft.lock, file.conda.specs, file.asked_of_pip(draft.lock.interpreter))


def _install_pixi(lock: Path, prefix: Path) -> str:
    version = re.search(r"(?m)^version: *(\d+)", read_text(lock))
    release = RELEASE_FOR_FORMAT.get(version[1] if version else "", "pixi")
    channels.install(channels.solve([channels.CONDA_FORGE], [release]), prefix)
    return str(prefix / "bin/pixi")


def _run(pixi: str, manifest: Path, command: str, *arguments: str) -> None:
    # Inside `pixi shell`, a variable would otherwise lead pixi to the user's own manifest.
    words = [pixi, command, f"--manifest-path={manifest}", "--color=never", *arguments]
    finished = subprocess.run(
        words, cwd=manifest.parent, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    if finished.returncode:
        reason = " ".join(mask_sources(finished.stderr).split())[-LONGEST_REASON:]
        raise UserError(f"pixi cannot update pixi.lock. ({reason})")
