"""Undoing the changes in how releases of NumPy and pandas print the same value.

Only the names of types and the layout are rewritten, so the values themselves are still compared.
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


def with_plain_types(line: str) -> str:
    for pattern, plain in TYPE_NAMES.items():
        line = pattern.sub(plain, line)
    return line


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
