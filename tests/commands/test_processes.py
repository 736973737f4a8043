import os
import subprocess
import sys
import venv
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from threading import Event

import pytest
from uv import find_uv_bin

from boostdrift.commands.errors import last_error
from boostdrift.commands.process.running import ran_out_of_disk, run_command
from boostdrift.running.folders import ScratchCopies
from boostdrift.sides.files import workspace_tree
from boostdrift.support.errors import UserError
from tests.checkouts import put
from tests.processes import is_running, wait_until
from tests.projects import contents, run

WHERE = "import sys; print(sys.prefix)"
PROJECT = (
    '[project]\nname = "p"\nversion = "1"\nrequires-python = ">=3.8"\ndependencies = ["six"]\n'
)
DAEMON = """
import os, sys, time
if os.fork() == 0:
    os.setsid()
    if os.fork() == 0:
        open("pid.tmp", "w").write(str(os.getpid()))
        os.rename("pid.tmp", "pid")
        time.sleep(600)
    os._exit(0)
while not os.path.exists("pid"):
    time.sleep(0.01)
time.sleep(int(sys.argv[1]))
"""


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    folder = tmp_path_factory.mktemp("environment")
    venv.create(folder, symlinks=True)
    return folder


@pytest.fixture
def top(tmp_path, monkeypatch):
    files = {"where.py": WHERE, "daemon.py": DAEMON, "pyproject.toml": PROJECT, "Pipfile": ""}
    files |= {"Makefile": "all:\n\t@.venv/bin/python where.py\n", "my-env/pyvenv.cfg": ""}
    put(tmp_path / "checkout", files)
    monkeypatch.chdir(tmp_path / "checkout")
    return tmp_path / "checkout"


@pytest.fixture
def start(top, tmp_path, environment):
    def started(command, site=None, **changes):
        copies = ScratchCopies(workspace_tree(), None, tmp_path / "scratch", 1)
        settings = {"python": environment / "bin/python", "timeout": 300} | changes
        with copies.lease() as place:
            return run_command(command, place=replace(place, site=site), **settings)

    return started


@pytest.fixture
def daemon(tmp_path):
    """Waits for the daemon of the running command, and gives its process id."""
    file = tmp_path / "scratch/copies/copy-0/pid"
    return lambda: wait_until(file.exists) and int(file.read_text())


@pytest.mark.parametrize(
    "command",
    [
        ["python", "where.py"],
        ["python3.12", "where.py"],
        [".venv/bin/python", "where.py"],
        [sys.executable, "where.py"],
        ["make", "-s"],
        "venv/bin/python where.py",
        "my-env/bin/python3 where.py",
        "source .venv/bin/activate && python where.py && deactivate",
        "/usr/bin/python3 where.py",
        '"$HOME/.pyenv/versions/3.9.1/bin/python" where.py',
        "{checkout}/my-env/bin/python where.py",
        "uv run where.py",
        "uv sync && uv run --python 3.9 --frozen python where.py",
        "python -m venv --clear .venv && .venv/bin/pip install six && python where.py",
        "poetry install && poetry run python where.py",
    ],
    ids=str,
)
def test_every_way_to_python_leads_to_the_side(start, environment, top, command):
    before = contents(environment), contents(top)
    finished = start(command.format(checkout=top) if isinstance(command, str) else command)
    assert (finished.status, finished.stdout) == (0, f"{environment}\n"), finished.stderr
    assert (contents(environment) | {Path(".lock"): b""}, contents(top)) == (
        before[0] | {Path(".lock"): b""},
        before[1],
    )


@pytest.mark.parametrize("arguments", ["-u where.py 1", "-m where 1"])
def test_a_python_named_inside_a_script_hands_over(start, environment, top, arguments):
    put(top, {"run.sh": f"{sys.executable} {arguments}\n{sys.executable} -c '{WHERE}'"})
    put(top, {"own/sitecustomize.py": "print('own')"})
    finished = start("PYTHONPATH=$PYTHONPATH:$PWD/own sh run.sh")
    assert finished.stdout.splitlines() == ["own", str(environment), "own", sys.prefix]


@pytest.mark.upgrades
def test_real_tools_use_the_side(start, top, tmp_path, monkeypatch):
    tools, side, uv = tmp_path / "tools", tmp_path / "side", find_uv_bin()
    # Jupyter prefers the kernel of its own environment, so the tools have one too.
    wanted = {tools: ["poetry", "pipenv", "pdm", "papermill", "ipykernel"], side: ["ipykernel"]}
    for folder, packages in wanted.items():
        venv.create(folder, symlinks=True)
        run(tmp_path, uv, "pip", "install", "-q", "-p", folder, *packages)
    monkeypatch.setenv("PATH", f"{tools}/bin{os.pathsep}{os.environ['PATH']}")
    notebook = (
        '{"nbformat": 4, "nbformat_minor": 4, "metadata": {"kernelspec": {"name": "python3", '
        '"language": "python", "display_name": ""}}, "cells": [{"cell_type": "code", "outputs": [],'
        f' "metadata": {{}}, "execution_count": null, "source": "{WHERE}"}}]}}'
    )
    put(top, {"in.ipynb": notebook, "poetry.toml": "[virtualenvs]\nin-project = true\n"})
    installed = sorted(side.glob("lib/*/site-packages/*.dist-info"))
    commands = [f"{x} install && {x} run python where.py" for x in ("poetry", "pipenv", "pdm")]
    for command in (*commands, "papermill in.ipynb out.ipynb --stdout-file /dev/stdout"):
        finished = start(command, python=side / "bin/python")
        assert (finished.status, finished.stdout.strip()) == (0, str(side)), finished.stderr
    assert sorted(side.glob("lib/*/site-packages/*.dist-info")) == installed


