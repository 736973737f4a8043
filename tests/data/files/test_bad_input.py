"""Each message names the place, the value and what settles it."""

import gzip
import re

import pandas as pd
import pytest

from boostdrift.data.files import read_table, source, targets
from boostdrift.settings.datasets import Split
from boostdrift.settings.tables import ColumnSpelling, UserTable
from boostdrift.support.errors import UserError


def refused(*parts):
    return pytest.raises(UserError, match=".*".join(map(re.escape, parts)))


@pytest.mark.parametrize(
    ("column", "value", "settings", "message"),
    [
        ("age", "unknown", {}, ["'unknown' is not a number", "`missing`", "`columns`"]),
        ("age", "1_0", {}, ["'1_0' is not a number"]),
        ("age", "12%", {}, ["'12%' is a number with a unit"]),
        ("age", "(12.50)", {}, ["'(12.50)' is a number with a unit or an accountant's sign"]),
        ("age", "-inf", {}, ["-inf is infinite"]),
        ("age", "1e300", {}, ["too large"]),
        ("age", "1,5", {"decimal": "."}, ["'1,5'", "`decimal`"]),
        ("joined", "soon", {}, ["'soon' is not a date", "`date_format`"]),
        ("joined", "2024-02-30", {}, ["'2024-02-30' is not a date"]),
        ("member", "maybe", {"columns": {"member": "boolean"}}, ["'maybe' is neither"]),
        ("label", "", {}, ["target is empty in 1 row"]),
        ("label", "None", {}, ["target is empty", "'None'", "`missing`"]),
        ("label", "maybe", {}, ["'maybe' is a class too rare"]),
        ("Größe", "inf", {"target": "Größe"}, ["inf is infinite"]),
        ("Größe", "tall", {"target": "Größe"}, ["'tall' is not a number", "`task`"]),
        ("Größe", "-1", {"weight": "Größe"}, ["weight -1 is negative"]),
        ("Größe", "", {"weight": "Größe"}, ["weight is empty"]),
        ("code", "", {"split": Split("grouped", "code")}, ["group is empty"]),
        ("joined", "", {"split": Split("time", "joined")}, ["time is empty"]),
    ],
)
def test_a_bad_cell(sheet, column, value, settings, message):
    sheet.columns[column][7] = value
    sheet.columns["town"][0] = "two\nlines"
    text = "A title\n" + sheet.text().replace("\n21,", "\n\n21,")
    with refused(f"t.csv, line 12, column {column!r}", *message):
        sheet.read(text, **settings)


@pytest.mark.parametrize(
    ("column", "values", "settings", "message"),
    [
        ("label", ["yes"], {}, ["one class alone, 'yes'"]),
        ("label", ["1"], {}, ["one class alone, '1'"]),
        ("label", ["1.5"], {}, ["one value alone, 1.5"]),
        ("label", [""], {}, ["target is empty in 30 row"]),
        ("label", ["a", "b", "c"], {"task": "binary"}, ["3 classes", "`task` is binary"]),
        ("Größe", ["0"], {"weight": "Größe"}, ["every weight is 0"]),
        ("Größe", ["1,234", "2,500"], {}, ["line 2", "'1,234' is ambiguous", "`decimal`"]),
        ("Größe", ["$5", "$6"], {}, ["'$5' is a number with a unit"]),
        ("joined", ["01/01/2024", "01/02/2024"], {}, ["line 3", "ambiguous", "`date_format`"]),
        ("joined", ["13/01/2024", "01/13/2024"], {}, ["line 3", "form of the others"]),
        ("Größe", ["(1.5)", "2.5", "(3)", "(4)"], {}, ["line 2", "'(1.5)'", "accountant's sign"]),
        ("Größe", ["1.5-", "2.5", "3-", "4-"], {}, ["'1.5-'", "accountant's sign"]),
        ("Größe", ["₹5", "₹6"], {}, ["'₹5' is a number with a unit"]),
        ("Größe", [f"{'<' * (x % 3 == 1)}{x}.5" for x in range(30)], {}, ["'<1.5' is not a num"]),
        ("Größe", [f"{x}.5{'KM'[x % 2]}" for x in range(30)], {}, ["'0.5K' is a number with a"]),
        ("Größe", [f"{x}{' CR' * (x % 2)}" for x in range(1, 31)], {}, ["'1 CR' is a number with"]),
        ("joined", ["24-01-15", "23-11-20"], {}, ["'24-01-15' is ambiguous", "%y/%m/%d"]),
        ("joined", ["13-Dec-85", "31-Jan-55"], {}, ["line 3", "century", "`latest_year`"]),
        ("joined", ["31/01/65 10:00"], {"date_format": "%d/%m/%y"}, ["century cannot be told"]),
        ("joined", ["45292"], {"columns": {"joined": "date"}}, ["'45292' is not a date"]),
        ("town", ["May", "June"], {"split": Split("time", "town")}, ["'May' is not a date"]),
    ],
)
def test_a_bad_column(sheet, column, values, settings, message):
    sheet.columns[column] = (values * 30)[:30]
    with refused(*message):
        sheet.read(**settings)


