"""Whatever a name or an error holds, it stays text in the terminal and the comment."""

import re

from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from boostdrift.check.findings import CaseFinding, Concern
from boostdrift.report.blocks import Bullets, Code, Grid, Headline, Line, Listing, Report
from boostdrift.report.markdown import to_markdown
from tests.report import samples
from tests.report.samples import comparison, delivered, printed

MARKUP = ["|", "`", "```", "*", "_", "__", "<b>", "[a](b)", "![", "\\", "&amp;", "~~", "# ", "- "]
PIECES = st.sampled_from([*MARKUP, "1. ", "x", "> ", "->", "-", "="])
TEXTS = st.lists(PIECES, min_size=1, max_size=6).map("".join)


def markdown(*blocks):
    return to_markdown(Report(Headline(None, "title"), blocks, []))


def parsed(*blocks):
    return MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(markdown(*blocks))


@given(TEXTS)
def test_any_text_stays_text_in_markdown(text):
    tokens = parsed(Grid(["h"], [[text]]), Bullets([text]), Line(tuple(text)))
    found = [[(x.type, x.content) for x in token.children] for token in tokens if token.children]
    assert found[2:] == [[("text", text.strip())]] * 3


@given(TEXTS)
def test_any_code_stays_code_in_markdown(text):
    tokens = parsed(Line(("run ", Code(text))), Listing([text]))
    assert [(x.type, x.content) for x in tokens[-3].children][1:] == [("code_inline", text)]
    assert (tokens[-1].type, tokens[-1].content) == ("fence", text + "\n")


def test_nobody_is_mentioned_and_nothing_is_linked():
    text = markdown(Bullets(["@team #12 https://example.org www.example.org"]))
    assert not re.search(r"@\w|#\d+ |://|www\.\w", text)


def test_a_huge_report_fits_a_comment_and_keeps_its_first_lines(tmp_path):
    cases = [
        CaseFinding(f"a/{n}{'é' * 300}", "broken", "fail", error=f"E{n}Error") for n in range(400)
    ]
    concerns = [Concern(case.id, "fail", "broken") for case in cases]
    text = delivered(comparison("fail", cases=cases, concerns=concerns), tmp_path)["md"]
    assert len(text.encode()) < 65_536
    assert "stops 400 models" in text.splitlines()[0]
    assert "**Next:**" in text
    assert "does not fit" in text
    assert text.count("<details>") == text.count("</details>")


def test_the_terminal_obeys_nothing_in_a_name():
    text = printed(samples.with_text("\x1b[2J[red]x:smile:\n::error::"), verbose=True)
    assert "[red]x:smile:" in text
    assert not re.search("\x1b|^::", text, re.M)


def test_verbose_shows_every_name():
    found = samples.blocked("worse")
    assert samples.LOST[-1] not in printed(found)
    assert samples.LOST[-1] in printed(found, verbose=True)
