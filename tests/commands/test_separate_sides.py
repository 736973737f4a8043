"""The sides share nothing that could hide a change, and borrow the data that they only read."""

import os
import sys

import pytest

from tests.checkouts import put
from tests.commands.isolation import compare_under, needs_namespaces, needs_root, protections
from tests.commands.teams import script, team
from tests.projects import contents, run

slow = pytest.mark.slow
HARMED = """
from sklearn.linear_model import Ridge
Ridge().fit(X.drop(columns=["a", "b"] * NEW), y)
"""
CACHED_AT_HOME = """
from sklearn.linear_model import Ridge
cache = Path.home() / ".cache/shop/features.csv"
if not cache.exists():
    cache.parent.mkdir(parents=True, exist_ok=True)
    X.drop(columns=["a", "b"] * NEW).to_csv(cache, index=False)
Ridge().fit(pd.read_csv(cache), y)
"""


@slow
@protections("namespaces", "guard")
@pytest.mark.parametrize("is_filled", [True, False])
def test_a_cache_in_the_home_folder_hides_nothing(tmp_path, protection, is_filled):
    folder, home = team(tmp_path, {"train.py": script(CACHED_AT_HOME)}, {}), tmp_path / "home"
    home.mkdir()
    given = {"HOME": str(home), "UV_CACHE_DIR": run(folder, "uv", "cache", "dir").strip()}
    if is_filled:
        run(folder, sys.executable, "train.py", **given)
    put(folder, {"RELEASE.md": "new"})
    before = contents(home)
    report = compare_under(protection, folder, status=1, **given)
    assert report.reasons["train.py/Ridge"] == "worse" and contents(home) == before


STEPS = """
export PYTHONPATH = .
all:
\tpython first.py
\tenv -i PATH="$$PATH" python second.py
\tpython -I third.py
"""


@protections("namespaces", "guard")
def test_no_variable_turns_the_recorder_off(tmp_path, protection):
    files = {f"{name}.py": script(HARMED) for name in ("first", "second", "third")}
    folder = team(tmp_path, files | {"Makefile": STEPS})
    report = compare_under(protection, folder, "--", "make", status=1)
    assert report.reasons == {f"{name}/Ridge": "worse" for name in files}


@slow
@protections("namespaces", "guard")
def test_a_python_that_fits_unrecorded_goes_to_review(tmp_path, protection):
    steps = f"python first.py && env -i {sys.executable} second.py"
    files = {"first.py": script(HARMED.replace("NEW", "0")), "second.py": script(HARMED)}
    folder = team(tmp_path, files | {"go.sh": steps})
    report = compare_under(protection, folder, "--", "sh", "go.sh", status=1)
    assert report.reasons == {"sh go.sh": "other-environment"}


@slow
@pytest.mark.parametrize(
    ("protection", "reason"),
    [pytest.param("namespaces", "worse", marks=needs_namespaces), ("guard", "shared-file")],
)
def test_an_absolute_path_gives_no_wrong_pass(tmp_path, protection, reason):
    text = script(HARMED).replace('"RELEASE.md"', f'"{tmp_path}/team/RELEASE.md"')
    report = compare_under(protection, team(tmp_path, {"train.py": text}), status=1)
    assert list(report.reasons.values()) == [reason]


BORROWS = """
import os, shutil, subprocess
from sklearn.linear_model import Ridge

assert Path("large.bin").stat().st_size == Path("data/large.bin").stat().st_size == 10**11
assert Path("linked/large.bin").stat().st_size == 10**11
assert not any(map(os.path.lexists, ["data/excluded.txt", "data/__pycache__", "env/pyvenv.cfg"]))
assert Path("only_new.md").exists() == Path("data/only_new.md").exists() == NEW
for folder in ("data", "linked"):
    assert Path(folder, "notes.txt").read_text() == "mine"
    Path(folder, "notes.txt").write_text("overwritten")
    os.remove(f"{folder}/large.bin")
os.rename("lib", "renamed")
os.rename("renamed", "lib")
if not Path("data/features.csv").exists():
    X.drop(columns=["a", "b"] * NEW).to_csv("data/features.csv", index=False)
# Another program reads the cache, so Python sees no file being opened.
with subprocess.Popen(["cat", "data/features.csv"], stdout=subprocess.PIPE) as reader:
    Ridge().fit(pd.read_csv(reader.stdout), y)
"""


def with_large_data(tmp_path, text, size):
    """The large files have holes, so they take no room until they are copied."""
    files = {
        "train.py": script(text),
        "lib/helper.py": "",
        ".gitignore": "data/*\n!data/*.md\nlarge.bin\nlinked\nenv",
        "boostdrift.yaml": "compare: {exclude: [excluded.txt]}",
    }
    folder = team(tmp_path, files)
    put(tmp_path, {"elsewhere/notes.txt": "mine", "team/data/notes.txt": "mine"})
    (folder / "linked").symlink_to(tmp_path / "elsewhere")
    for name in ("large.bin", "data/large.bin", "linked/large.bin"):
        (folder / name).touch()
        os.truncate(folder / name, size)
    return folder


@slow
@protections("namespaces", "not root")
def test_large_data_is_borrowed_and_its_caches_are_still_found(tmp_path, protection):
    folder = with_large_data(tmp_path, BORROWS, 10**11)
    others = ["data/excluded.txt", "data/__pycache__/a", "env/pyvenv.cfg", "only_new.md"]
    put(folder, dict.fromkeys([*others, "data/only_new.md"], "1"))
    run(folder, sys.executable, "-c", script("X.to_csv('data/features.csv', index=False)"))
    report = compare_under(protection, folder, status=1)
    assert report.reasons["train.py/Ridge"] == "worse"
    assert "each side made its own: data/features.csv" in report.text
    for name in ("data", "linked"):
        assert (folder / name / "notes.txt").read_text() == "mine"
        assert (folder / name / "large.bin").exists()


@slow
@needs_namespaces
@pytest.mark.parametrize(
    "step",
    [
        "os.rename('data/old', 'data/older')",
        pytest.param("open('data/notes.txt', 'a')", marks=needs_root),
    ],
)
def test_what_an_overlay_cannot_do_is_done_in_a_whole_copy(tmp_path, step):
    text = f"import os\n{step}\n{HARMED.replace('NEW', '0')}"
    folder = with_large_data(tmp_path, text, 10**7)
    put(folder, {"data/old/rows.csv": "1"})
    if os.geteuid() == 0:
        os.chown(folder / "data/notes.txt", -1, 4321)
    compare_under("not root", folder, status=0)


@slow
@needs_namespaces
def test_a_home_folder_with_a_mount_in_it_is_disposable_too(tmp_path):
    text = """
    import os
    assert os.path.ismount(Path.home() / "disk")
    (Path.home() / "notes.txt").write_text("overwritten")
    (Path.home() / "folder/notes.txt").unlink()
    """
    folder = team(tmp_path, {"train.py": script(text) + HARMED.replace("NEW", "0")})
    put(home := tmp_path / "home", {"notes.txt": "mine", "folder/notes.txt": "mine", "disk/a": ""})
    before = contents(home)
    start = f'mount -t tmpfs none {home}/disk && exec unshare --map-user=1234 --map-group=1234 "$@"'
    given = {"HOME": str(home), "UV_CACHE_DIR": run(folder, "uv", "cache", "dir").strip()}
    command = ["boostdrift", "compare", "--", "python", "train.py"]
    run(folder, "unshare", "-Urm", "sh", "-c", start, "-", *command, **given)
    assert contents(home) == before
