"""What data that a command never reads adds to a check: python -m benchmarks.ignored_data"""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

EXAMPLE = Path(__file__).parent.parent / "examples/flight-delays"
BOOSTDRIFT = Path(sys.executable).with_name("boostdrift")
CHECK = [BOOSTDRIFT, "compare", "HEAD", "--", "python", "train.py"]
GIT = ["git", "-c", "user.name=t", "-c", "user.email=t@example.org"]


def large_files(folder):
    for number in range(3):
        with (folder / f"{number}.bin").open("wb") as file:
            for _ in range(1000):
                file.write(b"1" * 10**6)


def many_files(folder):
    for number in range(100_000):
        (folder / str(number % 100)).mkdir(exist_ok=True)
        (folder / str(number % 100) / f"{number}.txt").write_text(str(number))


def measure(project, scratch):
    """Seconds, CPU seconds, and the largest megabytes of scratch files and of one process."""
    started, largest = time.monotonic(), 0
    check = subprocess.Popen(CHECK, cwd=project, stdout=subprocess.DEVNULL)
    while True:
        pid, status, usage = os.wait4(check.pid, os.WNOHANG)
        if pid:
            break
        used = subprocess.run(["du", "-sm", scratch], capture_output=True, check=False).stdout
        largest = max(largest, int(used.split()[0]) if used else 0)
        time.sleep(0.2)
    assert status == 0
    seconds = time.monotonic() - started
    return seconds, usage.ru_utime + usage.ru_stime, largest, usage.ru_maxrss / 1000


def main():
    from boostdrift.support.files import cache_folder

    with TemporaryDirectory() as folder:
        project = Path(shutil.copytree(EXAMPLE, Path(folder, "project")))
        with (project / ".gitignore").open("a") as ignored:
            ignored.write("archive/\n")
        for arguments in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "Start"]):
            subprocess.run([*GIT, *arguments], cwd=project, check=True)
        with (project / "requirements.txt").open("a") as pins:
            pins.write("tqdm==4.67.1\n")
        measure(project, cache_folder("scratch"))
        print(
            "| ignored data | seconds | CPU seconds | scratch, MB | memory, MB |\n"
            + "|---" * 5
            + "|"
        )
        for name, make in {"none": None, "3 GB": large_files, "100,000 files": many_files}.items():
            (project / "archive").mkdir()
            if make:
                make(project / "archive")
            figures = measure(project, cache_folder("scratch"))
            print("| {} | {:.1f} | {:.1f} | {:.0f} | {:.0f} |".format(name, *figures))
            shutil.rmtree(project / "archive")


if __name__ == "__main__":
    main()
