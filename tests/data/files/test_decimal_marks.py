"""A number such as 1.234 is read only where its meaning is shown."""

import csv
import io

import pytest

from boostdrift.support.errors import UserError


def read(sheet, separator, values, other):
    stream = io.StringIO()
    rows = [
        [value, other, row % 2] for row, value in enumerate((values * 30)[: max(30, len(values))])
    ]
    csv.writer(stream, delimiter=separator).writerows([["x", "other", "label"], *rows])
    return sheet.read(stream.getvalue()).feature(0)


@pytest.mark.parametrize(
    ("separator", "values", "other", "first"),
    [
        (",", ["1.234", "2.500"], "1", 1.234),
        ("\t", ["1.234", "2.500"], "1", 1.234),
        (";", ["1.234", "2.500"], "3.5", 1.234),
        (";", ["1.234", "2.500"], "3,5", 1234),
        (";", ["1,234", "2,500"], "3,5", 1.234),
        (";", ["1.234", "950"], "3,5", 1234),
        (",", ["1,234", "950"], "3.5", 1234),
        (",", ["1.234", "950"], "3.5", 1.234),
        (",", ["1,234", "950", "1,000,000"], "1,2", 1234),
        (";", ["1.234"] * 500 + ["0.125"], "3,5", 1.234),
        (",", ["1.234"] * 500 + ["1.000.000"], "3.5", 1234),
    ],
)
def test_a_mark_that_is_shown(sheet, separator, values, other, first):
    assert read(sheet, separator, values, other)[0] == first


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize(
    ("values", "other"),
    [
        (["950", "1.234"], "1"),
        (["950"] * 500 + ["1.000"], "1"),
        (["950", "1,234"], "1,2"),
        (["1,234", "2,500"], "1"),
    ],
)
def test_a_mark_that_is_not_shown(sheet, separator, values, other):
    with pytest.raises(UserError, match=r"column 'x': '1.\d+' is ambiguous.*`decimal`"):
        read(sheet, separator, values, other)


@pytest.mark.parametrize("separator", ",\t|")
def test_a_list_in_another_column_makes_no_fraction_a_thousand(sheet, separator):
    with pytest.raises(UserError, match="ambiguous"):
        read(sheet, separator, ["1.234", "2.500"], "1,2")
