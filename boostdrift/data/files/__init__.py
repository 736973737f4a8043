"""Reading users' tables.

A source (a text file, a sheet, a Parquet file or a DataFrame) hands over each column as plain
numbers or as text. Everything after that is the same for all, in training and in prediction.
"""

from boostdrift.data.files.new_rows import read_features
from boostdrift.data.files.training import inspect_table, read_levels, read_table

__all__ = ["inspect_table", "read_features", "read_levels", "read_table"]