def test_the_command_gets_the_sides_tools_and_no_input(start, top, tmp_path, monkeypatch):
    site = tmp_path / "site"
    put(site, {"bin/own-tool": '#!/bin/sh\nprintf "%s\\n" "$@"'})
    (site / "bin/own-tool").chmod(0o755)
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    finished = start('own-tool "no$PYTHONDONTWRITEBYTECODE" "$(cat)$(ulimit -c)"', site=site)
    assert finished.stdout.splitlines() == ["no", "0"]
    assert start(["echo", "$HOME; *"]).stdout == "$HOME; *\n"


def test_a_tool_of_an_environment_in_the_checkout_still_runs(start, top, monkeypatch):
    venv.create(top / ".venv", symlinks=True)
    site = next(top.glob(".venv/lib/*/site-packages"))
    put(site, {"only_here.py": "print('the tool')"})
    put(top, {".venv/bin/tool": f"#!{top}/.venv/bin/python\nimport only_here"})
    (top / ".venv/bin/tool").chmod(0o755)
    monkeypatch.setenv("PATH", f"{top}/.venv/bin{os.pathsep}{os.environ['PATH']}")
    assert start(["tool"]).stdout == "the tool\n"


@pytest.mark.parametrize("command", [["no-such-program"], "no-such-program x", ["./where.py"]])
def test_a_command_that_cannot_start_is_the_users_error(start, command):
    with pytest.raises(UserError, match=r"cannot be run: .*(no-such-program|where\.py)"):
        start(command)


def test_long_output_is_bounded_and_a_change_in_its_middle_shows(start):
    code = "import sys; print('a' * 3_000_000 + sys.argv[1] + 'a' * 3_000_000 + 'end')"
    first, second = (start(["python", "-c", code, middle]).stdout for middle in "xy")
    assert len(first) < 2_200_000 and first.endswith("end\n") and first != second


def test_a_daemon_ends_when_the_command_exits(start, daemon):
    assert start("python daemon.py 0").status == 0
    assert not is_running(daemon())


def test_all_processes_end_on_cancel(start, daemon):
    cancel = Event()
    with ThreadPoolExecutor() as pool:
        running = pool.submit(start, "python daemon.py 600", cancel=cancel)
        daemon()
        cancel.set()
        assert running.result().status != 0 and not running.result().timed_out
    assert not is_running(daemon())


def test_the_time_limit_ends_a_command(start, top):
    finished = start("sleep 600 & sleep 600", timeout=0.2)
    assert finished.timed_out and last_error(finished, top)[0].startswith("no result after")


def test_all_processes_end_when_boostdrift_is_killed(tmp_path, top, environment, daemon):
    code = f"""if True:
        from pathlib import PosixPath
        from boostdrift.commands.process.running import run_command
        from boostdrift.running.folders import ScratchCopies
        from boostdrift.sides.files import workspace_tree
        with ScratchCopies(workspace_tree(), None, {tmp_path / "scratch"!r}, 1).lease() as place:
            python = {environment / "bin/python"!r}
            run_command("python daemon.py 600", place=place, python=python, timeout=300)
    """
    with subprocess.Popen([sys.executable, "-c", code]) as check:
        assert is_running(daemon())
        check.kill()
    wait_until(lambda: not is_running(daemon()))


@pytest.mark.parametrize(
    ("code", "message", "place"),
    [
        ("import json\njson.loads('')", "json.decoder.JSONDecodeError: Expecting", "where.py:2"),
        ("raise ValueError('first\\nsecond')", "ValueError: first", "where.py:1"),
        ("try: 1/0\nexcept Exception: {}['k']", "KeyError: 'k'", "where.py:2"),
        ("\nx = (", "SyntaxError", "where.py:2"),
        ("raise SystemExit('no data')", "no data", None),
        ("raise SystemExit(3)", "exit status", None),
    ],
)
def test_the_last_error_and_its_line(start, top, code, message, place):
    put(top, {"where.py": code})
    found = last_error(start(["make"]), top)
    assert found[0].startswith(message) and found[1] == place


@pytest.mark.parametrize("command", [["python", "where.py"], "python where.py; exit $?"])
def test_a_signal_is_named(start, top, command):
    put(top, {"where.py": "import os; os.abort()"})
    assert last_error(start(command), top) == ("the process died (SIGABRT)", None)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_is_told_from_other_errors(start):
    write = "import os; os.write(os.open('{}', os.O_WRONLY), b'x')"
    assert ran_out_of_disk(start(["python", "-c", write.format("/dev/full")]))
    assert not ran_out_of_disk(start(["python", "-c", write.format("missing")]))
