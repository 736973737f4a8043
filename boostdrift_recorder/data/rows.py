"""What the arguments of a fit say about each row, under the names that the libraries use."""

from __future__ import annotations

from typing import Any, Dict

from boostdrift_recorder.data.tables import as_array, is_frame, length, take

Arguments = Dict[str, Any]

WEIGHTS = ("sample_weight", "weight")
OFFSETS = ("base_margin", "init_score", "baseline")
QUERY_IDS = ("qid", "group_id")
QUERY_SIZES = "group"
# These have no entry for each row, even if they happen to be as long as the table.
NOT_PER_ROW = {
    "cat_features", "text_features", "embedding_features", "categorical_feature", "feature_name",
    "feature_names", "feature_types", "feature_weights", "callbacks", "classes", "coef_init",
    "evals", "valid_sets", "valid_names", "feval", "pairs_weight",
}  # fmt: skip


def bare(name: str) -> str:
    """An argument's name without the steps of a pipeline that lead to it."""
    return name.rpartition("__")[2]


def find(arguments: Arguments, *names: str) -> Any:
    found = (value for name, value in arguments.items() if bare(name) in names)
    return next((value for value in found if value is not None), None)


def query_codes(arguments: Arguments, table: Any) -> Any:
    """A code for each row's query, or None where the rows are not grouped in queries."""
    import numpy as np

    sizes = find(arguments, QUERY_SIZES)
    if sizes is not None and length(sizes) and np.sum(sizes) == length(table):
        return np.repeat(np.arange(len(sizes)), np.asarray(sizes, dtype=np.int64))
    ids = find(arguments, *QUERY_IDS)
    return None if ids is None else codes(ids)


def codes(values: Any) -> Any:
    import numpy as np

    array = as_array(values).ravel()
    return np.unique(array.astype(str) if array.dtype == object else array, return_inverse=True)[1]


def frame_queries(table: Any) -> Any:
    """XGBRanker also takes its queries from a column."""
    return codes(table["qid"]) if is_frame(table) and "qid" in table.columns else None


def take_arguments(arguments: Arguments, table_name: str, rows: Any) -> Arguments:
    """The arguments for these rows of the table. The rows of a query must stay together."""
    import numpy as np

    count = length(arguments[table_name])
    queries = query_codes(arguments, arguments[table_name])
    if queries is not None:
        starts = np.flatnonzero(np.diff(queries[rows], prepend=-1))
        kept_queries = np.cumsum(np.diff(queries, prepend=-1) != 0)[rows[starts]] - 1
    taken = dict(arguments)
    for name, value in arguments.items():
        role = bare(name)
        is_for_validation = "eval_" in role or role.endswith("_val")
        if value is None or role in NOT_PER_ROW or is_for_validation:
            continue
        if role == QUERY_SIZES and queries is not None:
            taken[name] = np.diff(starts, append=len(rows))
        elif role == "qid" and queries is not None and (np.diff(queries[rows]) < 0).any():
            # XGBoost wants the ids in rising order.
            taken[name] = np.cumsum(np.diff(queries[rows], prepend=-1) != 0)
        elif role == "pairs":
            taken[name], kept = _take_pairs(value, count, rows)
            weights = name + "_weight"
            if arguments.get(weights) is not None:
                taken[weights] = take(arguments[weights], kept)
        elif length(value) == count:
            taken[name] = take(value, rows)
        elif role in WEIGHTS and queries is not None:
            # XGBoost weighs queries, not rows.
            taken[name] = take(value, kept_queries)
        elif role in OFFSETS and np.ndim(value) == 1:
            # Several classes in one flat array: LightGBM's go class by class, XGBoost's row by row.
            order: Any = "F" if role == "init_score" else "C"
            taken[name] = np.reshape(value, (count or 0, -1), order=order)[rows].ravel(order=order)
    return taken


def new_positions(count: Any, rows: Any) -> Any:
    """For each of `count` rows its position among `rows`, or -1."""
    import numpy as np

    positions = np.full(count, -1)
    positions[rows] = np.arange(len(rows))
    return positions


def _take_pairs(pairs: Any, count: Any, rows: Any) -> tuple[Any, Any]:
    import numpy as np

    moved = new_positions(count, rows)[np.asarray(pairs, dtype=np.int64)]
    kept = np.flatnonzero((moved >= 0).all(axis=1))
    return moved[kept], kept
