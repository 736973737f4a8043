"""What an `accept` entry covers. The packages are tiny, and made up."""

import json
from pathlib import Path
from tempfile import mkdtemp

import pytest

from boostdrift.check.choosing import revision_and_workspace
from boostdrift.check.evidence.upgrade import Upgrade
from boostdrift.sides.request import Request
from tests.checkouts import git, put, repository, save
from tests.commands.teams import compare, pins, script, team
from tests.locks import serve_index, write_wheel

RELEASES = {
    "trees": {"1.0": ["base<2"], "2.0": ["base>=2"], "3.0": ["base>=2"]},
    "base": {"1.0": [], "2.0": []},
    "xgboost": {"1.0": []},
    "xgboost-cpu": {"1.0": []},
}


@pytest.fixture(scope="module")
def lock(tmp_path_factory):
    folder = tmp_path_factory.mktemp("index")
    for name, releases in RELEASES.items():
        for version, needs in releases.items():
            write_wheel(folder / name, name, version, needs)

    def lock(trees="1.0", more=""):
        base = "1.0" if trees == "1.0" else "2.0"
        return {"requirements.txt": f"-i {index.url}\ntrees=={trees}\nbase=={base}\n{more}"}

    with serve_index(folder) as index:
        yield lock


def accepting(*upgrades, name="*"):
    entries = [{"id": name, "upgrade": x, "reason": "It is known"} for x in upgrades]
    return {"boostdrift.yaml": json.dumps({"compare": {"accept": entries}})}


@pytest.fixture
def folder(tmp_path, lock, monkeypatch):
    monkeypatch.chdir(repository(tmp_path / "team", lock() | {"train.py": "pass"}))
    return Path.cwd()


def upgrade(folder, base="HEAD"):
    scratch = Path(mkdtemp(dir=folder.parent))
    return Upgrade(revision_and_workspace(base, Request(command=["true"]), scratch))


def test_a_plain_upgrade_is_named_by_its_pin_although_a_dependency_moves_along(folder, lock):
    put(folder, lock("2.0"))
    assert upgrade(folder).to_accept(["trees"]) == "trees==2.0"


def test_a_change_keeps_its_name_through_a_rebase_and_loses_it_with_a_further_edit(folder, lock):
    git(folder, "checkout", "-qb", "change")
    put(folder, lock("2.0") | {"train.py": "print()"})
    named = upgrade(folder, "main").to_accept(["trees"])
    assert named.startswith("trees==2.0 change==")
    save(folder, accepting(named))
    git(folder, "checkout", "-q", "main")
    save(folder, {"other.py": "pass"})
    git(folder, "checkout", "-q", "change")
    git(folder, "rebase", "-q", "main")
    put(folder, {"report.json": "{}"})
    assert upgrade(folder, "main").is_all(named.split())
    put(folder, {"train.py": "print(1)"})
    assert not upgrade(folder, "main").is_all(named.split())


def test_an_entry_for_an_edit_does_not_cover_the_next_edit_on_the_same_base(folder):
    put(folder, {"train.py": "print()"})
    put(folder, accepting(upgrade(folder).to_accept([])))
    assert upgrade(folder).entries()
    put(folder, {"train.py": "print(1)"})
    assert not upgrade(folder).entries()


def test_an_old_entry_does_not_cover_a_return_to_its_release(folder, lock):
    save(folder, lock("2.0") | accepting("trees==2.0"))
    save(folder, lock("3.0"))
    put(folder, lock("2.0"))
    assert upgrade(folder).used_up() and not upgrade(folder).entries()
    put(folder, accepting("trees==2.0", "trees==2.0"))
    assert upgrade(folder).entries()


@pytest.mark.parametrize(("old", "new"), [("2.0", "3.0"), ("3.0", "2.0")])
def test_an_entry_can_be_merged_ahead_of_its_change(folder, lock, old, new):
    save(folder, lock(old))
    save(folder, accepting(f"trees=={new}"))
    put(folder, lock(new))
    assert upgrade(folder).entries()


def test_an_old_entry_does_not_cover_another_build_of_its_release(folder, lock):
    save(folder, lock(more="xgboost==1.0") | accepting("xgboost==1.0"))
    put(folder, lock(more="xgboost-cpu==1.0"))
    assert not upgrade(folder).entries()


TRAIN = script("""
    import frames, trees
    from sklearn.linear_model import Ridge

    lost = ["a"] * (trees.VERSION == "2.0") + ["b"] * (frames.VERSION == "2.0")
    Ridge().fit(X.drop(columns=lost), y)
""")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("frames", "edit", "is_covered"),
    [("1.1", "lost[:]", True), ("2.0", "lost", False), ("1.0", "[*lost, 'c']", False)],
)
def test_an_entry_covers_the_harm_of_its_own_pins_alone(tmp_path, frames, edit, is_covered):
    def files(trees, frames, lost):
        releases = {"trees": trees, "frames": frames}
        wheels = [f"{x} @ {write_wheel(tmp_path, x, v).as_uri()}" for x, v in releases.items()]
        return {"requirements.txt": pins(*wheels), "train.py": TRAIN.replace("=lost", f"={lost}")}

    change = files("2.0", frames, edit) | accepting("trees==2.0")
    folder = team(tmp_path, files("1.0", "1.0", "lost"), change)
    report = compare(folder, status=int(not is_covered))
    assert [x["verdict"] for x in report.cases.values()] == ["worse"]
    if not is_covered:
        assert "the rest of this change does not pass" in report.text
        put(folder, accepting(report.json["upgrade"]))
        assert "It is known" in compare(folder, status=0).text
