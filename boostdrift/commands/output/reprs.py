"""Undoing the changes in how a library's releases print the same value.

Only wording and layout are rewritten, so the values themselves are still compared. A model is
compared by its predictions, and not by its printed settings.
"""

import re
from collections.abc import Collection, Sequence

TYPE_NAMES = {
    # NumPy 2 prints np.float64(0.5) where NumPy 1 printed 0.5.
    re.compile(r"\bnp\.(?:float|u?int|str_)\d*\(([^()]*)\)|\bnp\.(True|False)_"): r"\1\2",
    # A library may move a class to another of its modules.
    re.compile(r"(<class '\w+\.)(?:\w+\.)+"): r"\1",
    # pandas 3 has a type of its own for text, and picks the unit of a time from the data.
    re.compile(r"\bobject\b|dtype\('O'\)|<StringDtype\([^()]*\)>"): "str",
    re.compile(r"\b(datetime64|timedelta64|[Mm]8)\[[nmu]?s\b"): r"\1[",
}
# pandas does not escape a quote inside an item, so only a quote before a separator ends one.
ITEM = re.compile(r"""(?>(?:'.{0,500}?'|".{0,500}?")(?![^\s,\]]))|nan|\.\.\.""")
PANDAS_ARRAY = re.compile(r"<\w*StringArray>\n")
TEXT_ARRAY = re.compile(
    rf"(?:{PANDAS_ARRAY.pattern})?\[((?:[\s,]*+(?:{ITEM.pattern}))++)\]"
    r"(?:\nLength: \d+, dtype: str\w*)?"
)
# NumPy prints this many items at each end of a long array, and pandas prints more.
EDGE_ITEMS = 3
# A boosting library's line for one round, whose numbers may be a cross-validation's only record.
ROUND = re.compile(r"\[\d+\]\t[^\t:]+: ?-?(?:\d|nan|inf)")
# A model's settings as scikit-learn prints them: on lines that break after a comma, or on one line.
SETTINGS = r"\((?:\w+=.*[,.(]\n(?: {4}.*[,.(]\n)* {4}[^)\n]*[)\]}]+|(?:\w+=[^()\n]*)?\))"
# XGBoost's `get_params` has an entry for every setting of its release, and this one in all of them.
XGBOOST_SETTING = "num_parallel_tree"
UNSET_ENTRY = re.compile(r"""['"]\w+['"]: (?:None|null),\s*""")


def with_plain_types(line: str) -> str:
    if ROUND.match(line):
        return " ".join(re.findall(r"(?<![\w@.])(?:-?\d[\d.e+-]*|nan|-?inf)\b", line))
    for pattern, plain in TYPE_NAMES.items():
        line = pattern.sub(plain, line)
    return line


def without_model_settings(text: str, classes: Collection[str]) -> str:
    """A model prints the settings that its release has, or that differ from its defaults."""
    if XGBOOST_SETTING in text:
        text = UNSET_ENTRY.sub("", text)
    # A search's winner may be a pipeline, which is not recorded by itself.
    printed = [re.escape(x) for x in sorted({*classes, "Pipeline"}) if x and f"{x}(" in text]
    return re.sub(rf"\b({'|'.join(printed)}){SETTINGS}", r"\1(...)", text) if printed else text


def with_plain_arrays(texts: Sequence[str]) -> Sequence[str]:
    """The texts with each array of text on one line, if they do not agree on its type.

    `column.unique()` is a NumPy array under pandas 2, and an array of pandas' own under pandas 3.
    The two wrap their lines at other places, and leave out the middle at other lengths.
    """
    if len({len(PANDAS_ARRAY.findall(text)) for text in texts}) == 1:
        return texts
    arrays = (_items(items) for text in texts for items in TEXT_ARRAY.findall(text))
    shortened = {_ends(items) for items in arrays if "..." in items}

    def on_one_line(match: re.Match[str]) -> str:
        items = _items(match[1])
        return f"[{_ends(items) if _ends(items) in shortened else ' '.join(items)}]"

    return [TEXT_ARRAY.sub(on_one_line, text) for text in texts]


def _items(text: str) -> list[str]:
    return [f"'{item[1:-1]}'" if item[0] == '"' else item for item in ITEM.findall(text)]


def _ends(items: list[str]) -> str:
    return " ".join([*items[:EDGE_ITEMS], "...", *items[-EDGE_ITEMS:]])
