"""What `init` learns of a table is printed and written, and the pipeline reads by it."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

from boostdrift.cli.main import app
from boostdrift.data.files import read_features, read_table
from boostdrift.settings.project import Project
from boostdrift.support import archive


@pytest.fixture
def init(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def init(header, rows, options=""):
        Path("t.csv").write_text("\n".join([header, *rows]))
        arguments = ["init", "p", "--data", "t.csv", "--target", "y", *options.split()]
        return CliRunner().invoke(app, arguments)

    return init


def written():
    settings = Project(Path("p")).params.read["t"]
    return settings, read_table(settings, Path("p"))


def test_what_was_inferred_is_kept_for_new_rows(init):
    rows = [f"{x % 28 + 1}/01/1970;01/{x % 28 + 1}/1970;{x % 7},5;{x % 2}" for x in range(40)]
    output = init("Sales\nordered;paid;price;y", rows).output
    assert "separator ';', header_row 2, decimal ',', date_format '%d/%m/%Y' in 'ordered'" in output
    settings, table = written()
    Path("new.csv").write_text("ordered,paid,price\n01/02/1970,01/02/1970,1.234\n")
    saved = archive.loads(archive.dumps(settings.spelling))
    new = read_features("new.csv", table.schema, saved)
    assert [new.feature(position)[0] for position in range(3)] == [31, 1, 1234]


def test_columns_that_agree_share_a_setting(init):
    init("day\tx\ty", [f"{x % 28 + 1}.01.2020\t{x % 7}.5\t{x % 2}" for x in range(40)])
    settings, _ = written()
    assert (settings.separator, settings.decimal) == ("\t", ".")
    assert (settings.date_format, settings.per_column) == ("%d.%m.%Y", {})


SENSOR = [f"{900 + 7 * x},{x % 9 - 4},{-200 if x % 5 == 0 else x / 8}" for x in range(60)]


def test_a_number_that_marks_gaps_is_pointed_out(init):
    (warning,) = [x for x in init("a,b,y", SENSOR).output.splitlines() if "mark gaps" in x]
    assert ": -200 in 12 rows of 'y'." in warning
    assert "drop_missing_target" in warning


def test_rows_without_a_target_are_left_out(init):
    assert "--drop-missing-target" in init("a,b,y", SENSOR, "--missing y=-200").output
    assert "mark gaps" not in init("a,b,y", SENSOR, "--missing y=-200 --drop-missing-target").output
    assert written()[1].target.tolist() == [x / 8 for x in range(60) if x % 5]


def test_a_ranking(init):
    rows = [f"q{x // 5},{x % 7},{x % 3}" for x in range(100)]
    assert "--group COLUMN" in init("query,x,y", rows, "--task ranking").output
    assert "'y': ranking" in init("query,x,y", rows, "--task ranking --group query").output
    assert written()[1].schema.task.name == "ranking"
    models = {case.model for case in Project(Path("p")).cases.values()}
    assert models == {"baseline", "xgboost", "lightgbm", "catboost"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--target b", "--target takes one value, got 'y', 'b'"),
        ("--weight a --weight b", "--weight takes one value"),
        ("--decimal a=;", "--decimal: ';' is not a choice"),
        ("--decimal c=,", "no column 'c'"),
        ("--header-row first", "--header-row: should be a valid integer"),
        ("--column a=nmber", "--column: 'nmber' is not a choice"),
    ],
)
def test_a_bad_option(init, options, message):
    result = init("a,b,y", SENSOR, options)
    assert (result.exit_code, Path("p").exists()) == (2, False)
    assert message in result.output


def test_a_few_ages_in_a_row_are_no_row_numbers(init):
    init("number,age,y", [f"{x + 1},{x + 20},{x % 3}" for x in range(40)])
    assert written()[0].columns == {"number": "ignore", "age": "number"}


def test_a_wide_table_keeps_the_roles_that_were_asked_for(init):
    header = ",".join(["Code", *(f"x{x}" for x in range(250)), "y"])
    rows = [f"00{x % 7}," + f"{x % 3}," * 250 + f"{x % 2}" for x in range(60)]
    init(header, rows, "--column code=number")
    settings, table = written()
    assert (settings.columns, table.schema.columns[0].kind) == ({"Code": "number"}, "number")


def test_a_terminal_that_lacks_a_letter(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("t.csv").write_text("\n".join(["Größe,b,y", *SENSOR]), encoding="utf-8")
    result = CliRunner(charset="ascii").invoke(app, ["init", "p", "--data=t.csv", "--target=y"])
    assert (result.exit_code, "Gr\\xf6\\xdfe" in result.output) == (0, True)


def test_the_widest_table_takes_little_memory(tmp_path):
    values = np.random.default_rng(0).normal(size=(30, 20_000))
    header = ",".join([*(f"x{x}" for x in range(19_999)), "y"])
    np.savetxt(tmp_path / "t.csv", values, "%.3f", ",", header=header, comments="")
    code = (
        "from boostdrift.cli.main import app;"
        "app(['init', 'p', '--data', 't.csv', '--target', 'y'], standalone_mode=False);"
        "print(next(x.split()[1] for x in open('/proc/self/status') if 'VmHWM' in x))"
    )
    if not Path("/proc/self/status").exists():
        pytest.skip("the peak of memory is read from Linux's /proc")
    output = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)
    assert int(output.split()[-1]) < 500_000
    assert "19,969 more" in output
