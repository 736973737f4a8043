import ast

import pytest

from boostdrift.running import code
from boostdrift.settings.project import Project
from boostdrift.study.pipeline.own_code import project_digest
from boostdrift.support.files import write
from tests.branches import moody, params_with
from tests.projects import write_params


def imported_files(sources):
    for name, text in sources.items():
        for node in ast.walk(ast.parse(text)) if name.endswith(".py") else ():
            if isinstance(node, ast.ImportFrom) and node.module.startswith("boostdrift"):
                yield node.module.replace(".", "/")


@pytest.mark.parametrize("group", code.GROUPS)
def test_a_stages_digest_covers_all_that_it_imports(group):
    sources = code.group_code(group)
    # A stage runs under the installed libraries, so of the code on locks it needs only the names.
    modules = {x for x in imported_files(sources) if "/environments" not in x or "names" in x}
    assert modules
    assert [m for m in modules if not {f"{m}.py", f"{m}/__init__.py"} & sources.keys()] == []


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("lib/helper.py", True),
        ("team/table.txt", True),
        ("models/__init__.py", True),
        ("models/other/model.pkl", False),
        ("README.md", False),
    ],
)
def test_a_teams_estimator_depends_on_all_but_outputs_and_notes(
    tmp_path, monkeypatch, name, counts
):
    monkeypatch.chdir(tmp_path)
    write_params(tmp_path, params_with({"own": moody(), "tree": {}}))
    before = project_digest(Project(), ["main/own"])
    write(tmp_path / name, "1")
    assert (project_digest(Project(), ["main/own"]) != before) == counts
    assert project_digest(Project(), ["main/tree"]) == ""
