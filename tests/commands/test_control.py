"""Output may change only where, and about as far as, it changes in a control."""

import numpy as np
import pytest

from boostdrift.commands.output.changes import output_changes
from boostdrift.commands.output.lines import Words
from boostdrift.commands.output.reading import Output


def is_explained(old, new, *controls):
    outputs = [Output({"output": text}) for text in (old, new, *controls)]
    return not output_changes(outputs[0], outputs[1], None, Words([], []), (), outputs[2:])


@pytest.mark.parametrize(
    ("new", "expected"),
    [
        ("gap 12\nAUC 0.94", True),
        ("gap 500\nAUC 0.94", False),
        ("gap 10\nAUC 0.93", False),
        ("gap nan\nAUC 0.94", False),
        ("gap 10\nAUC 0.94\nThe export failed.", False),
        ("gap 10", False),
        ("AUC 0.94", False),
    ],
)
def test_each_named_number_has_its_own_leeway(new, expected):
    assert is_explained("gap 10\nAUC 0.94", new, "gap 9\nAUC 0.94") == expected


def test_names_in_a_ranking_may_swap():
    assert is_explained("age 3.1\npay 3.0", "pay 3.1\nage 3.0", "age 3.2\npay 2.9")


@pytest.mark.parametrize("seed", range(5))
def test_a_table_may_move_in_the_columns_that_a_control_moves(seed):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=200)

    def table(noise, first_id=0):
        moved = values + noise * rng.normal(size=200)
        return "\n".join(f"name{n},{first_id + n},{x:.4f}" for n, x in enumerate(moved))

    assert is_explained(table(0), table(0.1), table(0.1))
    assert not is_explained(table(0), table(0.9), table(0.1))
    assert not is_explained(table(0), table(0.1, first_id=1), table(0.1))
    assert not is_explained(table(0), table(0.1).rpartition("\n")[0], table(0.1))
