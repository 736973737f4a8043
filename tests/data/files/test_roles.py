"""Tasks, roles, weights and the columns that a split follows."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from boostdrift.settings.datasets import Split
from boostdrift.settings.tables import ColumnSpelling
from boostdrift.support.errors import UserError


def names(table):
    return [column.name for column in table.schema.columns]


@pytest.mark.parametrize(
    ("labels", "task", "classes"),
    [
        (["b", "c", "a"], None, ["a", "b", "c"]),
        (["10", "2", "1.0"], None, [1, 2, 10]),
        (["10", "2", "1"], "regression", None),
        (["0.5", "1.5", "2.5"], None, None),
        (["0.5", "1.5", "2.5"], "multiclass", [0.5, 1.5, 2.5]),
        (["1.1", "1.10", "2"], "multiclass", ["1.1", "1.10", "2"]),
        (["1.1", "1.10", "1.2"], None, ["1.1", "1.10", "1.2"]),
        (["None", "Mild", "Severe"], None, ["Mild", "None", "Severe"]),
        (["TRUE", "False"], None, [False, True]),
        (["02", "01"], None, ["01", "02"]),
        (["none", "mild"], None, ["mild", "none"]),
    ],
)
def test_tasks(sheet, labels, task, classes):
    sheet.columns["label"] = (labels * 15)[:30]
    assert repr(sheet.read(task=task).schema.classes) == repr(classes)


def test_weights_and_groups_are_not_features(sheet):
    sheet.columns["code"] = ["9007199254740993", "9007199254740992"] * 15
    table = sheet.read(weight="Größe", split=Split("grouped", "code"))
    assert names(table) == ["age", "town", "member", "joined"]
    assert_array_equal(table.weights[:2], [1000.25, 1100.25])
    assert_array_equal(table.keys, [1, 0] * 15)


@pytest.mark.parametrize("roles", [{}, {"joined": "ignore"}])
def test_times(sheet, clean, roles):
    table = sheet.read(split=Split("time", "joined"), columns=roles)
    assert_array_equal(table.keys, clean.feature(4))
    assert ("joined" in names(table)) == (not roles)


def test_declared_roles(sheet):
    sheet.respell("joined", lambda x: x.replace("-", ""))
    sheet.columns["member"] = ["Y", "0"] * 15
    roles = {"code": "number", "age": "category", "joined": "date", "member": "boolean"}
    table = sheet.read(columns=roles, date_format="%Y%m%d")
    assert table.schema.columns[0].levels[:2] == ["20", "21"]
    assert_array_equal(table.feature(3), [1, 0] * 15)
    assert_array_equal(table.feature(4)[:2], [19723, 19724])
    assert_array_equal(table.feature(5), [100, 7, 12] * 10)


def test_settings_settle_what_is_ambiguous(sheet):
    sheet.columns |= {"Größe": ["1,234"] * 30, "joined": ["01/02/2024 18:00"] * 30}
    european = sheet.read(decimal=",", date_format="%d/%m/%Y %H:%M")
    american = sheet.read(decimal=".", date_format="%m/%d/%Y")
    assert (european.feature(1)[0], european.feature(4)[0]) == (1.234, 19754.75)
    assert (american.feature(1)[0], american.feature(4)[0]) == (1234, 19724.75)


def test_missing_replaces_the_usual_spellings(sheet):
    sheet.respell("age", lambda x: x or "-999.0").respell("town", lambda x: x or "NA")
    table = sheet.read(missing=[-999])
    assert np.isnan(table.feature(0)[4])
    assert table.schema.columns[2].levels == ["Köln", "Lyon, FR", "NA"]


def test_an_empty_column_is_left_out_and_a_new_one_is_named(sheet, capsys):
    sheet.columns["age"] = ["NA"] * 30
    table = sheet.read(columns={"town": "category", "code": "category", "member": "boolean",
                                "joined": "date"})  # fmt: skip
    assert "age" not in names(table)
    said = capsys.readouterr().err
    assert "no values: 'age'" in said
    assert "not listed under `columns`: 'Größe'" in said


def test_what_only_late_rows_show(sheet):
    rows = [f"{row},,{row % 2}" for row in range(5000)] + ['"5,000.5",word,1']
    table = sheet.read("\n".join(["x,sparse,label", *rows]))
    assert_array_equal(table.feature(0), [*range(5000), 5000.5])
    assert table.schema.columns[1].levels == ["word"]


@pytest.mark.parametrize("word", ["NA", "None"])
@pytest.mark.parametrize("roles", [{}, {"town": "category", "code": "category"}])
def test_na_and_none_are_levels_among_words_and_gaps_elsewhere(sheet, word, roles):
    for name in ("age", "town", "member", "joined", "code"):
        sheet.columns[name][0] = word
    sheet.columns["answer"] = [word, "yes", "no"] * 10
    table = sheet.read(columns=roles)
    assert_array_equal([table.feature(x)[0] for x in (0, 3, 4, 5)], [np.nan] * 3 + [-1])
    assert table.schema.columns[2].levels == ["Köln", "Lyon, FR", word]
    assert table.feature(2)[:3].tolist() == [2, 1, -1]
    assert table.schema.columns[6].levels == [word, "no", "yes"]


def test_settings_for_one_column(sheet):
    sheet.columns |= {"age": ["1,234", "-1"] * 15, "Größe": ["1,234", "-1"] * 15}
    sheet.respell("town", lambda x: x or "NA")
    own = {"AGE": ColumnSpelling(decimal=",", missing=[-1]), "town": ColumnSpelling(missing=["NA"])}
    table = sheet.read(decimal=".", per_column=own)
    assert_array_equal([table.feature(0)[:2], table.feature(1)[:2]], [[1.234, np.nan], [1234, -1]])
    assert table.schema.columns[2].levels == ["Köln", "Lyon, FR"]


def test_rows_without_a_target_can_be_left_out(sheet, capsys):
    sheet.columns["Größe"][:3] = ["-200.0", "", "-200"]
    sheet.columns["town"][0], sheet.columns["age"][1] = "Nowhere", "unread"
    settings = {"target": "Größe", "missing": [-200], "drop_missing_target": True}
    table = sheet.read(**settings)
    assert (len(table), table.target[0], table.feature(0)[0]) == (27, 1300.25, 23)
    assert table.schema.columns[1].levels == ["Köln", "Lyon, FR"]
    assert "left out 3 row(s) without a target" in capsys.readouterr().err
    sheet.columns["age"][9] = "old"
    with pytest.raises(UserError, match="line 11, column 'age'"):
        sheet.read(**settings)


def test_a_ranking_has_relevances_and_queries(sheet):
    sheet.columns["label"] = ["0", "2", "1"] * 10
    table = sheet.read(task="ranking", split=Split("grouped", "code"))
    assert (table.schema.ranking, table.schema.classes) == (True, None)
    assert (table.target[:3].tolist(), table.keys[:3].tolist()) == ([0, 2, 1], [2, 0, 1])
    sheet.columns["label"][5] = "-1"
    with pytest.raises(UserError, match=r"line 7.*cannot be negative"):
        sheet.read(task="ranking", split=Split("grouped", "code"))


@pytest.mark.parametrize("twin", ["KÖLN", "Köln.", "\uff2böln"])
def test_levels_that_are_nearly_the_same_stay_apart_with_a_notice(sheet, capsys, twin):
    sheet.columns["town"][0] = twin
    assert twin in sheet.read().schema.columns[2].levels
    assert f"nearly the same: {twin!r} and 'Köln' in 'town'" in capsys.readouterr().err
