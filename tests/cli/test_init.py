from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from boostdrift import load_model
from boostdrift.cli.main import app
from boostdrift.data.table import Table
from boostdrift.settings.project import Project
from boostdrift.support.files import shipped
from tests.projects import run

ODD_NAMES = ["a.b", "x[0], 'y'", 'say "${x}"', "no", "1e3", "Größe 😀", "# a: b\\", "${", "<<"]
ON_TABLE = ("--data", "t.csv", "--target", "label")


@pytest.fixture(autouse=True)
def rows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"customer_id": rng.permutation(999)[:150], "x": rng.normal(size=150)})
    rows["town"] = rng.choice(["Köln", "Lyon", None], 150)
    rows["day"] = pd.date_range("2024-01-01", periods=150)
    rows["label"] = np.where(rows.x + rng.normal(0, 0.3, 150) > 0, "stays", "leaves")
    rows.to_csv("t.csv", index=False)
    return rows


def init(*arguments):
    return CliRunner().invoke(app, ["init", *arguments])


def contents(folder="."):
    files = (path for path in Path(folder).rglob("*") if ".git" not in path.parts)
    return {path: path.is_file() and path.read_bytes() for path in files}


def git(*arguments):
    return run(".", "git", *arguments)


def test_from_a_table_to_predictions(rows):
    rows[ODD_NAMES] = np.random.default_rng(1).integers(0, 5, (150, len(ODD_NAMES)))
    rows = rows.rename(columns={"label": "${label}"})
    file, form = "my ${table} [1].csv", {"sep": ";", "decimal": ",", "date_format": "%d/%m/%Y"}
    rows.to_csv(file, index=False, **form)
    result = init("p", "--data", file, "--target", "${label}")
    assert result.exit_code == 0, result.output
    run("p", "dvc", "repro")

    cases = {path.stem for path in Path("p/metrics/main").iterdir()}
    assert cases >= {"baseline", "xgboost", "lightgbm", "catboost", "hist"}
    unsaved = git("-C", "p", "status", "--porcelain", "-uall")
    assert "models/" not in unsaved and "index.html" not in unsaved
    model = load_model("p/models/xgboost/main/xgboost")
    assert (model.predict(rows) == rows["${label}"]).mean() > 0.8
    # These dates alone do not show that the day comes first.
    rows[:3].to_csv("new.csv", index=False, **form)
    assert (model.predict_proba("new.csv") == model.predict_proba(rows)[:3]).all()


def test_roles_are_printed_and_written(rows):
    rows.assign(outcome=rows.label.str.upper(), **dict.fromkeys(ODD_NAMES, 1)).to_csv("t.csv")
    output = init("p", *ON_TABLE).output
    assert "row identifiers: 'Unnamed: 0', 'customer_id'" in output
    assert output.count("gives the target away") == 1
    assert "warning: 'outcome'" in output
    table = Project(Path("p")).params.read["t"]
    assert (table.file, table.task) == ("data/t.csv", "binary")
    assert table.columns == {
        **{"Unnamed: 0": "ignore", "customer_id": "ignore", "x": "number", "town": "category"},
        **{"day": "date", "outcome": "category", **dict.fromkeys(ODD_NAMES, "number")},
    }
    assert Path("p/data/t.csv").read_bytes() == Path("t.csv").read_bytes()
    assert git("-C", "p", "rev-list", "--all") == ""


def test_a_quantity_is_given_away_by_a_function_of_it(rows):
    rows.assign(cube=rows.x**3, near=rows.x + rows.customer_id / 999).to_csv("t.csv", index=False)
    output = init("p", "--data", "t.csv", "--target", "x").output
    assert [line.split()[1] for line in output.splitlines() if "away" in line] == ["'cube'"]


