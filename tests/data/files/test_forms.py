"""Every form of a file gives the clean file's values."""

import bz2
import csv
import gzip
import io
import lzma
import subprocess
import sys
import unicodedata
import zipfile
from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from boostdrift.data.table import Column, Schema
from boostdrift.settings.datasets import Split


def test_the_clean_file(clean):
    assert clean.schema == Schema(
        [
            Column("age"),
            Column("Größe"),
            Column("town", "category", ["Köln", "Lyon, FR"]),
            Column("member", "boolean"),
            Column("joined", "date"),
            Column("code", "category", ["007", "12", "100"]),
        ],
        "label",
        ["no", "yes"],
    )
    first_day = (date(2024, 1, 1) - date(1970, 1, 1)).days
    assert_array_equal(clean.feature(0)[3:6], [23, np.nan, 25])
    assert_array_equal(clean.feature(1), 1000.25 + 100 * np.arange(30))
    assert_array_equal(clean.feature(2), [0, 1, -1] * 10)
    assert_array_equal(clean.feature(3), [1, 0] * 15)
    assert_array_equal(clean.feature(4), first_day + np.arange(30))
    assert_array_equal(clean.feature(5), [2, 0, 1] * 10)
    assert_array_equal(clean.target, [1, 0] * 15)


def german(text):
    return f"{float(text):,.2f}".translate(str.maketrans(",.", ".,"))


FORMS = {
    "semicolons": lambda s: s.text(delimiter=";"),
    "tabs": lambda s: s.text(delimiter="\t"),
    "bars": lambda s: s.text(delimiter="|"),
    "decimal commas": lambda s: s.respell("Größe", lambda x: x.replace(".", ",")).text(
        delimiter=";"
    ),
    "quoted decimal commas": lambda s: s.respell("Größe", lambda x: x.replace(".", ",")).text(),
    "thousands": lambda s: s.respell("Größe", lambda x: f"{float(x):,.2f}").text(),
    "German thousands": lambda s: s.respell("Größe", german).text(delimiter=";"),
    "byte-order mark": lambda s: "\ufeff" + s.text(quoting=csv.QUOTE_ALL),
    "CRLF": lambda s: s.text().replace("\n", "\r\n"),
    "CR": lambda s: s.text().replace("\n", "\r"),
    "mixed line ends": lambda s: s.text().replace("\n", "\r\n", 7),
    "no last line end": lambda s: s.text().rstrip(),
    "trailing separator": lambda s: s.text().replace("\n", ",\n"),
    "trailing separator in the header": lambda s: s.text().replace("\n", ",\n", 1),
    "padding": lambda s: s.text(delimiter=";").replace(";", " ; "),
    "decomposed accents": lambda s: unicodedata.normalize("NFD", s.text()),
    "no-break space": lambda s: s.text().replace(", FR", ",\xa0FR"),
    "line break in a value": lambda s: s.text().replace(", FR", ",\nFR"),
    "sep line": lambda s: "sep=;\n" + s.text(delimiter=";"),
    "padded title": lambda s: "Members,,,,,,\n,,,,,,\n" + s.text(),
    "details above": lambda s: "Rows,30\nTarget,label\n\n" + s.text(),
    "a title with the target's name": lambda s: "Target:,label,,,,,\n" + s.text(),
    "a full title with the target's name": lambda s: "Of,label,in,30,rows,of,2024\n" + s.text(),
    "a title with a stray quote": lambda s: '"Members" of 2024\n' + s.text(),
    "padded quotes": lambda s: s.text(delimiter=";", quoting=csv.QUOTE_ALL).replace(";", " ; "),
    "blank line in a value": lambda s: s.text().replace(", FR", ",\n\nFR"),
    "two-row header": lambda s: "a,a,a,b,b,b,c\n" + s.text(),
    "capital booleans": lambda s: s.respell("member", str.upper).text(),
    "yes and no": lambda s: s.respell("member", {"true": "Yes", "false": "No"}.get).text(),
    "whole numbers with a point": lambda s: s.text().replace(",12,", ",12.0,"),
}


@pytest.mark.parametrize("form", FORMS)
def test_forms(sheet, clean, form):
    assert sheet.read(FORMS[form](sheet)).digest == clean.digest


@pytest.mark.parametrize("gap", ["N/A", "NaN", "null", "?", "#N/A", "-", " "])
def test_gaps(sheet, clean, gap):
    sheet.respell("age", lambda x: x or gap).respell("town", lambda x: x or gap)
    assert sheet.read().digest == clean.digest


def test_empty_cells_in_a_row_and_at_both_ends(sheet):
    sheet.columns["age"] = ["", "", "", "1.5", "", "-2e3", "", "", "", ""] * 3
    assert_array_equal(sheet.read().feature(0), [float(x or "nan") for x in sheet.columns["age"]])


@pytest.mark.parametrize(
    "form",
    ["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%Y/%m/%d", "%d %b %Y", "%B %d, %Y", "%d-%b-%y",
     "%Y-%m-%dT01:00:00+01:00", "%m/%d/%Y 12:00 AM", "%d/%m/%Y 00.00.00"],
)  # fmt: skip
def test_dates(sheet, clean, form):
    sheet.respell("joined", lambda x: date.fromisoformat(x).strftime(form))
    assert sheet.read().digest == clean.digest


def zipped(content):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("t.csv", content)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("suffix", "pack"),
    [("gz", gzip.compress), ("BZ2", bz2.compress), ("xz", lzma.compress), ("zip", zipped)],
)
def test_compressed(sheet, clean, suffix, pack):
    packed = pack(sheet.text(delimiter="\t").encode())
    assert sheet.read(packed, f"t.tsv.{suffix}").digest == clean.digest


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_encodings(sheet, clean, encoding):
    assert sheet.read(sheet.text().encode(encoding), encoding=encoding).digest == clean.digest


