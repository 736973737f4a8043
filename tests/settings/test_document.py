import pytest

from boostdrift.settings.datasets import Split
from boostdrift.settings.document import Document
from boostdrift.settings.tables import UserTable
from boostdrift.support.errors import UserError


def aliased(levels, form, count):
    steps = (form.format(", ".join([f"*a{x}"] * count)) for x in range(levels))
    return "a0: &a0 {k: v}\n" + "".join(f"a{x}: &a{x} {y}\n" for x, y in enumerate(steps, 1))


HOSTILE = {
    "nested lists": ("a: " + "[" * 100_000 + "]" * 100_000, "nested more than 50"),
    "nested mappings": ("a: " + "{a: " * 100_000 + "}" * 100_000, "nested more than 50"),
    "nested blocks": ("- " * 100_000 + "a", "nested more than 50"),
    "a chain of aliases": (aliased(2000, "[{}]", 1), "nested more than 50"),
    "an alias inside itself": ("a: &a [*a]", "nested more than 50"),
    "nine levels of aliases": (aliased(9, "[{}]", 9), "over 300,000 values"),
    "nine levels of merges": (aliased(9, "{{<<: [{}]}}", 9), "over 300,000 values"),
    "an impossible date": ("a: 1\nb: [2024-13-45]", "not a valid timestamp.*line 2"),
    "an endless number": ("a: " + "9" * 5000, "not a valid int"),
    "a false tag": ("a: !!bool maybe", "not a valid bool"),
    "a list in a key": ("? [[a]]\n: 1", "not valid YAML"),
    "an unknown alias": ("a: *b", "undefined alias"),
}


@pytest.fixture
def document(tmp_path):
    def document(text):
        (tmp_path / "own.yaml").write_text(text)
        return Document(tmp_path / "own.yaml", "own.yaml")

    return document


@pytest.mark.parametrize("name", HOSTILE)
def test_what_cannot_be_loaded_gets_a_short_message(document, name):
    text, message = HOSTILE[name]
    with pytest.raises(UserError, match=f"^own.yaml .*{message}|^own.yaml is {message}") as caught:
        document(text)
    assert len(str(caught.value)) < 800


def test_anchors_work_and_an_error_points_into_them(document):
    found = document("shared: &shared\n  test: 20\nsplit: {<<: *shared, seed: 1}\n")
    assert found.mapping(("split",)) == {"test": 20, "seed": 1}
    with pytest.raises(UserError, match=r"own.yaml, line 2: split.test: should be less than 1"):
        found.check(Split, found.mapping(("split",)), [("split",)])


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("task: ranking", "task: ranking needs the queries' column"),
        ("separator: tab", "separator: must be one character"),
        ("per_column: {x: {mising: []}}", "per_column.x.mising: unknown setting. Did you mean"),
        ("per_column: {x: {date_format: '%H.%M'}}", "a format with a year"),
    ],
)
def test_a_tables_settings_are_checked(document, setting, message):
    found = document(f"file: t.csv\ntarget: y\n{setting}\n")
    with pytest.raises(UserError, match=f"line 3: .*{message}"):
        found.check(UserTable, found.mapping(()), [()])
