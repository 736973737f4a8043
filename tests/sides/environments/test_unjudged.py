import sys

import pytest

from boostdrift.sides.environments.locks import read_lock
from boostdrift.sides.environments.unjudged import refuse_unjudged_bumps
from boostdrift.support.errors import UserError

LOCK = "requirements.txt"
PINS = "base==1.0\nnumpy==2.0\npytest==1.0"


@pytest.fixture
def change(top, write):
    """Changes one file of a project that lies in a subfolder of its repository."""

    def change(file, before, after, pins=PINS, **options):
        tops = [top / "old", top / "new"]
        for side, text in zip(tops, (before, after), strict=True):
            write({LOCK: pins} | {file: text}, side / "app")
        locks = [read_lock(side / "app", side, **options) for side in tops]
        return refuse_unjudged_bumps(*(side / "app" for side in tops), *tops, *locks)

    return change


@pytest.mark.parametrize(
    ("file", "template"),
    [
        ("requirements-train.txt", "Base[x] == {} --hash=sha256:00"),
        ("environment.yml", "dependencies:\n  - conda-forge::base={}=py_0"),
        ("Dockerfile", "RUN pip install base=={}"),
        ("Makefile", "setup:\n\tpip install 'base=={}'"),
        ("setup.py", "setup(install_requires=['base>={}'])"),
        ("pyproject.toml", '[tool.other]\nbase = "^{}"'),
        ("../Pipfile", 'base = {{extras = ["x"], version = "=={}"}}'),
        ("../uv.lock", '[[package]]\nname = "base"\nversion = "{}"'),
        ("../conda-lock.yml", "- name: base\n  version: {}"),
        ("../Pipfile.lock", '"base": {{\n"hashes": ["sha256:00"],\n"version": "=={}"}}'),
    ],
)
def test_a_bump_in_a_file_that_is_not_judged_is_refused(change, file, template):
    with pytest.raises(UserError, match=f"^{file} moves base from 1.0 to 2.0, but only {LOCK}"):
        change(file, template.format("1.0"), template.format("2.0"))


@pytest.mark.parametrize(
    ("file", "before", "after", "listed"),
    [
        ("README.md", "base==1.0", "base==2.0", False),
        ("Dockerfile", "FROM python:3.11", "FROM python:3.12", True),
        ("Makefile", "SEED=1", "SEED=2", False),
        ("requirements-dev.txt", "pytest==1.0", "pytest==2.0", True),
        ("requirements-train.txt", "other==1.0", "other==2.0", True),
        ("requirements-train.txt", "numpy==1.0", "numpy==2.0", True),
        ("requirements-train.txt", "# base==1.0", "# base==2.0", True),
        ("setup.py", "'Works with numpy 2'", "'Works with numpy 3'", True),
        ("setup.py", "'numpy>=1.0'", "'numpy>=1.5'", True),
        (LOCK, "base", "base==2.0", False),
        (LOCK, "base==2.0", "base>=1.5", False),
        (LOCK, "base>=1,<3", "base>=1,<4", False),
        (LOCK, "base<2", "base>=2", False),
    ],
)
def test_a_harmless_or_judged_change_is_not_refused(change, file, before, after, listed):
    assert change(file, before, after) == ([file] if listed else [])


def test_a_model_library_counts_even_in_a_file_for_tools(change):
    with pytest.raises(UserError, match=r"try numpy==2\.1 --from numpy==2\.0"):
        change("requirements-dev.txt", "numpy==2.0", "numpy==2.1")


@pytest.mark.parametrize("before", ["base", "base>=1", "trees"])
def test_a_raised_range_that_resolves_the_same_is_refused(change, before):
    with pytest.raises(UserError, match=r"both sides would get 2\.0"):
        change(LOCK, before, f"{before}\nbase>=2")


def test_a_bump_for_another_python_needs_the_python_to_be_stated(change):
    text = "numpy==1.0; python_version < '3.99'\nnumpy=={}; python_version >= '3.99'"
    texts = text.format("2.0"), text.format("2.1")
    with pytest.raises(UserError, match="Say which Python you use"):
        change(LOCK, *texts)
    assert change(LOCK, *texts, python=sys.executable) == [
        f"{LOCK} (numpy 2.1, for another Python or platform)"
    ]


def test_a_bump_that_gave_way_to_the_python_is_refused(change):
    with pytest.raises(UserError, match=r"modern==2\.0 cannot be installed"):
        change(LOCK, "modern==1.0", "modern==2.0", python=sys.executable)