def test_parquet_under_a_name_that_looks_like_a_pattern(sheet, clean):
    frame = pd.read_csv(
        sheet.save(), dtype={"code": str, "town": "category"}, parse_dates=["joined"]
    )
    sheet.save(frame[:25].to_parquet(), "it's 1.parquet")
    assert sheet.read(frame.to_parquet(), "it's [1].parquet").digest == clean.digest


def test_parquet_keeps_names_that_differ_by_case_and_can_ignore_lists(sheet):
    frame = pd.DataFrame({"l": [[1]] * 30, "x": range(30), "X": 0.5, "label": [True, False] * 15})
    table = sheet.read(frame.to_parquet(), "t.parquet", columns={"l": "ignore"})
    assert table.schema == Schema([Column("x"), Column("X")], "label", [False, True])


def test_what_is_dropped_is_counted(sheet, clean, capsys):
    text = "Members of 2024\n\n" + sheet.text().replace("\n21,", "\n\n  \n21,") + ",,,,,,\n"
    assert sheet.read(text).digest == clean.digest
    said = capsys.readouterr().err
    assert "skipped 2 line(s)" in said
    assert "dropped 3 blank row(s)" in said


def test_headers_match_whatever_their_case_and_keep_their_spelling(sheet, clean):
    sheet.columns = {f" {name.upper()} ": cells for name, cells in sheet.columns.items()}
    table = sheet.read(columns={"größe": "ignore"})
    assert [column.name for column in table.schema.columns][:2] == ["AGE", "TOWN"]
    assert_array_equal(table.target, clean.target)


def test_reading_imports_neither_pandas_nor_scikit_learn(sheet):
    code = (
        "import sys; from boostdrift.data.files.training import UserTable, read_table;"
        "read_table(UserTable(file=sys.argv[1], target='label'));"
        "print({'pandas', 'sklearn'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code, sheet.save()]).strip() == b"set()"


@pytest.mark.parametrize("form", ["%d%m%Y", "%Y-%d-%m", "%a %b %d %H:%M:%S %Y"])
@pytest.mark.parametrize("role", [{}, {"joined": "ignore"}, {"joined": "category"}])
def test_a_given_date_format_orders_the_rows(sheet, form, role):
    days = [date(2023, 12, 20) + timedelta(row) for row in range(30)]
    sheet.columns["joined"] = [day.strftime(form) for day in days]
    table = sheet.read(date_format=form, split=Split("time", "joined"), columns=role)
    assert table.keys.tolist() == [(day - date(1970, 1, 1)).days for day in days]


def test_a_numeric_time_stays_one_beside_a_date_format(sheet):
    table = sheet.read(date_format="%Y-%m-%d", split=Split("time", "Größe"))
    assert table.keys[:2].tolist() == [1000.25, 1100.25]
    sheet.columns["age"] = [str(101101 + row) for row in range(30)]
    assert sheet.read(date_format="%Y%m%d", split=Split("time", "age")).keys[0] == 101101


@pytest.mark.parametrize("form", ["{}.T", "0{}A"])
def test_codes_that_end_in_a_letter_are_categories(sheet, form):
    sheet.columns["age"] = [form.format(7200 + row) for row in range(30)]
    assert sheet.read().schema.columns[0].kind == "category"


def test_a_line_of_separators_inside_quotes_is_part_of_its_cell(sheet):
    sheet.columns["town"] = ["a\n,,\nb", "a\nb", "x" * 3_000_000] + [""] * 27
    assert sheet.read().schema.columns[2].levels == ["a ,, b", "a b", "x" * 3_000_000]


@pytest.mark.parametrize(
    ("header", "row", "target", "first"),
    [
        ("Target,left\nx,left", "{0}.5,{1}", "left", "x"),
        ("hand,left", "h{0},{2}", "left", "hand"),
        ("2019,2020,left", "{0},5,{1}", "left", "2019"),
        ("0,1,2", "{0},5,{1}", "2", "0"),
    ],
)
def test_a_header_that_resembles_a_title_or_a_row(sheet, header, row, target, first):
    rows = [row.format(x, x % 3, ["left", "right"][x % 2]) for x in range(30)]
    table = sheet.read("\n".join([header, *rows]), target=target)
    assert (len(table), table.schema.columns[0].name) == (30, first)


def test_a_given_separator_and_header_row(sheet, clean):
    text = "A note\n" * 40 + sheet.text(delimiter="~")
    assert sheet.read(text, separator="~", header_row=41).digest == clean.digest


def test_a_level_may_be_called_average_or_total(sheet):
    sheet.columns["town"] = ["Average", "Good"] * 5 + ["Total"] + ["Good"] * 18 + ["Average"]
    assert sheet.read().schema.columns[2].levels == ["Average", "Good", "Total"]


@pytest.mark.parametrize("form", ["{:02}.00.00", "{:02}:00:00"])
def test_a_time_of_day_is_a_category(sheet, form):
    sheet.columns["age"] = [form.format(row % 24) for row in range(30)]
    assert sheet.read().schema.columns[0].levels == [form.format(hour) for hour in range(24)]


def test_latest_year_gives_two_digits_their_century(sheet):
    sheet.columns["joined"] = ["31-Jan-55", "01-Mar-05", "2055-01-31"] * 10
    days = [date(1955, 1, 31), date(2005, 3, 1), date(2055, 1, 31)]
    expected = [(day - date(1970, 1, 1)).days for day in days]
    assert sheet.read(latest_year=2010).feature(4)[:3].tolist() == expected
