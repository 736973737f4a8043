import pytest

from boostdrift.data.sources import make_table, segment_values
from boostdrift.settings.datasets import Generated, Split
from boostdrift.settings.tables import UserTable
from boostdrift.support.errors import UserError

SETTINGS = UserTable(
    file="t.csv",
    target="y",
    drop_missing_target=True,
    split=Split("grouped", "shop"),
    columns={"region": "ignore", "id": "ignore"},
)


@pytest.fixture
def labels(tmp_path):
    rows = [
        f"{x},{['b', 'a', ''][x % 3]},{x % 2 == 0},{['7', '', '-1'][x % 3]},{x}.5,s{x % 4},"
        f"{['NA', 'EU'][x % 2]},{x or ''}"
        for x in range(120)
    ]
    (tmp_path / "t.csv").write_text("\n".join(["id,town,member,rooms,size,shop,region,y", *rows]))
    table = make_table(SETTINGS, tmp_path)
    return lambda column: segment_values(SETTINGS, table, column, tmp_path).tolist()


@pytest.mark.parametrize(
    ("column", "first"),
    [
        ("town", ["a", "(missing)", "b"]),
        ("member", ["false", "true", "false"]),
        ("rooms", ["(missing)", "-1", "7"]),
        ("shop", ["s1", "s2", "s3"]),
        ("region", ["EU", "NA", "EU"]),
    ],
)
def test_each_row_that_is_kept_has_a_label(labels, column, first):
    found = labels(column)
    assert (len(found), found[:3]) == (119, first)


@pytest.mark.parametrize(
    ("column", "message"),
    [("twon", "Did you mean 'town'"), ("id", "119 levels"), ("size", "holds fractions")],
)
def test_a_column_that_cannot_serve(labels, column, message):
    with pytest.raises(UserError, match=message):
        labels(column)


def test_a_generated_table_has_only_its_features():
    settings = Generated(generator="categorical")
    with pytest.raises(UserError, match="no column 'region'"):
        segment_values(settings, make_table(settings), "region")
