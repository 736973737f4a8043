"""How much a score may say in a verdict. Reports import this, so it needs no NumPy."""

from typing import Literal

# A metric that `decides` must pass. The others block only on a sign of harm, and one that `advises`
# can send a case to review but cannot fail it.
Role = Literal["decides", "warns", "advises"]
# `splits` are made from a declared table, and `test rows` are a command's own. `folds` are cut from
# the rows that a command prepared for training, so they may leak. A model that goes on from an
# earlier one has `seen folds`.
TestedOn = Literal["splits", "test rows", "folds", "seen folds"]
