import io
import re
from datetime import date
from math import nan
from zipfile import ZipFile

import openpyxl
import pytest
from numpy.testing import assert_array_equal

from boostdrift.data.files import read_features
from boostdrift.settings.tables import Spelling
from boostdrift.support.errors import UserError

TYPES = {"age": int, "Größe": float, "member": "true".__eq__, "joined": date.fromisoformat}


@pytest.fixture
def book(sheet):
    book = openpyxl.Workbook()
    book.active.title = "Data"
    book.active.append(list(sheet.columns))
    for row in zip(*sheet.columns.values(), strict=True):
        cells = zip(sheet.columns, row, strict=True)
        book.active.append([TYPES.get(name, str)(cell) if cell else None for name, cell in cells])
    return book


def saved(book):
    stream = io.BytesIO()
    book.save(stream)
    return stream.getvalue()


def with_a_title(book):
    book["Data"].insert_rows(1, 2)
    book["Data"].insert_cols(1)
    book["Data"]["B1"] = "Members by label"


def as_text(book):
    for cell in (*book["Data"]["A"], *book["Data"]["B"][:9]):
        cell.value = "NA" if cell.value is None else str(cell.value)


CHANGES = {
    "none": lambda book: None,
    "a title and a margin": with_a_title,
    "numbers as text": as_text,
    "notes on the first sheet": lambda book: book.create_sheet("Notes", 0).append(["Read me"]),
    "an empty sheet": lambda book: book.create_sheet("Empty", 0),
    "a hidden copy": lambda book: setattr(
        book.copy_worksheet(book["Data"]), "sheet_state", "hidden"
    ),
    "dates from 1904": lambda book: setattr(book, "epoch", openpyxl.utils.datetime.MAC_EPOCH),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_workbook_gives_the_values_of_the_text_file(sheet, clean, book, change):
    CHANGES[change](book)
    assert sheet.read(saved(book), "t.XLSX").digest == clean.digest


def test_a_stored_number_is_never_ambiguous(sheet, book):
    for row, value in enumerate([1.234, 950, "NA", "2,5"], 2):
        book["Data"].cell(row, 1, value)
    assert sheet.read(saved(book), "t.xlsx").feature(0)[[0, 1, 3]].tolist() == [1.234, 950, 2.5]


def test_a_merged_cell_fills_its_rows(sheet, book):
    book["Data"].merge_cells("C2:C4")
    assert sheet.read(saved(book), "t.xlsx").feature(2)[:6].tolist() == [0, 0, 0, 0, 1, -1]


def test_two_tables_need_a_sheet(sheet, clean, book):
    book.copy_worksheet(book["Data"])["A2"] = 99
    with pytest.raises(UserError, match=r"Set `sheet`.*'Data', 'Data Copy'"):
        sheet.read(saved(book), "t.xlsx")
    with pytest.raises(UserError, match=r"no sheet 'Dta'.*'Data'"):
        sheet.read(saved(book), "t.xlsx", sheet="Dta")
    assert sheet.read(saved(book), "t.xlsx", sheet="Data Copy").feature(0)[0] == 99
    path, stored = sheet.save(saved(book), "t.xlsx"), Spelling(sheet="Data Copy")
    assert read_features(path, clean.schema, stored).feature(0)[0] == 99
    del book["Data Copy"]
    assert (
        read_features(sheet.save(saved(book), "t.xlsx"), clean.schema, stored).feature(0)[0] == 20
    )


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("A5", "row 5, column 'age': '#DIV/0!' is not a number"),
        ("XFD9000", "row 9000: 16384 field"),
    ],
)
def test_a_bad_cell_is_named_by_its_row(sheet, book, cell, message):
    book["Data"][cell] = "#DIV/0!"
    with pytest.raises(UserError, match=message):
        sheet.read(saved(book), "t.xlsx")


def test_a_formula_needs_its_saved_result(sheet, clean, book):
    with_a_title(book)
    book["Data"]["C1"] = "=TODAY()"
    assert sheet.read(saved(book), "t.xlsx").digest == clean.digest
    book["Data"]["B4"], book["Data"]["B5"] = "=10+10", '=""'
    with pytest.raises(UserError, match="the formula in B4 has no saved result"):
        sheet.read(saved(book), "t.xlsx")

    calculated = io.BytesIO()
    with ZipFile(io.BytesIO(saved(book))) as before, ZipFile(calculated, "w") as after:
        for name in before.namelist():
            content = re.sub(rb"(10\+10</f>).*?</c>", rb"\1<v>20</v></c>", before.read(name))
            after.writestr(name, content.replace(b'<c r="B5"', b'<c r="B5" t="str"'))
    assert_array_equal(sheet.read(calculated.getvalue(), "t.xlsx").feature(0)[:3], [20, nan, 22])
