"""Finding a lock and its Python, and reading requirements.txt."""

import platform
import subprocess
import sys

import pytest

from boostdrift.sides.environments.building import install_local_projects, interpreter
from boostdrift.sides.environments.locks import NoLock, move_pins, read_lock
from boostdrift.sides.environments.pins import Pin
from boostdrift.sides.environments.releases import releases_between
from boostdrift.support.errors import UserError
from boostdrift.support.masking import mask
from tests.locks import serve_index, write_lock, write_wheel

PYTHON = ".".join(platform.python_version_tuple()[:2])


def test_requirements_are_read_as_pip_reads_them(top, write):
    write(
        {
            "more/in.txt": "-c limits.txt\nframes[plots]  # why\n",
            "more/limits.txt": "leaf==1.0\nother==1.0",
        }
    )
    text = "-r more/in.txt\r\nTrees==\\\r\n1.0\r\nnumpy==1.0 ; python_version < '3'\r\n"
    (top / "requirements.txt").write_text(text, encoding="utf-16")
    lock = read_lock(top, top)
    assert lock.versions == {"base": "1.5", "frames": "1.0", "leaf": "1.0", "trees": "1.0"}
    assert lock.loose == {"base", "frames"}


def test_what_a_case_needs_is_added_and_what_is_left_out_is_not_fetched(top, index, write):
    lines = [f"boostdrift @ git+{index.url}/gone.git", f"git+{index.url}/boostdrift.git@main"]
    write({"requirements.txt": "\n".join([*lines, "xgboost-cpu==2.0", "wrapper==1.0"])})
    lock = read_lock(top, top, also=["xgboost>=3", "leaf<1.1"], without=["boostdrift"])
    assert lock.versions == {"xgboost-cpu": "2.0", "wrapper": "1.0", "leaf": "1.0"}
    assert not any(".git" in path for path in index.asked)


def test_only_a_resolution_that_cannot_change_is_remembered(top, index, write):
    for text, asks in (("trees==1.0\nbase==1.0", False), ("trees==1.0", True)):
        first = move_pins(read_lock(write({"requirements.txt": text}), top), ["leaf==1.0"])
        index.asked.clear()
        assert move_pins(read_lock(top, top), ["leaf==1.0"]) == first
        assert bool(index.asked) is asks


def test_a_damaged_resolution_is_made_again(top, write):
    lock = read_lock(write({"requirements.txt": "base==1.0"}), top)
    (entry,) = (top.parent / "cache/boostdrift-cache/resolutions").iterdir()
    for text in (entry.read_text().replace("1.0", "2.0"), ""):
        entry.write_text(text)
        assert read_lock(top, top) == lock


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"requirements.txt": "base=1.0"}, "requirements.txt: cannot read line 1, 'base=1.0'"),
        ({"requirements.txt": "-r requirements.txt"}, "includes itself"),
        ({"requirements.txt": "-r gone.txt"}, "requirements.txt includes gone.txt"),
        ({"requirements.txt": "./gone"}, "./gone, which does not exist"),
        ({"requirements.txt": "base==9"}, "base==9 is not on the package index"),
        ({"requirements.txt": "unheard==1"}, "unheard is not on the package index"),
        ({"requirements.txt": "trees==1.0\nbase==2.0"}, "cannot be installed together"),
        ({"requirements.txt": "modern==2.0"}, r"modern==2.0 needs Python 3.99.*Add --python 3.99"),
        ({"requirements.txt": "numpy @ file:///croot/numpy_1/work"}, "Conda environment"),
        (
            {"requirements.txt": "# $ conda create --name <env>\nnumpy=1.2=py_0"},
            "Conda environment",
        ),
    ],
)
def test_what_cannot_be_had_gets_one_line(files, message, top, write):
    with pytest.raises(UserError, match=message) as error:
        read_lock(write(files), top)
    assert "\n" not in str(error.value)
    assert not isinstance(error.value, NoLock)


def test_the_nearest_lock_inside_the_repository_is_used(top, write):
    write({"../requirements.txt": "leaf==1.0", "a/b/pyproject.toml": "[tool.ruff]"})
    with pytest.raises(NoLock):
        read_lock(top / "a/b", top)
    write({"requirements.txt": "base==1.0", "a/requirements.txt": "base==2.0"})
    lock = read_lock(top / "a/b", top)
    assert (lock.source, lock.versions) == ("../requirements.txt", {"base": "2.0"})


