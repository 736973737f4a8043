"""Random tables in random conventions are read back exactly, or refused with a message."""

import csv
import io
from datetime import date, timedelta

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from boostdrift.data.files import read_table
from boostdrift.settings.tables import UserTable
from boostdrift.support.errors import UserError

ROWS, EPOCH = 24, date(1970, 1, 1)
LEVELS = ["a", 'say "b"', "c, d", "e;f", "Köln", "NA", "None", "two\n\nlines", "g|h"]
conventions = st.fixed_dictionaries(
    {
        "separator": st.sampled_from(",;\t|"),
        "decimal": st.sampled_from(".,"),
        "grouped": st.booleans(),
        "date_format": st.sampled_from(
            ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y"]
        ),
        "gap": st.sampled_from(["", "NA", "null", "?"]),
        "quoting": st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        "line_end": st.sampled_from(["\n", "\r\n"]),
        "title": st.sampled_from(["", "Report\n", "Target:,y,\n\n"]),
    }
)
# A column's number of decimals, and the range of its values.
shapes = st.lists(
    st.tuples(st.integers(0, 4), st.sampled_from([(0, 2), (1, 900), (500, 9e5), (-5e6, 5e6)])),
    min_size=1,
    max_size=3,
)


def written(value, decimals, form):
    text = f"{value:{',' * form['grouped']}.{decimals}f}"
    text = text.translate(str.maketrans(".,", ",.")) if form["decimal"] == "," else text
    return form["gap"] if np.isnan(value) else text


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(conventions, shapes, st.sampled_from([12, 400]), st.integers(0, 2**16))
def test_a_table_is_read_exactly_or_refused(tmp_path_factory, form, shapes, span, seed):
    rng = np.random.default_rng(seed)
    numbers = [rng.uniform(*bounds, ROWS).round(decimals) for decimals, bounds in shapes]
    for values in numbers:
        values[rng.integers(ROWS)] = np.nan
    days = [date(2021, 1, 1) + timedelta(int(x)) for x in rng.integers(span, size=ROWS)]
    levels = rng.choice(LEVELS, ROWS).tolist()
    columns = {
        **{
            f"x{at}": [written(value, shapes[at][0], form) for value in values]
            for at, values in enumerate(numbers)
        },
        "day": [day.strftime(form["date_format"]) for day in days],
        "level": levels,
        "y": ["a", "b"] * (ROWS // 2),
    }
    stream = io.StringIO()
    dialect = {"delimiter": form["separator"], "lineterminator": form["line_end"]}
    rows = [list(columns), *zip(*columns.values(), strict=True)]
    csv.writer(stream, quoting=form["quoting"], **dialect).writerows(rows)
    path = tmp_path_factory.getbasetemp() / "random.csv"
    path.write_bytes((form["title"] + stream.getvalue()).encode())

    plain = {"file": str(path), "target": "y"}
    told = {key: form[key] for key in ("decimal", "date_format")}
    tables = [read_table(UserTable(**plain, **told))]
    try:
        tables.append(read_table(UserTable(**plain)))
    except UserError as error:
        assert "is ambiguous" in str(error)
    # Without a setting, a file that shows no other mark has the dot for its decimal point.
    texts = [x for at in range(len(shapes)) for x in columns[f"x{at}"] if x != form["gap"]]
    if form["decimal"] == "," and form["separator"] != ";" and "," not in "".join(texts):
        tables = tables[:1] if all(x.count(".") < 2 for x in texts) else tables
    for table in tables:
        for at, values in enumerate(numbers):
            assert_array_equal(table.feature(at), values)
        assert table.feature(len(shapes)).tolist() == [(day - EPOCH).days for day in days]
        names = table.schema.columns[-1].levels
        read = [names[code] for code in table.feature(len(shapes) + 1)]
        assert read == [" ".join(level.split()) for level in levels]
        assert table.target.tolist() == [0, 1] * (ROWS // 2)
