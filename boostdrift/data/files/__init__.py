"""Reading users' tables.

A source (text, Parquet or a DataFrame) hands over each column as plain numbers or as words.
Everything after that is the same for all three, in training and in prediction.
"""

from boostdrift.data.files.new_rows import read_features
from boostdrift.data.files.tables import read_levels, read_table

__all__ = ["read_features", "read_levels", "read_table"]
