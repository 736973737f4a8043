"""What a newcomer does first: install the package, and check a project as it is."""

import shutil
import sys

import pytest

from boostdrift.sides.environments.pythons import find_python
from tests.projects import CHECKOUT, commit, read_json, run

pytestmark = [pytest.mark.upgrades, pytest.mark.quick]
TRAIN = ("--", "python", "train.py")


@pytest.fixture(scope="module")
def light(tmp_path_factory):
    """The folder of an environment that holds the wheel and nothing else."""
    folder = tmp_path_factory.mktemp("light")
    run(folder, "uv", "build", "--wheel", "--out-dir=.", CHECKOUT)
    run(folder, "uv", "venv", "-p", sys.executable, "tool")
    run(folder, "uv", "pip", "install", "-p", "tool", next(folder.glob("*.whl")))
    return folder / "tool"


@pytest.fixture
def flights(tmp_path):
    project = shutil.copytree(CHECKOUT / "examples/flight-delays", tmp_path / "flights")
    run(project, "git", "init", "-qb", "main")
    return project


def test_the_wheel_is_light_and_judges_the_example(light, flights):
    files = [file for file in light.rglob("*") if file.is_file() and not file.is_symlink()]
    assert sum(file.stat().st_size for file in files) < 300e6
    commit(flights)
    output = run(flights, light / "bin/boostdrift", "try", "pandas==3.0.0", *TRAIN, status=1)
    assert "AUC is" in output and "no longer reach the model" in output


def test_without_the_extra_a_table_gets_a_project_that_can_be_checked(light, tmp_path):
    rows = "".join(f"{n % 11},{'yes' if n % 11 + n % 3 > 6 else 'no'}\n" for n in range(300))
    (tmp_path / "t.csv").write_text(f"a,b\n{rows}")
    tool, project = light / "bin/boostdrift", tmp_path / "p"
    assert "&& make" in run(tmp_path, tool, "init", "p", "--data=t.csv", "--target=b")
    pins = {word for word in (project / "requirements.txt").read_text().split() if "==" in word}
    assert pins < set((CHECKOUT / "requirements.txt").read_text().split())
    assert not any(pin.startswith(("pytest", "mypy")) for pin in pins)
    stage = (light / "bin/python", "-m", "boostdrift.stage", "environment")
    assert "pip install 'boostdrift[study]'" in run(project, *stage, status=2)
    commit(project)
    assert "PASS" in run(project, tool, "try", "lightgbm==4.5.0", "--only=main/lightgbm")


def test_a_package_in_src_with_an_ignored_python_version(flights, tmp_path):
    (flights / "src/air").mkdir(parents=True)
    (flights / "src/air/__init__.py").touch()
    (flights / "flights.py").rename(flights / "src/air/flights.py")
    script = (flights / "train.py").read_text().replace("from flights", "from air.flights")
    script += "import importlib.metadata\nprint(importlib.metadata.version('air'))\n"
    (flights / "train.py").write_text(script)
    (flights / "setup.py").write_text("import setuptools\nsetuptools.setup(name='air')\n")
    (flights / ".gitignore").write_text(".python-version\n")
    other = find_python("3.12" if sys.version_info < (3, 12) else "3.11", "the test").version
    (flights / ".python-version").write_text(other)
    commit(flights)
    pins = flights / "requirements.txt"
    pins.write_text(pins.read_text().replace("six==1.17.0", "six==1.16.0"))
    output = run(flights, "boostdrift", "compare", "--json", tmp_path / "check.json", *TRAIN)
    print(output)
    assert read_json(tmp_path / "check.json")["python"] == [other, other]
    assert "1 model is identical" in output and "Note" not in output
