"""Conda's files. The quick tests solve against a made-up channel, and install nothing."""

import json
import pickle

import pytest

from boostdrift.sides.environments.building import dependencies
from boostdrift.sides.environments.conda import channels
from boostdrift.sides.environments.locks import move_pins, read_lock, with_package_of
from boostdrift.sides.environments.releases import releases_between
from boostdrift.sides.environments.unjudged import refuse_unjudged_bumps
from boostdrift.sides.environments.writers import writer_of
from boostdrift.sides.environments.writers.drafts import Draft
from boostdrift.support.errors import UserError
from tests.conda_locks import FILES, run_conda_lock, run_tool, write_conda
from tests.locks import write_wheel

CHANNEL = {
    "python-3.11.1-0": [],
    "python-3.12.1-0": [],
    "pip-24.0-0": ["python"],
    "libblas-3.9.0-mkl": [],
    "libblas-3.9.0-openblas": [],
    "tzdata-2025d-0": [],
    "numpy-1.0-0": ["python", "libblas", "tzdata"],
    "numpy-2.0-0": ["python", "libblas", "tzdata"],
    "numpy-2.1-0": ["python", "libblas", "tzdata"],
    "trees-1.0-0": ["python", "numpy <2"],
    "trees-2.0-0": ["python", "numpy >=2"],
    "trees-3.0-0": ["python >=3.12", "numpy >=2"],
    "py-xgboost-2.0-0": ["python"],
    "py-xgboost-3.0-0": ["python"],
}


@pytest.fixture(scope="session")
def channel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("channel")
    records = {}
    for stem, depends in CHANNEL.items():
        name, version, build = stem.rsplit("-", 2)
        record = {"name": name, "version": version, "build": build, "build_number": 0}
        records[f"{stem}.conda"] = record | {"depends": depends, "subdir": channels.this_platform()}
    for platform, listed in ((channels.this_platform(), records), ("noarch", {})):
        (folder / platform).mkdir()
        listing = {"info": {"subdir": platform}, "packages": {}, "packages.conda": listed}
        (folder / platform / "repodata.json").write_text(json.dumps(listing))
    return folder


@pytest.fixture
def lock_of(channel, top, write):
    def lock_of(*specs, folder=top, more="", **options):
        text = f"channels: [{channel}]\ndependencies: {json.dumps(specs)}\n{more}"
        write({"environment.yml": text}, folder)
        return read_lock(folder, folder, **options)

    return lock_of


def test_what_the_file_leaves_open_is_resolved_and_said(lock_of):
    lock = lock_of("python=3.11", "trees=1.0", "numpy")
    assert (lock.python, lock.versions["trees"], lock.versions["numpy"]) == ("3.11.1", "1.0", "1.0")
    assert lock.loose == {"python", "numpy", "pip"}
    assert pickle.loads(pickle.dumps(lock)).key == lock.key
    assert lock_of("python=3.11", "trees", python="3.12").versions["trees"] == "3.0"


def test_another_blas_or_variable_is_a_change(lock_of):
    mkl, openblas = (lock_of("numpy", f"libblas=*={build}") for build in ("mkl", "openblas"))
    assert (mkl.versions["libblas"], openblas.versions["libblas"]) == (
        "3.9.0 mkl",
        "3.9.0 openblas",
    )
    assert lock_of("numpy", "libblas=*=mkl", more="variables: {A: 1}").key != mkl.key


def test_a_pin_moves_alone_unless_another_must(lock_of):
    lock = lock_of("python=3.11", "trees=1.0", "numpy=1.0", "py-xgboost=2.0")
    alone = move_pins(lock, ["xgboost==3.0"])
    assert (alone.versions, alone.moved) == (lock.versions | {"xgboost": "3.0"}, {})
    both = move_pins(lock, ["trees==2.0"])
    assert both.moved == {"numpy": ["1.0", "2.1"]}
    assert with_package_of(lock, both, "trees").versions == both.versions
    assert releases_between(lock, "numpy", "1", "2.0") == ["1.0", "2.0"]
    with pytest.raises(UserError, match=r"trees==3\.0 cannot be installed.*Python 3\.11\.1"):
        move_pins(lock, ["trees==3.0"])


def test_a_raised_floor_is_not_taken_for_no_change(lock_of, top):
    old, new = lock_of("numpy>=1", folder=top / "a"), lock_of("numpy>=2", folder=top / "b")
    with pytest.raises(UserError, match="does not say which release"):
        refuse_unjudged_bumps(top / "a", top / "b", top / "a", top / "b", old, new)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("environment.yml", "dependencies: [\n<<<<<<< HEAD", "cannot read environment.yml"),
        ("environment.yml", "dependencies: [{npm: [a]}]", "neither a package"),
        ("environment.yml", "channels: [CHANNEL]\ndependencies: ['numpy=>>']", "not a Conda"),
        ("environment.yml", "channels: [CHANNEL]\ndependencies: [nunpy]", "together.*nunpy"),
        ("environment.yml", "channels: [./absent]\ndependencies: [numpy]", "cannot read a Conda"),
        ("conda-lock.yml", "{package: [], metadata: {platforms: [win-32]}}", "no packages for"),
        ("pixi.lock", "<<<<<<< HEAD", "cannot read pixi.lock"),
    ],
)
def test_bad_files_get_one_line(name, text, message, channel, top, write):
    write({name: text.replace("CHANNEL", str(channel))})
    with pytest.raises(UserError, match=message) as error:
        read_lock(top, top)
    assert "\n" not in str(error.value)


