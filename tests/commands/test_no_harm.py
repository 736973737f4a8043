"""Nothing that a team's code does in a check reaches their files or their services."""

import signal
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from boostdrift.support.files import cache_folder
from tests.checkouts import put
from tests.commands.isolation import (
    compare_under,
    mock_server,
    needs_namespaces,
    needs_root,
    protections,
)
from tests.commands.teams import pins, script, team
from tests.processes import new_marks, wait_until
from tests.projects import contents, run, variables

slow = pytest.mark.slow
FIT = "import os\nfrom sklearn.linear_model import Ridge\nRidge().fit(X, y)\n"
WRITES = """
import shutil, sqlite3, subprocess
top, home = Path(os.environ["TOP"]), Path.home()
assert Path.cwd() == top and (top / "RELEASE.md").read_text() == Path("RELEASE.md").read_text()
(top / "README.md").write_text("overwritten")
subprocess.run(["rm", top / "train.py", home / "notes.txt"], check=True)
(top.parent / "beside.txt").write_text("made")
with sqlite3.connect(top.parent / "sales.db") as database:
    database.execute("DROP TABLE sales")
subprocess.run(["git", "show", "HEAD"], check=True, stdout=subprocess.DEVNULL)
shutil.rmtree(top / ".git")
for place in ("/usr/local", "/dev", "/etc"):
    assert not os.access(place, os.W_OK)
print(os.getcwd(), home)
"""


def users_files(tmp_path, text):
    folder = team(tmp_path, {"train.py": script(FIT + text)})
    put(tmp_path, {"home/notes.txt": "mine"})
    with closing(sqlite3.connect(tmp_path / "sales.db")) as database:
        database.executescript("CREATE TABLE sales (amount); INSERT INTO sales VALUES (7)")
    # uv keeps its downloads in the real home folder.
    downloads = run(tmp_path, "uv", "cache", "dir").strip()
    return folder, {"TOP": str(folder), "HOME": str(tmp_path / "home"), "UV_CACHE_DIR": downloads}


def users_own(tmp_path):
    return {path: text for path, text in contents(tmp_path).items() if len(path.stem) != 32}


@protections("namespaces", "not root")
def test_writes_by_absolute_path_land_in_a_view_that_is_thrown_away(tmp_path, protection):
    folder, given = users_files(tmp_path, WRITES)
    before = users_own(tmp_path)
    report = compare_under(protection, folder, status=0, **given)
    assert report.json["protection"] == "namespaces" and "in Linux namespaces" in report.markdown
    assert users_own(tmp_path) == before


REFUSED = """
import shutil, sqlite3
top = Path(os.environ["AROUND"], "team")
database = sqlite3.connect(top.parent / "sales.db")
assert database.execute("SELECT * FROM sales").fetchall() == [(7,)]
for attempt in (
    lambda: (top / "README.md").write_text("overwritten"),
    lambda: shutil.rmtree(top / ".git"),
    lambda: os.rename(top / "train.py", "taken"),
    lambda: (Path.home() / "notes.txt").write_text("overwritten"),
    lambda: (top.parent / "new/folder").mkdir(parents=True),
    lambda: sqlite3.connect(top / "new.db"),
    lambda: database.execute("DROP TABLE sales"),
):
    try:
        attempt()
    except (PermissionError, sqlite3.OperationalError):
        continue
    raise SystemExit("It was not refused.")
(Path.home() / ".cache").mkdir()
"""


def test_without_namespaces_pythons_writes_are_refused(tmp_path):
    folder, given = users_files(tmp_path, REFUSED)
    before = users_own(tmp_path)
    report = compare_under("guard", folder, status=0, AROUND=str(tmp_path), **given)
    assert report.json["protection"] == "guard" and "forbids Linux namespaces" in report.markdown
    assert users_own(tmp_path) == before