def test_options_become_settings():
    options = "--time day --weight customer_id --column town=ignore --missing ? --decimal ."
    assert init("p", *ON_TABLE, *options.split()).exit_code == 0
    table = Project(Path("p")).params.read["t"]
    assert (table.split.method, table.split.column, table.weight) == ("time", "day", "customer_id")
    assert (table.missing, table.decimal) == (["?"], ".")
    assert table.columns == {"x": "number", "day": "date", "town": "ignore"}


def test_the_study():
    assert init("p").exit_code == 0
    for name in ("dvc.yaml", "params.yaml"):
        assert Path("p", name).read_text("utf-8") == shipped(name).read_text("utf-8")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--data", "t.csv"], "needs --target"),
        (["--target", "label"], "needs --data"),
        (["--data", "other.csv", *ON_TABLE], "--data takes one value"),
        (["--command", "make a", "--command", "make b"], "--command takes one value"),
        (["--data", "absent.csv", "--target", "label"], "does not exist"),
        (["--data", "t.csv", "--target", "lable"], "Did you mean 'label'"),
        ([*ON_TABLE, "--task", "binery"], "Did you mean 'binary'"),
        ([*ON_TABLE, "--encoding", "ascii"], "set --encoding"),
        ([*ON_TABLE, "--encoding", "klingon"], "unknown encoding"),
        ([*ON_TABLE, "--column", "town=number"], "with --column NAME=ROLE"),
        ([*ON_TABLE, "--column", "town"], "takes NAME=ROLE"),
        ([*ON_TABLE, "--group", "town", "--time", "day"], "not both"),
        (["--data", "t.csv", "--target", "x", "--group", "label"], "too few groups"),
    ],
)
def test_bad_input_writes_nothing(arguments, message):
    result = init("p", *arguments)
    assert (result.exit_code, Path("p").exists()) == (2, False)
    assert message in result.output


@pytest.mark.parametrize("name", ["params.yaml", "dvc.yaml", "data/t.csv", "plots/mine.png"])
def test_nothing_of_the_user_is_put_at_risk(name):
    Path("p", name).parent.mkdir(parents=True)
    Path("p", name).write_text("mine")
    before, result = contents(), init("p", *ON_TABLE)
    assert (result.exit_code, contents()) == (2, before)
    assert "already exists" in result.output


def test_at_the_top_of_a_repository():
    git("init", "-q")
    Path(".gitignore").write_text("mine")
    Path("models").mkdir()
    assert init(".", *ON_TABLE).exit_code == 0
    ignored = git("check-ignore", "mine", "plans/x.npz", "models/own.py", "metrics/x.json")
    assert ignored.split() == ["mine", "plans/x.npz"]
    assert git("check-attr", "text", "t.csv").endswith("unset\n")
    assert Project().params.read["t"].file == "t.csv"


def test_below_the_top_of_a_repository_the_table_is_read_where_it_lies(rows):
    git("init", "-q")
    assert init("ml/check", *ON_TABLE).exit_code == 0
    assert not Path("ml/check/.git").exists()
    assert "analytics = false" in Path("ml/check/.dvc/config").read_text()
    assert list(Path().rglob("*.csv")) == [Path("t.csv")]
    run("ml/check", "dvc", "repro", "read@t")
    rows[:120].to_csv("t.csv", index=False)
    run("ml/check", "dvc", "repro", "read@t")
    assert len(Table.load(Path("ml/check/data/tables/read/t.npz"))) == 120


@pytest.mark.parametrize(("large_from", "threads"), [(10, 2), (10**6, 1)])
def test_a_large_table_gets_a_second_thread(large_from, threads, monkeypatch):
    monkeypatch.setattr("boostdrift.cli.starter.params.LARGE_CELLS", large_from)
    Path("t.csv").write_text("x,y\n" + "".join(f"{n % 7},{n * 0.37}\n" for n in range(50)))
    assert init("made", "--data=t.csv", "--target=y").exit_code == 0
    assert Project(Path("made")).params.run.threads == threads
