"""A report as plain blocks, which the terminal, Markdown and HTML each render and escape."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from boostdrift.support.lists import some


@dataclass(frozen=True)
class Code:
    """Something to copy exactly, within a sentence."""

    text: str


@dataclass(frozen=True)
class Names:
    """A list that is cut short, except on a page, where the rest opens, and with --verbose."""

    items: tuple[str, ...]
    most: int
    separator: str


Span = str | Code | Names
Text = Span | tuple["Text", ...]


def names(items: Iterable[str], most: int = 4, separator: str = ", ") -> Names:
    items = tuple(items)
    # "and 1 more" is no shorter than the name that it hides.
    return Names(items, most + (len(items) == most + 1), separator)


def joined(texts: Iterable[Text], separator: str = " ") -> Text:
    return tuple(part for text in texts if text for part in (separator, text))[1:]


def spans(text: Text) -> Iterator[Span]:
    if isinstance(text, tuple):
        for part in text:
            yield from spans(part)
    else:
        yield text


def plain(text: Text, whole: bool = False) -> str:
    def written(span: Span) -> str:
        if isinstance(span, Names):
            return some(span.items, len(span.items) if whole else span.most, span.separator)
        return span.text if isinstance(span, Code) else span

    return "".join(map(written, spans(text)))


@dataclass(frozen=True)
class Headline:
    # "pass", "review" or "fail". None for a history, which has no gate.
    decision: str | None
    text: Text
    # What a reader must know before trusting the decision.
    caveats: Sequence[Text] = ()


@dataclass(frozen=True)
class Line:
    text: Text
    # Such as "Cause", "Next" or "Warning".
    label: str = ""
    # Background, which is set less prominently.
    minor: bool = False


@dataclass(frozen=True)
class Listing:
    """Lines to copy or to read exactly."""

    lines: Sequence[str]


@dataclass(frozen=True)
class Bullets:
    items: Sequence[Text]


@dataclass(frozen=True)
class Grid:
    header: Sequence[str]
    rows: Sequence[Sequence[Text]]

    @classmethod
    def of(cls, rows: Sequence[dict[str, Text]]) -> "Grid":
        """Without the columns that no row fills."""
        header = [name for name in (rows[0] if rows else ()) if any(row[name] for row in rows)]
        return cls(header, [[row[name] for name in header] for row in rows])


@dataclass(frozen=True)
class Fold:
    """Blocks that stay closed until the reader opens them, or passes --verbose."""

    title: str
    blocks: Sequence["Block"]


Block = Line | Listing | Bullets | Grid | Fold


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]
    # Whether the terminal shows it without --verbose.
    essential: bool = False


@dataclass(frozen=True)
class Report:
    headline: Headline
    # The reason, the cause and the next step.
    summary: Sequence[Block]
    sections: Sequence[Section]
