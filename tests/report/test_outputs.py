import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest

from boostdrift.report.outputs import Outputs
from boostdrift.support.errors import UserError
from tests.report import samples
from tests.report.samples import delivered

# What release 0.1.0 wrote, which schema 1 promises for good.
PROBE_KEYS = "id library verdict traits largest error cause params"
COMPARISON_KEYS = {
    None: "schema passed margin python libraries moved_pins cases probes saved_models added "
    "removed unjudged_files revision notes failing",
    "cases": "id verdict metric higher_is_better skipped old new change interval replicates error "
    "movement seed_movement seed_change split_spread differences new_warnings ratios "
    "timed_together cause responsible repeatable",
    "probes": PROBE_KEYS,
    "saved_models": "id direction format verdict metric saved_score loaded_score error",
}
HISTORY_KEYS = {
    None: "schema package python bisected metrics releases",
    "releases": "version previous error scores cases probes companions moved",
}
PROGRAM = """
import sys
from pathlib import Path
from boostdrift.check.findings import Comparison
from boostdrift.report.outputs import Outputs

outputs = Outputs(Path(sys.argv[1]), Path(sys.argv[2]))
outputs.clear()
outputs.deliver(Comparison("pass", True, 0.01, ["3.12"] * 2, ["價.txt"] * 2, {}))
assert not {"jinja2", "matplotlib", "numpy", "pydantic"} & set(sys.modules)
"""


def run_program(*paths, **options):
    command = [sys.executable, "-c", PROGRAM, *map(str, paths)]
    return subprocess.run(command, check=True, **{"stderr": subprocess.PIPE} | options)


@pytest.mark.parametrize(
    ("make", "keys", "new"),
    [
        (samples.passing, COMPARISON_KEYS, {"decision": "pass", "concerns": []}),
        (samples.history, HISTORY_KEYS, {"newest_passing": "2.3.3"}),
    ],
)
def test_the_json_keeps_every_key_of_schema_1(make, keys, new, tmp_path):
    text = delivered(make(), tmp_path)["json"]
    document = json.loads(text)
    for name, expected in keys.items():
        assert set(expected.split()) <= set(document[name][0] if name else document)
    assert {key: document[key] for key in ("schema", *new)} == {"schema": 1, **new}
    assert '"pairs"' not in text


def test_odd_numbers_and_file_names_still_give_every_report(tmp_path):
    case = samples.judged("a\udc80", "worse", float("inf"), (0.1, float("nan")))
    case = replace(case, pairs=[[1.0, float("nan")], [2.0, 3.0]])
    found = replace(samples.blocked("worse"), cases=[case])
    (written,) = json.loads(delivered(found, tmp_path, verbose=True)["json"])["cases"]
    assert (written["id"], written["change"], written["interval"]) == ("a\udc80", None, [0.1, None])


def test_clearing_leaves_no_earlier_report_and_keeps_a_link(tmp_path):
    plain, target, link = (tmp_path / name for name in ("a.json", "target.md", "link.md"))
    for path in (plain, target):
        path.write_text("PASS")
    link.symlink_to(target)
    outputs = Outputs(plain, link, tmp_path / "new/page.html")
    outputs.clear()
    assert not plain.exists()
    assert not outputs.html.exists()
    assert target.read_text() == ""
    outputs.deliver(samples.blocked("worse"))
    assert link.is_symlink()
    assert target.read_text().startswith("**FAIL")


@pytest.mark.parametrize("bad", [".", "file/report.md"])
def test_a_target_that_cannot_be_written_is_found_before_the_check(bad, tmp_path):
    earlier = [tmp_path / "a.json", tmp_path / "a.html"]
    for path in (*earlier, tmp_path / "file"):
        path.write_text("PASS")
    with pytest.raises(UserError, match="cannot be written to"):
        Outputs(earlier[0], tmp_path / bad, earlier[1]).clear()
    assert not any(path.exists() for path in earlier)


def test_two_reports_cannot_share_a_file(tmp_path):
    with pytest.raises(UserError, match="two reports"):
        Outputs(tmp_path / "a", tmp_path / "a").clear()


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="It needs a device that is always full.")
def test_a_full_disk_leaves_no_report_and_prints_no_decision(tmp_path, capsys):
    with pytest.raises(UserError, match="No space left"):
        Outputs(tmp_path / "a.json", Path("/dev/full")).deliver(samples.passing())
    assert not list(tmp_path.iterdir())
    assert not capsys.readouterr().out


def test_a_named_pipe_gets_the_report(tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    outputs = Outputs(pipe)
    outputs.clear()
    with ThreadPoolExecutor() as pool:
        read = pool.submit(pipe.read_text)
        outputs.deliver(samples.passing())
        assert json.loads(read.result())["passed"]


def test_standard_output_as_a_target_holds_that_report_alone(tmp_path):
    log = tmp_path / "log"
    log.write_text("earlier\n")
    with log.open("a") as stream:
        environment = os.environ | {"PYTHONIOENCODING": "ascii"}
        done = run_program("/dev/stdout", tmp_path / "a.md", stdout=stream, env=environment)
    assert json.loads(log.read_bytes().removeprefix(b"earlier\n"))["passed"]
    assert log.read_bytes().startswith(b"earlier\n")
    assert done.stderr.startswith(b"PASS")


def test_a_reader_that_stops_early_changes_nothing(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    done = run_program(tmp_path / "a.json", tmp_path / "a.md", stdout=writer)
    os.close(writer)
    assert not done.stderr
    assert (tmp_path / "a.md").read_text("utf-8").startswith("**PASS")
