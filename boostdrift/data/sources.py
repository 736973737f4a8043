"""A data set's table, wherever it comes from, and its test rows."""

from pathlib import Path

import numpy as np

from boostdrift.data import california, generators
from boostdrift.data.holdouts import Holdout
from boostdrift.data.splits import split_rows
from boostdrift.data.table import Column, Table
from boostdrift.settings.datasets import Dataset, Fetched, Generated
from boostdrift.settings.project import Project
from boostdrift.settings.tables import UserTable
from boostdrift.support.archive import Array
from boostdrift.support.errors import UserError, nearest

MOST_SEGMENTS = 100
GAP_LABEL = "(missing)"


def make_table(settings: Dataset, root: Path = Path()) -> Table:
    if isinstance(settings, Fetched):
        return california.fetch(settings.source)
    if isinstance(settings, Generated):
        return generators.generate(settings)
    from boostdrift.data.files import read_table

    assert isinstance(settings, UserTable)
    return read_table(settings, root)


def declared_split(project: Project, name: str, table: Table) -> Holdout:
    try:
        return split_rows(table, project.datasets[name].split)
    except UserError as error:
        place = (project.sections[name], name, "split")
        raise project.document.error([place], str(error)) from None


def segment_values(settings: Dataset, table: Table, column: str, root: Path = Path()) -> Array:
    """Each row's label in a column by which scores are broken down.

    The column is a feature of `table`, or any other column of the user's file.
    """
    names = [feature.name for feature in table.schema.columns]
    if column in names:
        position = names.index(column)
        labels, codes = _levels(table.schema.columns[position], table.feature(position))
    elif isinstance(settings, UserTable):
        from boostdrift.data.files import read_levels

        labels, codes = read_levels(settings, column, root)
    else:
        raise UserError(f"there is no column {column!r} for segments. {nearest(column, names)}")
    if len(labels) > MOST_SEGMENTS:
        raise UserError(
            f"the column {column!r} has {len(labels):,} levels, and segments can have at most "
            f"{MOST_SEGMENTS}. Choose a column with fewer levels, such as a region."
        )
    return np.array([*labels, GAP_LABEL])[codes]


def _levels(column: Column, values: Array) -> tuple[list[str], Array]:
    """The labels, and each row's position among them, which is -1 for a gap."""
    if column.levels is not None:
        return list(map(str, column.levels)), values
    distinct = np.unique(values[~np.isnan(values)])
    if column.kind == "date" or (distinct % 1).any():
        raise UserError(
            f"the column {column.name!r} holds {'dates' if column.kind == 'date' else 'fractions'}"
            ". Segments need categories, booleans or whole numbers."
        )
    labels = [str(bool(x)).lower() if column.kind == "boolean" else str(int(x)) for x in distinct]
    return labels, np.where(np.isnan(values), -1, np.searchsorted(distinct, values))
