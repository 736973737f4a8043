"""Output that is made from the predictions of two real models, which differ only in their seed."""

import json
import sqlite3
from contextlib import closing
from functools import cache

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMRegressor

from boostdrift.check.evidence.closeness import relative_move
from boostdrift.commands.output.changes import read_output
from boostdrift.commands.output.unexplained import Moved, Predicted, unexplained_changes
from boostdrift.commands.process.running import Finished
from boostdrift_recorder.data.tables import spread

TRAIN = 1000


@cache
def predictions(rows, seed=0):
    rng = np.random.default_rng(seed)
    table = rng.normal(size=(TRAIN + rows, 4))
    target = table[:, :3].sum(axis=1) + rng.normal(size=len(table)) / 2
    models = (
        LGBMRegressor(n_estimators=30, subsample=0.7, subsample_freq=1, random_state=x, verbose=-1)
        for x in (1, 2)
    )
    found = [x.fit(table[:TRAIN], target[:TRAIN]).predict(table[TRAIN:]) for x in models]
    return [pd.DataFrame({"id": range(rows), "truth": target[TRAIN:], "p": x}) for x in found]


def unexplained(folder, old, new=None, rows=300, name="out.csv", seed=0):
    """`old` and `new` make a side's table or text from its predictions."""
    tables, outputs = predictions(rows, seed), []
    for side, (make, table) in enumerate(zip((old, new or old), tables, strict=True)):
        (top := folder / str(side)).mkdir(parents=True)
        result = make(table)
        if isinstance(result, str):
            (top / name).write_text(result)
        elif name.endswith(".npy"):
            np.save(top / name, result)
        elif name.endswith((".json", ".jsonl")):
            result.to_json(top / name, orient="records", lines=name.endswith("l"))
        elif name.endswith(".db"):
            with closing(sqlite3.connect(top / name)) as database:
                result.to_sql("scores", database)
        elif result is not None:
            write = {"parquet": result.to_parquet, "xlsx": result.to_excel}
            write.get(name.partition(".")[2], result.to_csv)(top / name)
        written = [x.name for x in top.iterdir()]
        outputs.append(read_output(Finished(0, None, False, "", "", 1), top, written))
    before, after = (x.p.to_numpy() for x in tables)
    predicted = [[Predicted(rows, ("predict", 0), x[spread(rows)])] for x in (before, after)]
    moved = Moved(relative_move(before, after), before.std(), frozenset([rows, TRAIN]), predicted)
    return " ".join(unexplained_changes(*outputs, moved))


def same(x):
    return x


def with_notes(x):
    return x.assign(note='two\n"lines", quoted')


def rmse(x):
    return np.sqrt(((x.p - x.truth) ** 2).mean())


def labelled(*labels):
    return lambda x: x.assign(p=np.where(x.p > 0, *labels))


HARMLESS = {
    "as it is": same,
    "exponent": lambda x: x.assign(p=np.expm1(x.p)),
    "rounded": lambda x: x.assign(p=x.p.clip(0).round()),
    "ranks": lambda x: x.assign(p=x.p.rank(ascending=False)),
    "scaled to one": lambda x: x.assign(p=(x.p - x.p.min()) / np.ptp(x.p)),
    "bands": lambda x: x.assign(p=pd.qcut(x.p, 3, ["low", "middle", "high"])),
    "top tenth": lambda x: x.assign(p=(x.p > x.p.quantile(0.9)).astype(int)),
    "labels": labelled("yes", "no"),
    "rare flag": lambda x: x.assign(p=(x.p > 2.5).astype(int)),
    "blank unless flagged": lambda x: x.assign(p=x.p.where(x.p > 1)),
    "errors": lambda x: x.assign(error=x.p - x.truth, size=abs(x.p - x.truth)),
    "one number": lambda x: x.assign(bias=(x.p - x.truth).mean()),
    "far off": lambda x: x.assign(off=abs(x.p - x.truth) > 1.5),
    "sorted": lambda x: x.sort_values("p"),
    "best ten": lambda x: x.nlargest(10, "p"),
    "flagged rows": lambda x: x[x.p > 2],
    "totals": lambda x: x.groupby(x.id % 12).sum(),
    "scores": lambda x: pd.DataFrame({"rmse": [rmse(x)], "bias": [(x.p - x.truth).mean()]}),
}


