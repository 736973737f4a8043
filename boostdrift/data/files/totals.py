"""Rows of totals and averages, which a spreadsheet puts among the rows of data."""

import re
from collections import Counter

import numpy as np

from boostdrift.data.files.source import Source
from boostdrift.support.archive import Array

LAST_ROWS, FIRST_COLUMNS = 6, 3
_LABEL = re.compile(
    r"\n *+(?=[a-z])"  # This only skips numbers quickly.
    r"(?P<word>(?:grand |overall )?(?:totals?|sum|averages?|avg\.?|mean|median|min|minimum)"
    r"|summe|gesamt|mittelwert|durchschnitt|moyenne|promedio|(?P<subtotal>sub-?total|zwischensumme))"
    r"(?: \([^\n]*\))?[ :]*(?=\n)",
    re.IGNORECASE,
)
_ADVICE = "Remove it or, if it is data, move it to the middle of the table."


def refuse_labelled_totals(source: Source) -> None:
    """A word such as Average may be a level, so it counts only if it occurs once, at an end."""
    for position in range(min(FIRST_COLUMNS, len(source.names))):
        text = f"\n{source.cells(position, True)}\n"
        labels = list(_LABEL.finditer(text))
        counts = Counter(label["word"] for label in labels)
        for label in (x for x in labels if x["subtotal"] or counts[x["word"]] == 1):
            row = text.count("\n", 0, label.start())
            if label["subtotal"] or not 0 < row < len(source.lines) - LAST_ROWS:
                raise source.error(row, f"{label['word']!r} marks a row of totals. {_ADVICE}")


def refuse_sums(source: Source, columns: list[Array]) -> None:
    """This finds a row of totals whose label is absent or in another language."""
    # Where values can cancel or few are above zero, one of them can be a sum by chance.
    columns = [x for x in columns if (x > 0).sum() > 10 and not (x < 0).any()]
    tails = np.array([x[-LAST_ROWS:] for x in columns]).reshape(-1, LAST_ROWS)
    above = np.array([np.nancumsum(x)[-LAST_ROWS - 1 : -1] for x in columns]).reshape(tails.shape)
    sums = np.isclose(tails, above, rtol=1e-4).sum(axis=0)
    for offset in np.flatnonzero(2 * sums >= np.maximum((~np.isnan(tails)).sum(axis=0), 1)):
        row = len(columns[0]) - LAST_ROWS + int(offset)
        raise source.error(row, f"this is a row of totals: it sums the rows above. {_ADVICE}")