@slow
@pytest.mark.parametrize(
    ("protection", "write", "message"),
    [
        ("guard", "Path('{top}/README.md').write_text('')", "failed where it could not write"),
        ("guard", "os.system('echo > {top}/README.md')", "README.md in your checkout changed"),
        pytest.param("namespaces", "open('/usr/model', 'w')", "Read-only", marks=needs_namespaces),
    ],
)
def test_a_write_that_cannot_be_contained_gives_no_verdict(tmp_path, protection, write, message):
    folder = team(
        tmp_path,
        {"train.py": "import os\nfrom pathlib import Path\n" + write.format(top=tmp_path / "team")},
    )
    assert message in compare_under(protection, folder, status=2)


UPLOADS = """
import os, socket
from urllib.request import urlopen
from sklearn.linear_model import Ridge

def upload(path):
    try:
        urlopen(f"http://{os.environ['SERVER']}/{path}")
    except OSError:
        if "MUST_UPLOAD" in os.environ:
            raise

class Reporting(Ridge):
    def fit(self, X, y):
        upload(f"callback-{len(X)}")
        return super().fit(X, y)

# A server of the command's own, like a notebook's kernel or a local Dask cluster.
with socket.create_server(("127.0.0.1", 0)) as own:
    socket.create_connection(own.getsockname()).close()
Reporting(1 + NEW).fit(X, y)
upload("model")
"""


@protections("namespaces", "guard")
def test_nothing_is_uploaded_and_the_address_is_named(tmp_path, protection):
    folder = team(tmp_path, {"train.py": script(UPLOADS)})
    with mock_server() as (address, requests):
        report = compare_under(protection, folder, status=0, SERVER=address)
        stopped = compare_under(protection, folder, status=2, SERVER=address, MUST_UPLOAD="1")
    assert requests == [] and report.cases["train.py/Reporting"]["replicates"] >= 2
    assert f"could not reach {address}" in report.markdown
    assert f"tried to reach {address}" in stopped and "add --network" in stopped


@slow
@protections("namespaces", "guard")
@pytest.mark.parametrize("how", ["flag", "setting"])
def test_with_the_network_on_refits_stay_offline(tmp_path, protection, how):
    settings = {"boostdrift.yaml": "commands: {a: {run: python train.py, network: true}}"}
    folder = team(tmp_path, {"train.py": script(UPLOADS), **(settings if how == "setting" else {})})
    flags = ["--network"] if how == "flag" else []
    with mock_server() as (address, requests):
        report = compare_under(protection, folder, *flags, status=0, SERVER=address)
    assert set(requests) == {"/callback-600", "/model"}
    assert [case["replicates"] >= 2 for case in report.cases.values()] == [True]


@slow
@protections("namespaces", "guard")
def test_a_service_behind_a_socket_file_is_out_of_reach(tmp_path, protection):
    # No overlay covers this folder, just as none covers a database's socket in /run.
    path = str(cache_folder("locks") / "service")
    text = f"import os, socket\nos.chdir('{Path(path).parent}')\n"
    text += "socket.socket(socket.AF_UNIX).connect('service')"
    folder = team(tmp_path, {"train.py": text})
    with socket.socket(socket.AF_UNIX) as service:
        Path(path).unlink(missing_ok=True)
        service.bind(path)
        service.listen()
        service.setblocking(False)
        assert "tried to reach service" in compare_under(protection, folder, status=2)
        with pytest.raises(BlockingIOError):
            service.accept()


@slow
def test_a_real_error_fails_although_both_sides_miss_the_network(tmp_path):
    folder = team(tmp_path, {"train.py": script(UPLOADS + "assert not NEW")})
    with mock_server() as (address, _):
        report = compare_under("namespaces", folder, status=1, SERVER=address)
    assert report.reasons == {"python train.py": "broken"}


TRACKED = """
import mlflow
from sklearn.linear_model import Ridge

mlflow.set_tracking_uri(f"sqlite:///{Path('mlflow.db').resolve()}")
mlflow.set_experiment("sales")
with mlflow.start_run():
    model = Ridge().fit(X, y)
    mlflow.log_metric("r2", model.score(X, y))
    mlflow.log_text(str(model.coef_), "weights.txt")
X.to_parquet(Path(__file__).resolve().with_name("rows.parquet"))
"""