FILES = {
    "is empty": lambda text: "",
    "t.csv is empty": lambda text: "\ufeff\n \n",
    "a header but no rows": lambda text: text.splitlines()[0],
    "too few rows to split: 5": lambda text: "\n".join(text.splitlines()[:6]),
    "duplicate header 'age', in columns 1 and 3": lambda text: text.replace("town", " age"),
    "is not UTF-8 text. Save it as UTF-8, or set `encoding`": lambda text: text.encode("cp1252"),
    "is not UTF-8 text": lambda text: text.encode("utf-16"),
    "line 32: 2 field(s) where the header has 7": lambda text: text + "1,2\n",
    "line 2: 8 field(s) where the header has 7": lambda text: text.replace("Köln", "a,b", 1),
    "line 32: a quoted value does not end": lambda text: text + '1,2,"a,true,,1,no\n',
    "line 32: 'Total' marks a row of totals": lambda text: text + "Total,1,,,,,\n",
    "line 2, column 'x': '1.234' is ambiguous": lambda text: (
        "x;label\n" + "1.234;a\n2.500;b\n" * 15
    ),
    "line 1 holds values": lambda text: text.split("\n", 1)[1],
    "the header is missing, since line 2": lambda text: "Members\n" + text.split("\n", 1)[1],
    "the header is missing": lambda text: "red,label\nblue,other\n" * 15,
    "line 32: 'Overall mean' marks": lambda text: (
        text + "Overall mean (n=30),1,,,,,\nMedian,1,,,,,\n"
    ),
    "line 2: 'Grand total' marks": lambda text: text.replace("\n", "\n,,Grand total,,,,\n", 1),
    "line 7: 'Subtotal' marks": lambda text: text.replace("\n25,", "\nSubtotal,1,,,,,\n25,"),
    "line 32: this is a row of totals": lambda text: text + "1011,73507.5,Yhteensä,,,,no\n",
    "no column left": lambda text: "label\n" + "a\nb\n" * 15,
}


@pytest.mark.parametrize("message", FILES)
def test_a_bad_file(sheet, message):
    with refused(message):
        sheet.read(FILES[message](sheet.text()))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"target": "lable"}, "no column 'lable' (the target). Did you mean 'label'?"),
        ({"target": "yes"}, "no column 'yes'"),
        ({"columns": {"twon": "ignore"}}, "Did you mean 'town'?"),
        ({"weight": "label"}, "both the target and the weight"),
        ({"file": "t.ods"}, "Save it as Parquet"),
        ({"file": "t.xlsx"}, "cannot be read as a workbook"),
        ({"sheet": "Data"}, "no sheet 'Data'"),
        ({"header_row": 99}, "empty at `header_row`"),
        ({"per_column": {"aeg": ColumnSpelling()}}, "Did you mean 'age'?"),
        ({"file": "t.parquet"}, "cannot be read as Parquet"),
    ],
)
def test_bad_settings(sheet, settings, message):
    with refused(message):
        sheet.read(**settings)


def test_a_cut_off_archive(sheet):
    with refused("t.csv.gz cannot be read"):
        sheet.read(gzip.compress(sheet.text().encode())[:-20], "t.csv.gz")


def test_a_path_is_not_a_pattern(sheet):
    with refused("*.csv does not exist"):
        read_table(UserTable(file="*.csv", target="label"), sheet.save().parent)


@pytest.mark.parametrize(
    ("limit", "value"),
    [("MOST_ROWS", 29), ("MOST_COLUMNS", 6), ("MOST_CELLS", 209), ("MOST_CLASSES", 1)],
)
def test_limits(sheet, monkeypatch, limit, value):
    monkeypatch.setattr(targets if limit == "MOST_CLASSES" else source, limit, value)
    parquet = pd.read_csv(sheet.save()).to_parquet()
    for content, file in ((None, "t.csv"), (parquet, "t.parquet")):
        with refused("limit", str(value)):
            sheet.read(content, file)


@pytest.mark.parametrize("form", ["{} kg", "{}km/h", "{}.50 EUR", "EUR {}.50"])
def test_many_amounts_in_one_unit_are_not_taken_for_categories(sheet, form):
    sheet.columns["age"] = [form.format(row) for row in range(30)]
    with refused("'age'", "is a number with a unit"):
        sheet.read()
    sheet.columns["age"] = [form.format(row % 3) for row in range(30)]
    assert len(sheet.read().schema.columns[0].levels) == 3


def test_classes_that_differ_in_case_alone(sheet, capsys):
    sheet.columns["label"] = ["Yes", "No", "yes", "No", "Yes", "NO"] * 5
    table = sheet.read()
    assert (table.schema.classes, table.target[:6].tolist()) == (["No", "Yes"], [1, 0] * 3)
    sheet.columns["label"] = sheet.columns["town"] = ["a", "b", "A"] * 10
    with refused("'a' is nearly the same as 'A'", "`task`"):
        sheet.read()
    assert sheet.read(task="multiclass").schema.classes == ["A", "a", "b"]
    assert "'a' and 'A' in 'town'" in capsys.readouterr().err
