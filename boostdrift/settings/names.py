"""When two texts count as the same, in a table and in the settings that name its columns."""

import unicodedata


def tidy(text: str) -> str:
    """With accents in one Unicode form, and single spaces between the words and none around."""
    return " ".join(unicodedata.normalize("NFC", text).replace("\0", " ").split())


def folded(name: str) -> str:
    """The form in which the names of columns are matched."""
    return tidy(name).casefold()
