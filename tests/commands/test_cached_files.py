"""A cache that Git ignores must not hide an upgrade, and data must still reach both sides."""

import os
import sys

import pytest

from boostdrift.check.check import run_check
from boostdrift.check.choosing import revision_and_workspace
from boostdrift.commands import command_runs
from boostdrift.commands.cached_files import MOST_GROUPS, notes_on_files, without_caches
from boostdrift.commands.command import pair_commands
from boostdrift.commands.command_runs import CommandRuns
from boostdrift.commands.run import run_on
from boostdrift.sides.request import Request
from boostdrift.support.scratch import scratch_folder
from tests.checkouts import put, save
from tests.commands.teams import compare, script, team
from tests.projects import contents, run

slow = pytest.mark.slow
IGNORED = "data/\ncache/\n*.csv\n*.done\n.env\n"
LOAD = "[ -f data/f.csv ] || cp data/raw.csv data/f.csv; cat data/f.csv"
RAW = {"data/raw.csv": "1"}


@pytest.fixture
def started(monkeypatch):
    """Each run of a command, which can leave no trace of its own."""
    runs = []

    def counted(*arguments):
        runs.append(run_on(*arguments))
        return runs[-1]

    monkeypatch.setattr(command_runs, "run_on", counted)
    return runs


def check_here(folder, monkeypatch, revision, *words):
    monkeypatch.chdir(folder)
    request = Request(list(words))
    with scratch_folder() as scratch:
        return run_check(revision_and_workspace(revision, request, scratch), request)


@pytest.fixture
def search(tmp_path, monkeypatch, started):
    """Gives a shell script's command as it would be judged, its notes, and how often it ran."""

    def searched(text, files, timeout=60):
        start = "set -e\n"
        tracked = {"go.sh": start + text, ".gitignore": IGNORED, "requirements.txt": "six==1.17.0"}
        folder = team(tmp_path, tracked)
        put(folder, files)
        for age, name in enumerate(files):
            os.utime(folder / name, (age, age))
        monkeypatch.chdir(folder)
        (tmp_path / "scratch").mkdir()
        request, runs = Request(["sh", "go.sh"]), CommandRuns(timeout)
        sides = revision_and_workspace("main", request, tmp_path / "scratch")
        (command,) = without_caches(next(pair_commands(sides, request)), sides, runs)
        both = runs.on_both(command, sides)
        assert both[0].error is None
        return command, " ".join(notes_on_files(command, both, sides)), len(started)

    return searched


def test_data_costs_one_failing_trial_and_is_named(search):
    command, notes, runs = search("cat raw.csv", {"raw.csv": "1", "unused.csv": "2"})
    assert (command.without, runs) == (set(), 3)
    assert notes.endswith("was not judged: raw.csv.")


def test_a_file_outside_the_repository_is_named_and_left_alone(search, tmp_path):
    (outside := tmp_path / "features.csv").write_text("old")
    assert search(f"python -c \"open('{outside}')\"", {})[1].endswith(f": {outside}.")
    assert outside.exists()


KINDS = {
    "beside its data": (LOAD, RAW | {"data/f.csv": "old"}, {"data/f.csv"}),
    "older than its data": (
        f"cat data/raw.csv b.csv c.csv; {LOAD}",
        {"data/f.csv": "old", "b.csv": "1", "c.csv": "1"} | RAW,
        {"data/f.csv"},
    ),
    "made from another": (
        f"[ -f g.csv ] || {{ {LOAD} > g.csv; }}; cat g.csv",
        RAW | {"data/f.csv": "old", "g.csv": "old"},
        {"data/f.csv", "g.csv"},
    ),
    "known by its folder": (
        "[ -d cache ] || { mkdir cache; cp data/raw.csv cache/f; }; cat cache/f",
        RAW | {"cache/f": "old", "cache/junk": "old"},
        {"cache", "cache/f", "cache/junk"},
    ),
    "known by a stamp": (
        "[ -f f.done ] || { cp data/raw.csv f.csv; touch f.done; }; cat f.csv",
        RAW | {"f.csv": "old", "f.done": "", "other.csv": ""},
        {"f.csv", "f.done"},
    ),
    "a target of make": (
        "printf 'f.csv: data/raw.csv\\n\\tcp $< $@' | make -sf -; cat f.csv",
        RAW | {"f.csv": "old"},
        {"f.csv"},
    ),
    "skipped by a toy table": (
        f"cat data/raw.csv || exit 0; {LOAD}",
        RAW | {"data/f.csv": "old"},
        {"data/f.csv"},
    ),
    "not ignored": (
        "[ -f f.txt ] || cp data/raw.csv f.txt; cat f.txt",
        RAW | {"f.txt": "old"},
        {"f.txt"},
    ),
    "one that cannot be read any more": (
        f"{LOAD}; grep -q 1 data/f.csv",
        RAW | {"data/f.csv": "damaged"},
        {"data/f.csv"},
    ),
    "none, since a download fails": (
        "[ -f data/raw.csv ] || false > data/raw.csv; cat data/raw.csv",
        RAW,
        set(),
    ),
    "none, since it names a program": ("$(cat t.csv || echo absent)", {"t.csv": "true"}, set()),
    "one that the upgrade cannot make": (
        "[ -f f.csv ] || grep old RELEASE.md > f.csv; cat f.csv",
        {"f.csv": "old"},
        {"f.csv"},
    ),
}


@pytest.mark.parametrize("kind", KINDS)
def test_the_caches_are_taken_out(search, kind):
    text, files, caches = KINDS[kind]
    assert search(text, files)[0].without == caches