def test_defaults_is_asked_only_for_what_the_other_channels_lack(channel, monkeypatch):
    monkeypatch.setattr(channels, "DEFAULTS", [(channel / "absent").as_uri()])
    listed = [channel.as_uri(), "defaults"]
    assert [package.name for package in channels.solve(listed, ["tzdata"])] == ["tzdata"]
    with pytest.raises(UserError, match="cannot read a Conda channel"):
        channels.solve(listed, ["rare"])


def test_a_requirements_file_beside_it_stays_the_lock(lock_of, write):
    write({"requirements.txt": "base==1.0"})
    assert lock_of("numpy").source == "requirements.txt"


@pytest.mark.upgrades
@pytest.mark.quick
def test_pip_builds_on_condas_packages_and_replaces_one_only_if_it_must(
    top, write, run_in, index, monkeypatch
):
    links = top.parent / "links"
    write_wheel(links, "content", "1.0", ["six>=1.10"])
    write_wheel(links, "content", "2.0", ["six>=99"])
    write_wheel(links, "six", "99.0")
    text = """channels: [conda-forge]
variables: {TEAM: "it's"}
dependencies:
  - python=3.11
  - six=1.16.0
  - pip:
      - -r requirements.txt
"""
    write({"environment.yml": text, "requirements.txt": f"-f {links}\ncontent==1.0\n"})
    write({"lib/python3.11/site-packages/six.py": "raise SystemExit"}, top.parent / "user")
    monkeypatch.setenv("PYTHONUSERBASE", str(top.parent / "user"))
    lock = read_lock(top, top)
    assert [pin.name for pin in lock.pins if not pin.conda] == ["content"]
    code = "import content, os, six; print(six.__version__, os.environ['TEAM'])"
    assert run_in(lock, code) == "1.16.0 it's"
    assert dependencies(lock)["content"] == ["six"]
    newer = move_pins(lock, ["content==2.0"])
    assert run_in(newer, "import six; print(six.VERSION)") == "99.0"
    assert (newer.pin("six").version, newer.versions["conda-six"]) == ("99.0", "1.16.0")


@pytest.mark.upgrades
@pytest.mark.parametrize("kind", ["conda-lock", "pixi"])
def test_a_true_lock_is_installed_as_it_is_unless_it_is_stale(kind, tmp_path, run_in):
    write_conda(tmp_path, kind, {"python": "3.11.*", "six": "==1.16.0"}, ["iniconfig==2.0.0"])
    lock = read_lock(tmp_path, tmp_path)
    assert (lock.source, lock.loose) == (FILES[kind], set())
    code = "import iniconfig, six, sys; print(six.__version__, sys.version_info[1])"
    assert run_in(lock, code) == "1.16.0 11"
    assert run_in(read_lock(tmp_path, tmp_path, python="3.12"), code) == "1.16.0 12"
    source = tmp_path / ("pixi.toml" if kind == "pixi" else "environment.yml")
    original = source.read_text()
    for old, new in (("1.16.0", "1.17.0"), ("2.0.0", "2.1.0")):
        source.write_text(original.replace(old, new))
        with pytest.raises(UserError, match=f"out of date.*{new}"):
            read_lock(tmp_path, tmp_path)


def upgraded(file, ceilings):
    top = file.parent
    writer_of(file).write(Draft(file, top, read_lock(top, top)), ceilings)
    return read_lock(top, top)


@pytest.mark.parametrize(
    "text",
    [
        "dependencies:  # Ours\n  - python=3.11\n  - 'trees=={trees}'  # trees==1.0 is slow\n"
        "  - py-xgboost={xgboost}=0\n  - numpy <3\n",
        "dependencies: [python=3.11, trees=={trees}, py-xgboost {xgboost}, numpy <3]\r\n",
    ],
)
def test_an_environment_file_changes_only_in_its_pins(text, channel, top):
    file, text = top / "environment.yml", f"channels: [{channel}]\n{text}"
    file.write_bytes(text.format(trees="1.0", xgboost="2.0").encode())
    assert writer_of(file).own_ranges(Draft(file, top, read_lock(top, top))) == {"numpy": "<3"}
    upgraded(file, {"python": None, "trees": None, "xgboost": None})
    assert file.read_bytes().decode() == text.format(trees="2.0", xgboost="3.0")

    file.write_bytes(text.format(trees="1.0", xgboost="2.0").encode())
    lock = upgraded(file, {"trees": None, "numpy": "2.0"})
    assert [lock.versions[name] for name in ("trees", "numpy", "xgboost")] == ["2.0", "2.0", "2.0"]


@pytest.mark.upgrades
@pytest.mark.parametrize("kind", FILES)
def test_each_kind_is_upgraded_within_its_ranges_and_accepted_by_its_tool(kind, tmp_path):
    pins = {"python": "3.11.*", "six": "==1.15.0", "pytz": "==2023.3", "joblib": "==1.4.2"}
    write_conda(tmp_path, kind, pins, ["iniconfig==1.1.1"])
    file = tmp_path / FILES[kind]
    source = tmp_path / ("pixi.toml" if kind == "pixi" else "environment.yml")
    text = source.read_text().replace("==2023.3", ">=2023,<2024.2")
    source.write_text(text if kind == "environment" else text.replace("==", ">="))
    before, original = read_lock(tmp_path, tmp_path), source.read_text()

    lock = upgraded(file, {"six": "1.16.0", "pytz": None, "iniconfig": "2.0.0", "python": None})
    moved = {"six": "1.16.0", "pytz": "2024.1", "iniconfig": "2.0.0"}
    assert lock.versions == before.versions | moved
    if kind == "pixi":
        run_tool(tmp_path, "pixi", "lock", "--check")
    if kind == "conda-lock":
        run_conda_lock(tmp_path, "render", "--kind=explicit")
        assert "/six-1.16.0-" in next(tmp_path.glob("conda-*.lock")).read_text()
    assert kind == "environment" or source.read_text() == original
