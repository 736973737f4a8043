"""The links, settings and commands that the docs show."""

import re
import shlex
from itertools import takewhile

import pytest
from typer.main import get_command

from boostdrift.cli.main import app
from boostdrift.settings.document import Document
from boostdrift.settings.project import Params
from tests.projects import CHECKOUT, run

PAGES = [
    CHECKOUT / "README.md",
    *sorted(CHECKOUT.glob("docs/*.md")),
    *sorted(CHECKOUT.glob("examples/*/README.md")),
    CHECKOUT / "data/README.md",
]
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda x: str(x.relative_to(CHECKOUT)))


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", x).lower().replace(" ", "-") for x in headings}


@every_page
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


@every_page
def test_commands_have_only_options_that_exist(page):
    group = get_command(app)
    for block in blocks(page, "(?:sh|console)"):
        for line in re.findall(r"^(?:\$ )?boostdrift (.*)", block.replace("\\\n", " "), re.M):
            name, *words = (x for x in shlex.split(line, comments=True) if x[0] != "$")
            assert group.commands[name].make_context(name, words).params


@every_page
def test_settings_are_valid(page, tmp_path):
    for block in blocks(page, "yaml"):
        if block.partition(":")[0] in Params.__dataclass_fields__:
            (tmp_path / "example.yaml").write_text(block)
            document = Document(tmp_path / "example.yaml")
            assert document.check(Params, document.mapping(()), [()]).format == 1


def shown_checks():
    for page in (CHECKOUT / "README.md", CHECKOUT / "docs/reviewing.md"):
        for block in blocks(page, "console"):
            folder = re.match(r"(?:\$ cd (\S+)\n)?", block)[1] or "."
            for command, rest in re.findall(r"^\$ (boostdrift .*)\n((?s:.*))", block, re.M):
                output = takewhile(lambda line: line[0] != "$", rest.splitlines())
                yield pytest.param(folder, command, list(output), id=command)


@pytest.mark.upgrades
@pytest.mark.quick
@pytest.mark.parametrize(("folder", "command", "shown"), list(shown_checks()))
def test_a_check_prints_what_is_shown(folder, command, shown):
    status = int(shown[0].startswith(("FAIL", "REVIEW")))
    printed = run(CHECKOUT / folder, *shlex.split(command), status=status)
    # The last digits of a score may depend on the processor.
    assert _without_figures("\n".join(shown)) in _without_figures(printed)


def _without_figures(text):
    return re.sub(r"\d+ of \d+ packages|[\d.]+%|\d\.\d{4,}", "N", text)