def test_locks_that_disagree_need_a_choice(top, index, write):
    write_lock(top, "uv", ["trees==1.0"], PYTHON, index.url)
    assert read_lock(write({"requirements.txt": "trees>=1\npytest"}), top).source == "uv.lock"
    for text in ("trees==2.0", "xgboost==2.0"):
        with pytest.raises(UserError, match=r"uv.lock and requirements.txt disagree.*--lock FILE"):
            read_lock(write({"requirements.txt": text}), top)
    assert read_lock(top, top, named="requirements.txt").versions == {"xgboost": "2.0"}


def test_the_python_is_the_one_asked_for(top, write):
    write({"requirements.txt": "", "sub/README": ""})
    assert read_lock(top, top).python_source == "the running Python"
    write({".python-version": f"# Ours.\n{PYTHON}\n"})
    assert read_lock(top / "sub", top).python_source == "../.python-version"
    lock = read_lock(top, top, python=sys.executable)
    assert (lock.python, lock.python_source) == (platform.python_version(), "--python")
    assert interpreter(lock).exists()


@pytest.mark.upgrades
@pytest.mark.quick
def test_another_python_decides_the_markers(top, write, run_in):
    write(
        {"requirements.txt": "base==1.0; python_version<'3.11'\nbase==2.0; python_version>='3.11'"}
    )
    write({"pyproject.toml": '[project]\nrequires-python = ">=3.10,<3.11"'})
    code = "import sys, base; print(sys.version_info[1], base.VERSION)"
    assert run_in(read_lock(top, top), code) == "10 1.0"
    assert run_in(read_lock(write({".python-version": "3.12"}), top), code) == "12 2.0"


def test_pins_give_way_to_a_python_that_the_user_chose(top, write):
    lock = read_lock(write({"requirements.txt": "modern==2.0\nbase==1.0"}), top, python=PYTHON)
    assert (lock.versions["base"], lock.moved) == ("1.0", {"modern": ["2.0", "1.0"]})


def test_a_wrong_hash_is_refused(top, write):
    lock = read_lock(write({"requirements.txt": f"base==1.0 --hash=sha256:{'0' * 64}"}), top)
    with pytest.raises(UserError, match=r"(?i)base==1.0.*hash mismatch"):
        interpreter(move_pins(lock, ["leaf==1.0"]))
    assert not list((top.parent / "cache/boostdrift-cache/environments").iterdir())


@pytest.mark.parametrize("line", ["wheels/own-1.0-py3-none-any.whl", "-f wheels\nown==1.0"])
def test_a_wheel_in_the_repository_counts_by_its_content(line, top, write, run_in):
    locks = []
    for side, depth in (("a", 3), ("b", 3), ("c", 4)):
        wheel = write_wheel(top / side / "wheels", "own", "1.0", ["leaf"], code=f"DEPTH = {depth}")
        locks.append(read_lock(write({"requirements.txt": line}, top / side), top / side))
        wheel.unlink()
    assert (locks[0].key, locks[0].versions) == (locks[1].key, locks[1].versions)
    assert locks[0].versions["own"] != locks[2].versions["own"]
    locks[2] = move_pins(locks[2], ["leaf==1.0"])
    assert [run_in(x, "import own, leaf; print(own.DEPTH)") for x in locks] == ["3", "3", "4"]


# A build backend that needs no download. It writes beside its sources, as setuptools does.
BACKEND = """
import pathlib, zipfile
def build_wheel(folder, *_, **__):
    pathlib.Path("built.egg-info").mkdir(exist_ok=True)
    info = "own-1.dist-info/"
    with zipfile.ZipFile(folder + "/own-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("own.pth", str(pathlib.Path.cwd()))
        about = "Metadata-Version: 2.1\\nName: own\\nVersion: 1\\nRequires-Dist: leaf<1.1"
        wheel.writestr(info + "METADATA", about)
        wheel.writestr(info + "WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true")
        wheel.writestr(info + "entry_points.txt", "[console_scripts]\\ntrain = own:main")
        wheel.writestr(info + "RECORD", "")
    return "own-1-py3-none-any.whl"
build_editable = build_wheel
"""
OWN = {
    "backend.py": BACKEND,
    "own.py": "def main():\n    import leaf\n    print(leaf.VERSION)",
    "pyproject.toml": 'build-system = {requires=[], build-backend="backend", backend-path=["."]}',
}


def test_a_local_project_brings_its_dependencies_and_stays_out_of_the_cache(top, write, run_in):
    write(OWN, top / "lib")
    files = sorted(write({"app/requirements.txt": "-e ../lib"}).rglob("*"))
    lock = read_lock(top / "app", top)
    assert (lock.versions, lock.local_projects) == ({"leaf": "1.0"}, ("lib",))
    assert sorted(top.rglob("*")) == files
    install_local_projects(lock, top, own := top.parent / "site")
    assert (
        run_in(lock, f"import site; site.addsitedir({str(own)!r}); import own; own.main()") == "1.0"
    )
    assert str(interpreter(lock)) in (own / "bin/train").read_text()
    assert run_in(lock, "from importlib.util import find_spec; print(find_spec('own'))") == "None"