@pytest.mark.parametrize("rows", [40, 300])
@pytest.mark.parametrize("name", HARMLESS)
def test_what_is_made_from_moved_predictions_in_the_same_way_is_explained(tmp_path, name, rows):
    assert unexplained(tmp_path, HARMLESS[name], rows=rows) == ""


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        (same, lambda x: None, "does not write out.csv"),
        (same, lambda x: x[1:], "number of rows"),
        (HARMLESS["flagged rows"], same, "number of rows"),
        (lambda x: x[x.p > 0], lambda x: x[:0], "number of rows"),
        (same, lambda x: x.drop(columns="p"), "a column is lost"),
        (same, lambda x: x.assign(p=x.p.where(x.id > 3)), "column 4 has new gaps"),
        (same, lambda x: x.assign(p=x.p.to_numpy()[::-1]), "column 4 does not follow"),
        (same, lambda x: x.assign(p=x.p * 1.5), "column 4 does not follow"),
        (same, lambda x: x.assign(p=0.0), "column 4 does not follow"),
        (with_notes, lambda x: with_notes(x).assign(p=-x.p), "column 4 does not follow"),
        (HARMLESS["exponent"], same, "column 4 does not follow"),
        (lambda x: x.assign(p=x.p.where(x.id % 2 == 0, 0)), same, "column 4 does not follow"),
        (labelled("yes", "no"), labelled("no", "yes"), "column 4 does not follow"),
        (labelled("yes", "no"), labelled(1, 0), "column 4 does not follow"),
        (lambda x: x.assign(ok=1 * (x.id > 30)), lambda x: x.assign(ok=1), "a single value"),
        (HARMLESS["best ten"], lambda x: x.nsmallest(10, "p"), "column 3 changes far more"),
        (HARMLESS["scores"], lambda x: HARMLESS["scores"](x) * 9, "a score changes"),
        (HARMLESS["scores"], lambda x: HARMLESS["scores"](x) * np.nan, "new gaps"),
    ],
)
def test_a_change_in_kind_or_far_beyond_the_move_is_not(tmp_path, old, new, said):
    assert said in unexplained(tmp_path, old, new)


@pytest.mark.parametrize(
    ("name", "rows"),
    [
        *((f"a.{x}", 5000) for x in ("parquet", "npy", "csv.gz", "json", "jsonl", "db")),
        ("a.xlsx", 99),
    ],
)
def test_tables_of_any_format_and_length_are_set_against_the_predictions(tmp_path, name, rows):
    assert unexplained(tmp_path / "a", same, None, rows, name) == ""
    shuffled = unexplained(tmp_path / "b", same, lambda x: x.assign(p=x.p.values[::-1]), rows, name)
    assert "does not follow the predictions" in shuffled


@pytest.mark.parametrize(
    ("name", "old", "new", "said"),
    [
        ("a.txt", "AUC 0.93, best depth 3, 1 miss", "AUC 0.91, best depth 9, 4 misses", ""),
        ("a.txt", "log loss: 0.002\ntrain RMSE: 1", "log loss: 0.02\ntrain RMSE: 3", ""),
        ("a.txt", "[0] rmse:9\n[1] rmse:2", "[0] rmse:9", ""),
        ("a.txt", "MSE: 100", "MSE: 140", ""),
        ("a.json", '{"kept": ["a", "b"], "lost": []}', '{"kept": ["c"], "lost": []}', ""),
        ("a.json", '{"levels": {"plan": ["a"]}}', '{"levels": {}}', "loses all of its entries"),
        ("a.json", '["plan"]', "[]", "loses all of its entries"),
        ("a.json", '{"depth": 3}', '{"depth": 3, "categories": []}', ""),
        ("a.json", '{"f0": 9, "f1": 52}', '{"f0": 9, "f1": 90}', ""),
        ("a.json", *(json.dumps([{"test": {"auc": x}}] * 10) for x in (0.93, 0.5)), "a score"),
        ("a.json", '{"f1": 0.57}', '{"f1": 0}', "a score changes"),
        ("a.txt", "Model(depth=3)", "Model(missing=nan, depth=3)", ""),
        ("a.txt", "AUC 0.93", "AUC 0.5", "a score changes"),
        ("a.txt", "Mean absolute error: 31000.5", "Mean absolute error: 0.2", "a score changes"),
        ("a.txt", "total: 12.5", "total: nan", "becomes NaN"),
        ("a.json", *(json.dumps({"test": {"r2": x}}) for x in (0.8, -4)), "a score changes"),
    ],
)
def test_scores_keep_their_size_and_numbers_stay_numbers(tmp_path, name, old, new, said):
    found = unexplained(tmp_path, lambda _: old, lambda _: new, name=name)
    assert said in found and bool(said) == bool(found)
