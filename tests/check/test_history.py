"""`boostdrift history` on made-up releases of a package, from an index of the test's own."""

from functools import partial

import pytest

from tests.checkouts import put, repository
from tests.locks import serve_index, write_wheel
from tests.projects import read_json, run

VERSIONS = ("1.0", "1.1", "1.2", "1.3")


@pytest.fixture
def index(tmp_path):
    for version in VERSIONS:
        write_wheel(tmp_path / "index/trees", "trees", version)
    with serve_index(tmp_path / "index") as server:
        yield server


@pytest.fixture
def folder(tmp_path, index):
    files = {"requirements.txt": f"-i {index.url}\ntrees==1.0\n", "train.py": "import trees"}
    return repository(tmp_path / "team", files)


def history(folder, *options, status=0):
    words = ("history", "trees", "1.0", "1.3", f"--json={folder.parent / 'out.json'}", *options)
    command = ("--", "python", "train.py")
    caches = {"BOOSTDRIFT_CACHE": folder.parent / "cache", "UV_CACHE_DIR": folder.parent / "uv"}
    variables = {name: str(path) for name, path in caches.items()} | {"UV_HTTP_RETRIES": "0"}
    return run(folder, "boostdrift", *words, *command, status=status, **variables)


@pytest.mark.parametrize("part", ["/trees/", "trees-1.2"])
def test_an_index_that_is_unavailable_gives_no_verdict_on_any_release(folder, index, part):
    class Failing(index.RequestHandlerClass.func):
        def send_head(self):
            return self.send_error(503) if part in self.path else super().send_head()

    index.RequestHandlerClass = partial(Failing, directory=index.folder)
    put(folder.parent, {"out.json": "an earlier report"})
    assert "package index" in history(folder, status=2)
    assert not (folder.parent / "out.json").exists()


@pytest.mark.slow
def test_a_first_release_that_does_not_run_is_not_recommended(folder):
    put(folder, {"train.py": "import trees; assert trees.VERSION != '1.0'"})
    assert "Next: start from a release under which" in history(folder)
    assert read_json(folder.parent / "out.json")["constraint"] is None


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "constraint"), [((), "trees>=1.0,<=1.3,!=1.1"), (("--bisect",), "trees==1.3")]
)
def test_the_constraint_allows_only_releases_that_were_seen_to_pass(folder, options, constraint):
    # The command fits no model, which these entries accept.
    entry = "{{id: train.py, upgrade: trees=={}, reason: It fits none}}"
    entries = ", ".join(map(entry.format, VERSIONS[2:])).replace("train.py", "python train.py")
    put(folder, {"boostdrift.yaml": f"compare: {{accept: [{entries}]}}"})
    history(folder, *options)
    assert read_json(folder.parent / "out.json")["constraint"] == constraint