def test_a_folder_outside_the_repository_counts_by_its_content(top, write, run_in):
    write({"requirements.txt": "-e ../lib"})
    write(OWN, top.parent / "lib")
    first = read_lock(top, top)
    write({"own.py": "DEPTH = 4"}, top.parent / "lib")
    second = read_lock(top, top)
    assert (first.local_projects, first.versions["leaf"]) == ((), "1.0")
    assert first.versions["own"] != second.versions["own"]
    assert run_in(second, "import own; print(own.DEPTH)") == "4"


def test_a_git_branch_is_pinned_to_its_commit(top, write):
    library = write(OWN, top.parent / "lib")
    git = ["git", "-C", library, "-c", "user.name=T", "-c", "user.email=t@example.org"]
    subprocess.run([*git, "init", "-qb", "main"], check=True)
    write({"requirements.txt": f"-e git+{library.as_uri()}@main#egg=own"})
    for message in ("first", "second"):
        subprocess.run([*git, "add", "."], check=True)
        subprocess.run([*git, "commit", "--allow-empty", "-qm", message], check=True)
        commit = subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()
        lock = read_lock(top, top)
        assert commit in lock.versions["own"]
    assert move_pins(lock, ["base==1.0"]).versions["own"] == lock.versions["own"]
    assert interpreter(lock).exists()


def test_no_password_is_stored_or_shown(top, write, run_in, monkeypatch):
    private = top.parent / "private"
    wheel = write_wheel(private / "direct", "direct", "1.0")
    write_wheel(private / "rare", "rare", "1.0")
    monkeypatch.setenv("TOKEN", "made-up-secret")
    with serve_index(private, "team:made-up-secret") as server:
        url = server.url.replace("//", "//team:${TOKEN}@")
        direct = f"direct @ {url}/direct/{wheel.name}?key=made-up-secret"
        write({"requirements.txt": f"--extra-index-url {url}\nrare==1.0\n{direct}"})
        lock = move_pins(read_lock(top, top), ["leaf==1.0"])
        assert run_in(lock, "import rare, direct; print(rare.VERSION)") == "1.0"
        monkeypatch.setenv("TOKEN", "made-up-secret-that-expired")
        write({"requirements.txt": f"-i {url}\nrare==1.0"})
        with pytest.raises(UserError, match=r"refused the login \(401") as error:
            read_lock(top, top)
    assert "made-up" not in f"{error.value} {lock} {lock.versions} {lock.pins}"
    for path in (top.parent / "cache").rglob("*"):
        assert "made-up" not in path.name
        assert not path.is_file() or path.is_symlink() or b"made-up" not in path.read_bytes()


def test_no_token_in_a_path_is_stored_or_shown(top, write, run_in, monkeypatch):
    private = top.parent / "private/made-up-token"
    wheel = write_wheel(private / "files", "direct", "1.0")
    write_wheel(private / "simple/rare", "rare", "1.0")
    monkeypatch.setenv("TOKEN", "made-up-token")
    with serve_index(private.parent) as server:
        url = f"{server.url}/${{TOKEN}}"
        pins = f"-i {url}/simple\nrare==1.0\ndirect @ {url}/files/{wheel.name}"
        lock = read_lock(write({"requirements.txt": pins}), top)
        assert run_in(lock, "import rare, direct; print(rare.VERSION)") == "1.0"
        with pytest.raises(UserError, match="404") as missing:
            move_pins(lock, [f"direct @ {server.url}/made-up-other/{wheel.name}"])
    with pytest.raises(UserError, match="cannot reach") as closed:
        releases_between(lock, "rare", "1.0", "2.0")
    printed = mask(f"Looking in {server.url}/made-up-token/simple/rare/.")
    assert printed == f"Looking in {server.url}/****/simple/rare/."
    assert "made-up" not in f"{missing.value} {closed.value} {lock.versions}"
    for path in (top.parent / "cache").rglob("*"):
        assert not path.is_file() or path.is_symlink() or b"made-up" not in path.read_bytes()


@pytest.mark.parametrize("url", ["https://a.invalid/{}/a.whl", "https://a.invalid/a.whl?build={}"])
def test_urls_that_differ_only_in_what_is_masked_are_different_releases(url):
    old, new = (Pin("a", url=url.format(x)).shown for x in ("first", "second"))
    assert old != new and "first" not in old
