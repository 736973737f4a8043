import gzip
import json
import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from xgboost import XGBClassifier

from boostdrift.commands.findings import MISSING_FILE, MetricChange, OutputChange
from boostdrift.commands.output.changes import metric_changes, not_compared, output_changes
from boostdrift.commands.output.lines import Words
from boostdrift.commands.output.reading import Output, read_output
from boostdrift.commands.process.running import Finished
from tests.checkouts import put

OLD_WORDS = ["lib", "1.5", "2.1.4", "/scratch/old", "3d7dcf4aa01"]
NEW_WORDS = ["lib", "1.6", "3.0.0rc1", "/scratch/new/copy", "a8a10cc9b02"]
MODELS = ["XGBClassifier", "Ridge"]


def changes(old, new, again=None, source="output"):
    outputs = [None if text is None else Output({source: text}) for text in (old, new, again)]
    return [(x.old, x.new) for x in output_changes(*outputs, Words(OLD_WORDS, NEW_WORDS), MODELS)]


def output_of(top):
    written = [path.relative_to(top).as_posix() for path in top.rglob("*") if path.is_file()]
    return read_output(Finished(0, None, False, "", "", 1), top, written)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("xgboost v2.1.4.", "xgboost v3.0.0rc1."),
        ("lib 1.5", "lib 1.6"),
        ("version: 1.5", "version: 1.6"),
        ("saved /scratch/old/m.pkl at 3d7dcf4", "saved /scratch/new/copy/m.pkl at a8a10cc"),
        ("auc 0.95 in 1.2 s", "auc 0.95 in 950 ms"),
        (
            "0:\tlearn: 0.6\ttotal: 50ms\tremaining: 5s",
            "0:\tlearn: 0.6\ttotal: 1.2s\tremaining: 9s",
        ),
        ("0: total: 59.1s remaining: 1m 2s", "0: total: 1m 1s remaining: 58s"),
        ('"fit_time": 0.25,', '"fit_time": 0.31,'),
        ("2027-01-04 10:00:00,123 - INFO - ok", "2027-01-05 11:00:00,123 - INFO - ok"),
        ("started 2027-01-04T23:59:58", "started 2027-01-05T00:00:09"),
        ("auc 0.9512345678901234", "auc 0.9512345678901236"),
        ("[0.5, 1]", "[np.float64(0.5),  np.int64(1)]"),
        ("<Booster at 0x7f01>", "<Booster at 0x7fa2>"),
        ("<class 'pandas.core.frame.DataFrame'>", "<class 'pandas.DataFrame'>"),
        ("dtypes: datetime64[ns](1), object(3)", "dtypes: datetime64[us](1), str(3)"),
        ("[20]\tcv_agg's l2: 2131.08 + 57.6", "[20]\tvalid's l2: 2131.08 + 57.6"),
        ("[CV 1/3] END a=1\n[CV 2/3] END a=1", "[CV 2/3] END a=1[CV 1/3] END a=1\n"),
        ("Ridge(alpha=2)", "Ridge(alpha=2, solver='auto',\n      tol=0.1)"),
        ("memory usage: 24.7+ KB", "memory usage: 33.3 KB"),
        ("{'city': dtype('O')}", "{'city': <StringDtype(na_value=nan)>}"),
        ("x: ['a' 'b'\n nan]", "x: <ArrowStringArray>\n['a', 'b', nan]\nLength: 3, dtype: str"),
        (
            "[LightGBM] [Info] Total Bins 12\nok",
            "[LightGBM] [Warning] new\n[LightGBM] [Info] x\nok",
        ),
    ],
)
def test_what_changes_with_every_run_or_release_is_no_change(old, new):
    assert changes(old, new) == []


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("rmse 1.5", "rmse 1.6"),
        ("1.5", "1.6"),
        ("lib 1.5 rmse 1.5", "lib 1.6 rmse 1.6"),
        ("auc 0.9512", "auc 0.9513"),
        ("auc 0.95 in 1.2 s", "auc 0.94 in 1.2 s"),
        ("MAE in minutes: 4.2", "MAE in minutes: 4.9"),
        ("RMSE: 310 s", "RMSE: 390 s"),
        ("predicted time: 12 min", "predicted time: 15 min"),
        ("mae of duration: 3.1", "mae of duration: 3.4"),
        ("row 7: eta 0.3", "row 7: eta 0.1"),
        ("7,cat", "7,dog"),
        ("<class 'pandas.core.frame.DataFrame'>", "<class 'pandas.Series'>"),
        ("0  city  500 non-null  object", "0  city  499 non-null  str"),
        ("age  int64", "age  str"),
        ("[CV] auc 0.93", "[CV] auc 0.92"),
        ("[3]\tcat", "[3]\tdog"),
        ("Scores(auc=0.9)", "Scores(auc=0.8)"),
        ("Ridge(0.9)", "Ridge(0.8)"),
        ("[20]\tcv_agg's l2: 2131.08 + 57.6", "[20]\tvalid's l2: 2131.09 + 57.6"),
        ("[0]\ttest-rmse:0.5", "[0]\ttest-rmse:nan"),
        ("duration 0.31", "duration 0.12"),
        ("rows 12345678", "rows 12345679"),
        ("auc 0.5", "auc nan"),
        ("2020-01-02 10:00:00,5", "2020-02-01 10:00:00,5"),
        ("2020-01-02 10:00:00,5", "2020-01-02 11:00:00,5"),
    ],
)
def test_a_changed_score_label_or_date_shows(old, new):
    assert changes(old, new) == changes(old, new, old) == [(old, new)]


