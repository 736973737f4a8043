"""New rows get the values that the same rows had in training."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from boostdrift.data.files import read_features
from boostdrift.data.table import Column, Schema
from boostdrift.settings.tables import ColumnSpelling, Spelling
from boostdrift.support.errors import UserError

READERS = {
    "path": lambda path: path,
    "text of a path": str,
    "pandas' defaults": pd.read_csv,
    "all text": lambda path: pd.read_csv(path, dtype=str, keep_default_na=False),
    "nullable": lambda path: pd.read_csv(path, parse_dates=["joined"]).convert_dtypes(),
    "floats": lambda path: pd.read_csv(path, dtype={"code": float, "town": "category"}),
    "reordered": lambda path: pd.read_csv(path).iloc[:, 5::-1].rename(columns=str.upper),
}


@pytest.mark.parametrize("reader", READERS)
def test_the_training_rows_again(sheet, clean, reader):
    table = read_features(READERS[reader](sheet.save()), clean.schema)
    for position in range(6):
        assert_array_equal(table.feature(position), clean.feature(position))


def test_one_row_of_gaps(sheet, clean):
    table = read_features(pd.DataFrame([dict.fromkeys(sheet.columns)]), clean.schema)
    assert_array_equal([table.feature(x)[0] for x in range(6)], [np.nan, np.nan, -1] * 2)


def test_levels_match_by_value_only_where_that_is_certain(capsys):
    schema = Schema([Column("c", "category", ["1", "007", "08", "8", "true"])], "y")
    rows = pd.DataFrame({"c": [1, 1.0, " 1", "007", 7, 8, "08", "008", "TRUE", "new"]})
    assert_array_equal(read_features(rows, schema).feature(0), [0, 0, 0, 1, 1, 3, 2, -1, 4, -1])
    assert "2 value(s) that training did not see" in capsys.readouterr().err


def test_the_spelling_of_training_applies(sheet):
    schema = Schema([Column("x"), Column("day", "date")], "y")
    spelling = Spelling(decimal=",", date_format="%d/%m/%Y", missing=[-999])
    table = read_features(sheet.save("x;day\n1,234;01/02/1970\n-999;\n"), schema, spelling)
    assert_array_equal([table.feature(0), table.feature(1)], [[1.234, np.nan], [31, np.nan]])


def test_bad_rows(sheet, clean):
    rows = pd.read_csv(sheet.save())
    with pytest.raises(UserError, match=r"no column 'town'.*Did you mean 'towns'"):
        read_features(rows.rename(columns={"town": "towns"}), clean.schema)
    with pytest.raises(UserError, match="row 1, column 'age': 'old' is not a number"):
        read_features(rows.assign(age="old"), clean.schema)
    with pytest.raises(UserError, match="DataFrame or a path, got ndarray"):
        read_features(rows.to_numpy(), clean.schema)


def test_na_is_a_level_only_for_a_model_that_has_it(sheet, capsys):
    levels = {"new": ["Attached", "NA"], "old": ["Attached"]}
    schema = Schema([Column(name, "category", own) for name, own in levels.items()], "y")
    path = sheet.save("new,old\nNA,NA\nAttached,Attached\n")
    for rows in (path, pd.read_csv(path), pd.read_csv(path, keep_default_na=False)):
        table = read_features(rows, schema)
        assert [table.feature(0).tolist(), table.feature(1).tolist()] == [[1, 0], [-1, 0]]
    said = capsys.readouterr().err
    assert (said.count("notice"), said.count("pandas reads the level 'NA' as a gap")) == (1, 1)


def test_a_model_saved_before_latest_year_keeps_its_century(sheet):
    stored = Spelling(encoding="utf-8", decimal=None, date_format=None, missing=None)
    table = read_features(
        sheet.save("day\n1 Jan 68\n1 Jan 70\n"), Schema([Column("day", "date")], "y"), stored
    )
    assert table.feature(0).tolist() == [35_794, 0]


def test_a_setting_given_for_new_rows_holds_for_every_column(sheet):
    stored = Spelling(per_column={"day": ColumnSpelling(date_format="%d/%m/%Y")})
    path, schema = sheet.save("DAY\n01/02/1970\n"), Schema([Column("day", "date")], "y")
    assert read_features(path, schema, stored).feature(0) == 31
    assert read_features(path, schema, stored.overridden(date_format="%m/%d/%Y")).feature(0) == 1


@pytest.mark.parametrize("header", ["paid  on é", "Paid\xa0on e\u0301"])
def test_a_column_keeps_its_settings_under_any_name_that_finds_it(sheet, header):
    own = {"paid on é": ColumnSpelling(date_format="%m/%d/%Y")}
    stored = Spelling(date_format="%d/%m/%Y", per_column=own)
    path, schema = sheet.save(f"{header}\n01/02/1970\n"), Schema([Column("paid on é", "date")], "y")
    assert read_features(path, schema, stored).feature(0) == 1


@pytest.mark.parametrize("other", ["", "None"])
def test_a_gap_that_pandas_may_have_made_of_a_level_is_not_guessed(sheet, other):
    sheet.columns["town"] = ["Lyon", "NA", other] * 10
    trained, path = sheet.read(), sheet.save()
    with pytest.raises(UserError, match=r"row 2, column 'town': pandas reads the level 'NA'"):
        read_features(pd.read_csv(path), trained.schema)
    rows = pd.read_csv(path, keep_default_na=False)
    for part in (slice(None), slice(2, 3)):
        found = read_features(rows[part], trained.schema).feature(2)
        assert_array_equal(found, trained.feature(2)[part])


def test_a_gap_stays_one_beside_a_level_that_pandas_keeps(sheet):
    sheet.columns["town"] = ["Lyon", "na", ""] * 10
    schema = sheet.read().schema
    assert read_features(pd.read_csv(sheet.save())[2:3], schema).feature(2) == -1