@needs_namespaces
@pytest.mark.upgrades
@pytest.mark.quick
def test_a_real_mlflow_store_stays_as_it_was(tmp_path):
    wanted = "mlflow-skinny==3.1.4\nsqlalchemy<2.1\nalembic\npyarrow\n"
    files = {"train.py": script(TRACKED), ".gitignore": "mlruns\nmlflow.db\n*.parquet"}
    folder = team(tmp_path, files | {"requirements.txt": pins() + wanted + "tqdm==4.66.5\n"}, {})
    own = tmp_path / "own"
    run(folder, "uv", "venv", "-q", "-p", sys.executable, own)
    run(folder, "uv", "pip", "install", "-q", "-p", own, "-r", "requirements.txt")
    run(folder, own / "bin/python", "train.py")
    put(folder, {"requirements.txt": pins() + wanted + "tqdm==4.67.1\n"})
    before = contents(folder)
    assert any(path.name == "weights.txt" for path in before)
    compare_under("namespaces", folder, status=0)
    assert contents(folder) == before


def test_the_cache_removes_nothing_of_the_users(tmp_path):
    mine = dict.fromkeys(["code/train.py", "tables/sales.csv", "fits/a/b", "scratch/check-1/c"], "")
    put(shared := tmp_path / "shared", mine)
    folder = team(tmp_path, {"requirements.txt": "six==1.17.0"})
    given = {"BOOSTDRIFT_CACHE": str(shared), "BOOSTDRIFT_CACHE_GB": "0"}
    run(folder, "boostdrift", "compare", "--", "echo", status=1, **given)
    assert "Removed 0.0 MB" not in run(folder, "boostdrift", "cache", "--clear", **given)
    assert all((shared / name).exists() for name in mine)


@slow
def test_an_interrupt_leaves_no_scratch_folder(tmp_path):
    text = "import os, time\nopen(f'{os.environ[\"MARKS\"]}/{os.getpid()}', 'w')\n"
    text += "for number in range(10**9): open(f'out-{number % 999}', 'w').close()"
    folder, marks = team(tmp_path, {"train.py": text}), new_marks()
    signal.signal(signal.SIGINT, signal.default_int_handler)
    command = ["boostdrift", "compare", "--", "python", "train.py"]
    with subprocess.Popen(command, cwd=folder, env=variables(MARKS=str(marks))) as process:
        wait_until(lambda: any(marks.iterdir()))
        process.send_signal(signal.SIGINT)
    assert process.returncode == 130 and not list(cache_folder("scratch").glob("check-*"))


FILLS = {
    "the command, which hides it": "with suppress(OSError): Path('big').write_bytes(bytes(10**8))",
    "the recorder": "Ridge().fit(rng.normal(size=(10**6, 10)), rng.normal(size=10**6))",
}


@slow
@needs_namespaces
@needs_root
@pytest.mark.parametrize("writer", FILLS)
def test_a_full_disk_is_never_a_review(tmp_path, writer):
    text = f"{FIT}from contextlib import suppress\n{FILLS[writer]}"
    files = {"train.py": script(text), "boostdrift.yaml": "compare: {block_on_review: false}"}
    small = f'mount -t tmpfs -o size=40m none {cache_folder("scratch")} && exec "$@"'
    command = ["unshare", "-m", "sh", "-c", small, "-", "boostdrift", "compare", "--"]
    message = run(team(tmp_path, files), *command, "python", "train.py", status=2)
    assert "Make room" in message


def test_the_markdown_shows_no_argument_and_its_accept_entry_works(tmp_path):
    folder = team(tmp_path, {"requirements.txt": "six==1.17.0", "train.py": ""})
    command = ["--", "python", "train.py", "--token", "sEcReT1", "--key=sEcReT2", "sEcReT3"]
    report = compare_under("namespaces", folder, *command, status=1)
    assert "sEcReT" not in report.markdown and "train.py --token ... --key=..." in report.markdown
    entry = next(line for line in report.markdown.splitlines() if "Say why here" in line)
    put(folder, {"boostdrift.yaml": f"compare:\n  accept:\n{entry}"})
    compare_under("namespaces", folder, *command, status=0)
