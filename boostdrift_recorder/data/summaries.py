"""What the host needs to tell how two tables differ, and to pair their rows."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Sequence

from boostdrift_recorder.data.hashes import GAP, column_blocks, is_gap, mixed, row_hashes, text_hash
from boostdrift_recorder.data.tables import (
    as_array,
    derives_from,
    has_named_columns,
    is_sparse,
    length,
    named_columns,
    spread,
)

# The hashes of single cells are kept for as many columns as this allows, and for at least a few.
KEY_CELLS, KEY_COLUMNS = 2_000_000, 3
# The level of rows in which no one-hot column of a segment is set, as with `drop_first`.
OTHER_LEVEL = "(other)"
GAP_LEVEL = "(missing)"


@dataclass
class Summary:
    rows: int
    width: int
    # Each as [name, type, gaps, digest in the rows' order, digest in any order].
    columns: list[list[Any]]
    key_columns: list[str] = field(default_factory=list)
    # "row_hashes", "nameless_hashes", "labels" and "keys", as far as they were asked for and exist.
    arrays: dict[str, Any] = field(default_factory=dict)


def summarise(table: Any, for_pairing: bool) -> Summary:
    import numpy as np

    rows = length(table) or 0
    # Each row has a factor of its own. It is odd, so that no bit of a cell's hash is lost.
    factors = mixed(np.arange(rows, dtype=np.uint64)) | np.uint64(1)
    whole, nameless = np.zeros(rows, np.uint64), np.zeros(rows, np.uint64)
    columns: list[list[Any]] = []
    keys: list[tuple[int, str, Any]] = []
    most_keys = max(KEY_COLUMNS, KEY_CELLS // max(rows, 1))
    seen: dict[str, int] = {}
    for names, type_name, block in column_blocks(table):
        gaps = (block == GAP).sum(axis=1).tolist()
        ordered, unordered = (block @ factors).tolist(), block.sum(axis=1).tolist()
        for line, given in enumerate(names):
            seen[given] = seen.get(given, 0) + 1
            name = given if seen[given] == 1 else f"{given} ({seen[given]})"
            columns.append(
                [name, type_name, gaps[line], f"{ordered[line]:x}", f"{unordered[line]:x}"]
            )
            if for_pairing:
                whole += mixed(block[line] ^ np.uint64(text_hash(name)))
                nameless = mixed(nameless + block[line])
                distinct = len(np.unique(block[line][spread(rows, 500)]))
                keys.append((distinct, name, block[line].astype(np.uint32)))
        if len(keys) > most_keys:
            keys = sorted(keys, key=lambda key: -key[0])[:most_keys]
    summary = Summary(rows, table.shape[1] if is_sparse(table) else len(columns), columns)
    if keys:
        summary.key_columns = [name for _, name, _ in keys]
        summary.arrays = {"row_hashes": whole, "keys": np.stack([cells for *_, cells in keys])}
        summary.arrays["nameless_hashes"] = nameless
        if derives_from(table, "pandas", "DataFrame", "Series") and not _counts_rows(table.index):
            summary.arrays["labels"] = row_hashes(table.index.to_frame(index=False))
    return summary


def segments(table: Any, wanted: Sequence[str]) -> dict[str, tuple[list[str], Any]]:
    """For each wanted column that the table has: its levels, and each row's place among them."""
    import numpy as np

    if not wanted or not has_named_columns(table):
        return {}
    found = {}
    for segment in wanted:
        prefix = segment + "_"
        related = {
            name: as_array(column)
            for name, column in named_columns(table)
            if name == segment or name.startswith(prefix)
        }
        if segment in related:
            levels: dict[str, int] = {}
            texts = map(_level, related[segment])
            places = np.array([levels.setdefault(text, len(levels)) for text in texts], np.int32)
            found[segment] = list(levels), places
            continue
        flags = {name: values for name, values in related.items() if _is_flag(values)}
        if flags:
            table_of_flags = np.stack([values.astype(bool) for values in flags.values()])
            set_flags = table_of_flags.sum(axis=0)
            if set_flags.max() == 1:
                places = np.where(set_flags, table_of_flags.argmax(axis=0), len(flags))
                names = [name[len(prefix) :] for name in flags]
                found[segment] = [*names, OTHER_LEVEL], places.astype(np.int32)
    return found


def _level(value: Any) -> str:
    if is_gap(value):
        return GAP_LEVEL
    # Whole numbers become floats when a gap joins them, and must keep their names.
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def _is_flag(values: Any) -> bool:
    return values.dtype.kind in "biuf" and bool(((values == 0) | (values == 1)).all())


def _counts_rows(index: Any) -> bool:
    """An index of 0, 1, 2 and so on says nothing of which row is which."""
    import numpy as np

    return index.dtype.kind in "iu" and np.array_equal(np.asarray(index), np.arange(len(index)))
