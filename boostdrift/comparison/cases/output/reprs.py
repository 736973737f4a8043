"""Undoing the changes in how a library's releases print the same value.

Only wording and layout are rewritten, so the values themselves are still compared. A model is
compared by its predictions, and not by its printed settings.
"""

import re
from collections.abc import Sequence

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
ROUND = re.compile(r"\[\d+\]\t")
# An estimator as scikit-learn prints it, with each further line indented.
ESTIMATOR = re.compile(r"\b([A-Z]\w{1,60}\()\w+=.*\n(?: {8}.*\n)* {8}[^)\n]*[)\]}]+")
# A long pipeline is printed without its middle, which may hold the model's class.
XGBOOST_MODEL = re.compile(r"XGB\w+\(|\bnum_parallel_tree\b")
UNSET_ENTRY = re.compile(r"""['"]\w+['"]: (?:None|null),\s*""")


def with_plain_types(line: str) -> str:
    if ROUND.match(line):
        return " ".join(re.findall(r"(?<![\w@.])(?:-?\d[\d.e+-]*|nan|-?inf)\b", line))
    for pattern, plain in TYPE_NAMES.items():
        line = pattern.sub(plain, line)
    return line


def without_model_settings(text: str) -> str:
    """XGBoost's models print every setting that their release has, as does their `get_params`."""
    if not XGBOOST_MODEL.search(text):
        return text
    text = UNSET_ENTRY.sub("", text)
    return ESTIMATOR.sub(lambda x: f"{x[1]}...)" if XGBOOST_MODEL.search(x[0]) else x[0], text)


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
