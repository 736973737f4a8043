"""Installing a lock's Conda packages into a folder that then behaves like any built environment."""

import json
from pathlib import Path

from boostdrift.sides.environments.pins import Lock
from boostdrift.support.files import write, write_json
from boostdrift.support.masking import mask_sources


def create(lock: Lock, prefix: Path) -> None:
    from boostdrift.sides.environments.conda import channels

    channels.install([pin.conda for pin in lock.pins if pin.conda], prefix)
    for file in prefix.glob("conda-meta/*.json"):
        record = json.loads(file.read_bytes())
        if not record["url"].startswith(channels.CONDA_FORGE):
            write_json(
                file, record | {key: mask_sources(record[key]) for key in ("url", "channel")}
            )


def seal(lock: Lock, prefix: Path, site: Path) -> None:
    assert lock.conda
    # Without this file, Python would prefer the packages in the user's home folder to the lock's.
    write(prefix / "pyvenv.cfg", "include-system-site-packages = false\n")
    # Python runs such a line as it starts, which stands in for `conda activate`.
    lines = [f"import os; os.environ.setdefault{pair!a}\n" for pair in lock.conda.variables]
    write(site / "boostdrift-variables.pth", "".join(lines))
