import shlex

import pytest
from hypothesis import given, strategies

from boostdrift.support.arguments import public_command


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        ("python train.py", "python train.py"),
        ("uv run python -m shop.train --fast", "uv run python -m shop.train --fast"),
        ("python a.py && dvc repro", "python a.py && dvc repro"),
        ("python train.py hunter -p hunter -phunter", "python train.py ... -p ... ..."),
        ("KEY=hunter make train db.password=hunter", "KEY=... make train db.password=..."),
        ("sh go.sh 'Bearer hunter' aHVudGVy==", "sh go.sh ... ..."),
        ("'python a.py --key hunter | tee log'", "'python a.py --key ... | tee ...'"),
    ],
)
def test_only_programs_scripts_and_names_are_shown(command, shown):
    assert public_command(command) == shown


@given(strategies.text(), strategies.sampled_from(["--token {}", "--token={}", "{}", "TOKEN={}"]))
def test_no_value_is_shown(ending, form):
    argument = form.format(shlex.quote(f"9hunter{ending}7"))
    assert "hunter" not in public_command(f"python train.py {argument}")
