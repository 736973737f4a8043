import ast

import pytest

from boostdrift.pipeline.own_code import own_code
from boostdrift.running import code
from boostdrift.settings.cases import Recipe
from boostdrift.support.files import write


def imported_files(sources):
    for name, text in sources.items():
        for node in ast.walk(ast.parse(text)) if name.endswith(".py") else ():
            if isinstance(node, ast.ImportFrom) and node.module.startswith("boostdrift"):
                yield node.module.replace(".", "/")


@pytest.mark.parametrize("group", code.GROUPS)
def test_a_stages_digest_covers_all_that_it_imports(group):
    sources = code.group_code(group)
    modules = set(imported_files(sources))
    assert modules
    assert [m for m in modules if not {f"{m}.py", f"{m}/__init__.py"} & sources.keys()] == []


def test_an_estimators_code_is_followed_through_its_imports(tmp_path):
    (tmp_path / "team").mkdir()
    files = {
        "team/net.py": "import helper, numpy",
        "team/table.txt": "",
        "team/__init__.py": "",
        "helper.py": "",
        "other.py": "",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert own_code([Recipe(model="team.net:Net")], tmp_path).keys() == files.keys() - {"other.py"}


def test_outputs_are_not_taken_for_a_module_of_the_same_name(tmp_path):
    for name in ("models/__init__.py", "models/other/model.pkl", "src/team.py"):
        write(tmp_path / name, "import models")
    assert own_code([Recipe(model="team:Net")], tmp_path).keys() == {
        "team.py",
        "models/__init__.py",
    }
