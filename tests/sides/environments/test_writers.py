"""Writing each kind of lock, against an index of made-up packages."""

import json

import pytest

from boostdrift.sides.environments.locks import read_lock
from boostdrift.sides.environments.writers import writer_of
from boostdrift.sides.environments.writers.drafts import Draft
from boostdrift.support.errors import UserError
from tests.ranged_locks import assert_accepted, write_ranged_lock

OLD = {"trees": "1.0", "base": "1.0", "other": "1.0", "numpy": "1.0"}
RANGES = {"trees": "", "other": "", "numpy": "<2.1"}
KINDS = [
    "requirements",
    "uv",
    "pylock",
    pytest.param("poetry", marks=pytest.mark.slow),
    pytest.param("pipenv", marks=pytest.mark.slow),
]


def upgraded(file, ceilings):
    top = file.parent
    writer_of(file).write(Draft(file, top, read_lock(top, top, named=file.name)), ceilings)
    return read_lock(top, top, named=file.name)


@pytest.mark.parametrize("kind", KINDS)
def test_packages_move_as_far_as_the_ranges_and_ceilings_allow(top, index, kind, monkeypatch):
    # Poetry and Pipenv themselves come from the usual index.
    monkeypatch.delenv("PIP_INDEX_URL")
    file = write_ranged_lock(top, kind, OLD, RANGES, index.url)
    others = {path: path.read_bytes() for path in top.iterdir() if path != file}
    draft = Draft(file, top, read_lock(top, top))
    assert writer_of(file).own_ranges(draft)["numpy"] == "<2.1"

    # A ceiling on a dependency also holds back the package that needs more of it.
    lock = upgraded(file, {"trees": None, "base": "1.5", "numpy": None})
    assert lock.versions == OLD | {"base": "1.5", "numpy": "2.0"}
    lock = upgraded(file, {"trees": None})
    assert lock.versions == OLD | {"trees": "2.0", "base": "2.0", "leaf": "1.1", "numpy": "2.0"}
    assert all(pin.hashes for pin in lock.pins)
    assert {path: path.read_bytes() for path in top.iterdir() if path != file} == others
    assert_accepted(file, kind)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_requirements_file_changes_only_in_its_versions(top, write, encoding, newline):
    text = (
        "Other == {other}  # other==1.0 was slow\n\n# Für die Modelle\n-r more.txt\n"
        "numpy=={numpy} ; python_version >= '3'  # Ours\nnumpy==1.0; python_version < '3'\n"
        "pytest==1.*\n"
    )
    file = write({"more.txt": "frames[plots]==1.0\nleaf==1.0"}) / "requirements.txt"
    file.write_text(text.format(other="1.0", numpy="1.0"), encoding, newline=newline)
    upgraded(file, dict.fromkeys(["other", "numpy", "leaf", "pytest"]))
    expected = text.format(other="2.0", numpy="2.1").replace("\n", newline)
    assert file.read_bytes() == expected.encode(encoding)
    assert (top / "more.txt").read_text() == "frames[plots]==1.0\nleaf==1.1"


def test_a_file_of_direct_pins_gains_a_pin_only_to_hold_a_package_back(write):
    file = write({"requirements.txt": "trees==1.0"}) / "requirements.txt"
    upgraded(file, {"trees": None, "base": None})
    assert file.read_text() == "trees==2.0"
    upgraded(file, {"leaf": "1.1"})
    assert file.read_text() == "leaf==1.1\ntrees==2.0"


def test_the_pins_of_the_file_that_it_is_compiled_from_move_too(top, write):
    write({"requirements.in": "other==1.0\n", "requirements.txt": "other==1.0\n    # via -r x\n"})
    upgraded(top / "requirements.txt", {"other": None})
    assert (top / "requirements.in").read_text() == "other==2.0\n"


def test_a_pylock_keeps_its_comments_and_markers(top, index):
    file = write_ranged_lock(top, "pylock", OLD, RANGES, index.url)
    head = '# Ours\n[[packages]]\nname = "other"  # Slow\nmarker = "os_name != \'java\'"\n'
    text = file.read_text().replace('[[packages]]\nname = "other"\n', head)
    file.write_text(f"{text}\n[tool.team]\nowner = 'data'\n")
    before = file.read_text().splitlines()
    upgraded(file, {"other": None, "numpy": None})
    changed = [
        new for old, new in zip(before, file.read_text().splitlines(), strict=True) if old != new
    ]
    assert [line.partition(" ")[0] for line in changed] == ["version", "wheels"] * 2


@pytest.mark.slow
def test_the_development_packages_of_a_pipfile_stay_consistent(top, index, monkeypatch):
    monkeypatch.delenv("PIP_INDEX_URL")
    file = write_ranged_lock(top, "pipenv", {"base": "1.0"}, {"base": ""}, index.url)
    document = json.loads(file.read_text())
    document["develop"] = document["default"] | {"trees": {"version": "==1.0", "hashes": []}}
    file.write_text(json.dumps(document))
    with (top / "Pipfile").open("a") as pipfile:
        pipfile.write('[dev-packages]\ntrees = "<2"\n')
    assert upgraded(file, {"base": None}).versions == {"base": "1.5"}
    assert json.loads(file.read_text())["develop"]["base"]["version"] == "==1.5"


def test_a_file_that_has_no_writer_is_refused(top):
    with pytest.raises(UserError, match=r"cannot write pyproject\.toml\. It writes these locks"):
        writer_of(top / "pyproject.toml")