ITEMS = st.text("ab ,[]\n") | st.sampled_from(["O'Hare", '5" disk', "nan", "...", np.nan])


@given(st.lists(ITEMS, min_size=1, max_size=9), st.sampled_from([1, 30, 300]))
def test_an_array_of_text_is_compared_by_its_items_whichever_library_prints_it(items, times):
    old = str(np.array(items * times, object))
    same, other = (str(pd.array(x, "str")) for x in (items * times, ["c", *(items * times)[1:]]))
    assert changes(old, same) == [] and len(changes(old, other)) == 1


def test_the_middle_of_an_array_counts_where_both_sides_print_it():
    old, new = (np.array(["a"] * 20 + [x] + ["a"] * 20, object) for x in "bc")
    assert changes(str(old), str(new)) and changes(str(old), str(pd.array(new, "str")))


@given(st.integers(0, 9999), st.integers(1, 9999), st.sampled_from(["auc", "score:", "loss ="]))
def test_a_score_shows_among_noise(score, step, name):
    def line(run, value):
        return f"run {run} {name} {value / 1000} in {len(run)}.5 s"

    old, again = line("3fa9", score), line("12e45", score)
    assert changes(old, line("b7", score), again) == []
    assert len(changes(old, line("b7", score + step), again)) == 1


def test_lines_that_come_go_or_move_between_two_old_runs_are_ignored():
    assert changes("a 1\nb 2", "b 2\na 1", "b 2\na 1") == []
    assert changes("a 1\nb 2", "b 3\na 1", "b 2\na 1") == [("b 2", "b 3")]
    assert changes("a 1\nb 2", "b 2\na 1", "a 1\nb 2") != []
    assert changes("retry 1\nauc 1", "retry 1\nretry 2\nauc 1", "auc 1") == []
    assert changes("a\nb", "a\nextra\nb", "a\nb") == [(None, "extra")]


def test_logged_results_count_and_new_warnings_do_not():
    old = "INFO:root:auc 0.95\nINFO:root:best model: forest\n 10%|#  | 1/9 [00:01, 3it/s]"
    noise = "/x/a.py:3: FutureWarning: soon\n  fit(x)\nINFO:matplotlib:generated new fontManager\n"
    assert changes(old, noise + old.replace("1/9", "2/9"), source="stderr") == []
    assert changes(
        old, noise + old.replace("95", "91").replace("forest", "tree"), None, "stderr"
    ) == [
        ("INFO:root:auc 0.95", "INFO:root:auc 0.91"),
        ("INFO:root:best model: forest", "INFO:root:best model: tree"),
    ]


def test_every_line_of_a_warning_is_left_out_and_the_log_after_it_is_not():
    old, new = (
        f"/x/a.py:3: {kind}: No effect.\n\nFor example, try {advice}.\n\n  fill(x)\nauc {auc}"
        for kind, advice, auc in (("FutureWarning", "this", 1), ("ChainedAssignmentError", "it", 2))
    )
    assert changes(old, new, source="stderr") == [("auc 1", "auc 2")]


@pytest.mark.parametrize("steps", [0, 1, 6])
def test_the_printed_settings_of_an_xgboost_model_do_not_count(steps):
    def printed(score, **settings):
        model = XGBClassifier(**settings)
        scalers = [StandardScaler(with_mean=False, copy=False)] * steps
        return f"Best: {make_pipeline(*scalers, model) if steps else model} ({score})\nDone"

    assert printed(0.9) != printed(0.9, n_jobs=1)
    assert changes(printed(0.9), printed(0.9, n_jobs=1)) == []
    assert len(changes(printed(0.9), printed(0.8, n_jobs=1))) == 1


@pytest.mark.parametrize("write", [str, lambda x: json.dumps(x, indent=2)])
def test_a_new_xgboost_setting_counts_only_if_it_has_a_value(write):
    old = XGBClassifier().get_params()
    assert changes(write(old), write({"added": None} | old)) == []
    assert changes(write(old), write(old | {"max_depth": 3})) != []


@given(st.uuids(), st.uuids())
def test_a_random_id_is_no_change_even_if_its_start_reads_as_a_number(first, second):
    ids = first, "35e19145-e454-4971-86e2-909811ce8aa2", second
    assert first == second or changes(*(f"study no-name-{name}" for name in ids)) == []


