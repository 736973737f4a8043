import subprocess
import sys

from boostdrift.support.scratch import scratch_folder

HOLD = """
from boostdrift.support.scratch import scratch_folder
with scratch_folder() as folder:
    print(folder, flush=True)
    input()
"""


def test_the_folder_is_private_and_goes_with_its_read_only_files(tmp_path):
    (tmp_path / "kept").write_text("the user's")
    with scratch_folder() as folder:
        assert folder.stat().st_mode & 0o077 == 0
        (folder / "link").symlink_to(tmp_path)
        (folder / "a/b").mkdir(parents=True)
        (folder / "a/b/file").touch(0o400)
        (folder / "a/b").chmod(0o500)
        (folder / "a").chmod(0)
    assert not folder.exists()
    assert (tmp_path / "kept").exists()


def test_a_running_check_keeps_its_folder_and_a_killed_one_loses_it():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with scratch_folder() as ours, subprocess.Popen([sys.executable, "-c", HOLD], **pipes) as other:
        theirs = ours.parent / other.stdout.readline().strip()
        with scratch_folder():
            assert ours.exists() and theirs.exists()
        other.kill()
        other.wait()
        assert theirs.exists()
        with scratch_folder():
            assert ours.exists() and not theirs.exists()
