"""Small seeded tables, and fits on them in this process."""

import numpy as np

from boostdrift.data.splits import Draw, draw_sample
from boostdrift.data.table import Column, Schema, Table
from boostdrift.settings.datasets import Split
from boostdrift.study.fitting.fit import Context, run_fit
from boostdrift.study.fitting.messages import FitJob

CLASSES = {"regression": None, "binary": ["no", "yes"], "multiclass": ["a", "b", "c"]}


def learnable(task, rows=300, seed=0, weights=None, keys=None):
    """The first column decides most, the category some, and the others nothing."""
    rng = np.random.default_rng(seed)
    signal, idle, gappy = rng.normal(size=(3, rows))
    codes = rng.integers(-1, 4, rows)
    gappy[rng.random(rows) < 0.2] = np.nan
    target = 3 * signal + (codes == 2) + rng.normal(0, 0.3, rows)
    if classes := CLASSES.get(task):
        target = np.argsort(np.argsort(target)) * len(classes) // rows
    columns = [
        Column('odd [name], "x"'),
        Column("idle"),
        Column("gappy"),
        Column("kind", "category", list("wxyz")),
    ]
    if task == "ranking":
        # The rows of a query lie scattered through the table.
        target, keys = np.digitize(target, [0, 2, 4]), rng.integers(0, rows // 10, rows) * 3
    schema = Schema(columns, "y", classes, ranking=task == "ranking")
    return Table.of(schema, [signal, idle, gappy, codes], target, weights, keys)


def job_for(table, recipe, **options):
    folds = recipe.search.folds if recipe.search else 0
    rule = Split("grouped", "query") if table.schema.ranking else Split()
    sample = draw_sample(table, rule, Draw(validation=bool(recipe.early_stopping), folds=folds))
    return FitJob(table=table.digest, recipe=recipe, sample=sample, **options)


def fit(table, job, cores=1, journal=None):
    return run_fit(job, table, Context("test", cores, journal))