def test_files_are_matched_across_run_ids_and_a_missing_one_shows():
    old, again = (Output({f"runs/{run}/m.txt": "auc 1", "p.csv": "id"}) for run in (11, 12))
    new = Output({"runs/13/m.txt": "auc 2"})
    assert output_changes(old, new, again, Words([], [])) == [
        OutputChange("p.csv", MISSING_FILE, None),
        OutputChange("runs/11/m.txt", "auc 1", "auc 2"),
    ]


def test_a_huge_output_gives_few_short_lines():
    rows = [f"{number},0.5" for number in range(50_000)]
    assert len(changes("\n".join(rows), "\n".join(["x"] * 30_000))) == 50
    [(old, new)] = changes("0 " * 50_000 + "cat", "0 " * 50_000 + "dog")
    assert old.endswith("cat") and new.endswith("dog") and len(old) <= 300


@pytest.mark.parametrize("rows", [3, 120_000])
def test_data_files_are_compared_by_their_values(tmp_path, rows):
    def written(name, last, **options):
        (top := tmp_path / name).mkdir()
        values = np.append(np.zeros(rows), last)
        pd.DataFrame({"p": values}).to_parquet(top / "p[1].parquet", **options)
        pd.DataFrame({"p": values[-3:]}).to_excel(top / "p.xlsx")
        with closing(sqlite3.connect(top / "p.db")) as database:
            pd.DataFrame({"p": values}).to_sql("my scores", database)
        with closing(sqlite3.connect(top / "optuna.db")) as database:
            pd.DataFrame({"release": [name]}).to_sql("alembic_version", database)
            database.executescript("CREATE TABLE studies (id); CREATE TABLE trials (id)")
        np.save(top / "p.npy", values)
        np.savez(top / "p.npz", p=values)
        (top / "p.csv.gz").write_bytes(gzip.compress(str(last).encode(), mtime=len(name)))
        cell = {"outputs": [{"name": "stdout", "text": [f"auc {last}\n"]}], "id": name}
        put(top, {"run.ipynb": json.dumps({"cells": [cell]})})
        internals = ["catboost_info/t.tsv", "mlruns/0/m.yaml", "a.svg", "dvc.lock"]
        put(top, dict.fromkeys(internals, name) | {"a.png": f"\0{name}"})
        put(top, {"m.json": f'{{"learner": {last}}}', "m.pt": f"\0{last}"})
        return output_of(top)

    old = written("old", 0.5)
    assert output_changes(old, written("same", 0.5, compression="gzip"), None, Words([], [])) == []
    found = output_changes(old, written("other", 0.6), None, Words([], []))
    assert {change.source for change in found} == {
        "p[1].parquet", "p.xlsx", "p.npy", "p.npz", "p.csv.gz", "run.ipynb", "p.db",
        "m.json", "m.pt",
    }  # fmt: skip
    assert not_compared(old, old, None) == [
        "a.png", "a.svg", "catboost_info/t.tsv", "dvc.lock", "mlruns/0/m.yaml", "optuna.db",
    ]  # fmt: skip


def test_damaged_files_are_no_crash(tmp_path):
    names = [
        "a.parquet",
        "a.npy",
        "a.npz",
        "a.gz",
        "a.ipynb",
        "a.xlsx",
        "a.json",
        "a.yaml",
        "a.csv",
    ]
    sides = []
    for side, text in (("old", "[1]"), ("new", "")):
        put(tmp_path / side, dict.fromkeys(names, text))
        sides.append(output_of(tmp_path / side))
    assert {change.file for change in metric_changes(*sides)} == {"a.json", "a.yaml"}
    assert "a.json" in {change.source for change in output_changes(*sides, None, Words([], []))}


@pytest.mark.parametrize(
    ("file", "text", "name"),
    [
        ("m.json", '{"test": {"auc": X, "rows": 9}, "fit_time": X}', "test.auc"),
        ("m.yaml", "auc: X\nok: true", "auc"),
        ("m.csv", "model,auc\nforest,X\ntree,0.5", "forest.auc"),
        ("m.txt", "Test AUC: X\nrows = 9\nversion: 1.X", "Test AUC"),
    ],
)
def test_changed_numbers_in_metrics_files(file, text, name):
    old, new, noise = (
        Output({file: text.replace("X", x)}) for x in ("0.9", "0.8", "0.9000000000001")
    )
    assert metric_changes(old, new) == [MetricChange(file, name, 0.9, 0.8)]
    assert metric_changes(old, noise) == []


def test_a_metric_that_is_no_longer_a_number_is_none():
    old, new = (Output({"m.json": f'{{"auc": {value}}}'}) for value in (0.9, "NaN"))
    assert metric_changes(old, new) == [MetricChange("m.json", "auc", 0.9, None)]