@slow
def test_many_files_take_a_bounded_number_of_trials(search):
    rows = {f"data/{n}.csv": "1" for n in range(200)}
    parts = {f"cache/{n}/f": "old" for n in range(200)}
    text = """
    cat $(seq -f data/%g.csv 0 199)
    [ -f cache/0/f ] || for n in $(seq 0 199); do mkdir -p cache/$n; echo 1 > cache/$n/f; done
    cat cache/*/f
    """
    command, notes, runs = search(text, rows | parts)
    assert command.without == set(parts) and runs <= 4 + 2 * MOST_GROUPS
    assert "data/0.csv, data/1.csv, data/10.csv and 197 more" in notes


def test_settings_are_never_taken_out(search, started):
    text = "cat .env data/local.yaml || echo uploaded; cat data/raw.csv"
    search(text, RAW | {".env": "UPLOAD=no", "data/local.yaml": "upload: no"})
    assert len(started) > 2 and not any(run.finished.printed("uploaded") for run in started)


@slow
def test_a_file_that_takes_too_long_to_make_is_not_taken_for_data(search):
    command, _, _ = search("cat f.csv || sleep 600", {"f.csv": "old"}, timeout=5)
    assert command.timed_out_without == ("f.csv",)


STEPS = """
from sklearn.linear_model import Ridge

def prepare(rows):
    return rows.drop(columns=["a", "b"] * NEW)

def features(path):
    return prepare(pd.read_csv(path)).to_numpy()
"""
CACHING = {
    "a file": """
        if not Path("f.csv").exists():
            prepare(pd.read_csv("data/raw.csv")).to_csv("f.csv", index=False)
        Ridge().fit(pd.read_csv("f.csv"), y)
    """,
    "joblib": """
        from joblib import Memory
        Ridge().fit(Memory("cache", verbose=0).cache(features)("data/raw.csv"), y)
    """,
    "a file that is saved again": """
        try:
            rows = pd.read_csv("f.csv")
        except FileNotFoundError:
            rows = prepare(pd.read_csv("data/raw.csv"))
        rows.to_csv("f.csv", index=False)
        Ridge().fit(rows, y)
    """,
}


def after_a_run(tmp_path, text):
    """The team has run its script on main, and then made the upgrade."""
    train = "from steps import *" + script(text)
    files = {"steps.py": script(STEPS), "train.py": train, ".gitignore": IGNORED}
    folder = team(tmp_path, files, {})
    (folder / "data").mkdir()
    run(folder, sys.executable, "-c", script("X.to_csv('data/raw.csv', index=False)"))
    run(folder, sys.executable, "train.py")
    put(folder, {"RELEASE.md": "new"})
    return folder


@slow
@pytest.mark.parametrize("kind", CACHING)
def test_cached_features_do_not_hide_harm(tmp_path, kind):
    before = contents(folder := after_a_run(tmp_path, CACHING[kind]))
    report = compare(folder, status=1)
    assert report.reasons["train.py/Ridge"] == "worse"
    assert "each side made its own: " in report.markdown and "data/raw.csv" in report.markdown
    assert contents(folder) == before


@slow
def test_a_stale_cache_does_not_block_a_harmless_change(tmp_path):
    folder = after_a_run(tmp_path, CACHING["a file"])
    run(folder, sys.executable, "-c", script("(X + 1).to_csv('f.csv', index=False)"))
    put(folder, {"RELEASE.md": "harmless"})
    assert "f.csv. If they are an old cache, delete them" in compare(folder, status=0).text


@slow
def test_a_stand_in_for_missing_data_does_not_hide_harm_to_the_real_data(tmp_path):
    text = """
        if not Path("data/raw.csv").exists():
            X[["c", "d"]].to_csv("data/raw.csv", index=False)
        rows = pd.read_csv("data/raw.csv")
        Ridge().fit(prepare(rows) if "a" in rows else rows, y)
    """
    report = compare(after_a_run(tmp_path, text), status=1)
    assert report.reasons == {"train.py/Ridge (files as found)": "worse"}


@slow
def test_a_folder_that_is_read_whole_is_not_tried_file_by_file(tmp_path, monkeypatch, started):
    text = """
        rows = pd.concat(map(pd.read_csv, sorted(Path("data").glob("*.csv"))))
        Ridge().fit(rows, rows.a)
    """
    folder = after_a_run(tmp_path, text)
    put(folder, {f"data/{n}.csv": f"a,b,c,d\n{n},1,2,3" for n in range(300)})
    assert check_here(folder, monkeypatch, None, "python", "train.py").passed
    assert len(started) <= 6


@slow
def test_outputs_that_dvc_makes_again_need_no_trial(tmp_path, monkeypatch, started):
    stages = """
    stages:
      prepare: {cmd: echo 1 > f.csv, outs: [f.csv]}
      train: {cmd: python train.py, deps: [f.csv]}
    """
    files = {
        "train.py": script(STEPS) + "open('f.csv').read(), Ridge().fit(X, y)",
        "dvc.yaml": stages,
        ".dvc/config": "[core]\nanalytics = false\ncheck_update = false",
        ".dvc/.gitignore": "/tmp\n/cache",
        ".gitignore": "/f.csv\n",
    }
    run(folder := team(tmp_path, files, {}), "dvc", "repro")
    save(folder, {})
    put(folder, {"RELEASE.md": "harmless"})
    found = check_here(folder, monkeypatch, "HEAD", "dvc", "repro")
    assert (found.passed, len(started)) == (True, 2)
    assert found.notes == ["These written files were not compared: dvc.lock."]
