"""Parquet files and DataFrames, whose columns have types. All but numbers are read as text."""

import glob
import re
from pathlib import Path
from typing import Any

import numpy as np

from boostdrift.data.files import cells
from boostdrift.data.files.cells import Cells, Words
from boostdrift.data.files.source import Source
from boostdrift.settings.tables import Spelling
from boostdrift.support.archive import Array
from boostdrift.support.errors import UserError

_NUMERIC = re.compile(r"U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL.*")
# DuckDB takes a while to plan any query, and much memory for one of thousands of columns.
COLUMNS_AT_ONCE = 500


class Frame(Source):
    def __init__(self, frame: Any, spelling: Spelling) -> None:
        super().__init__("the DataFrame", list(map(str, frame.columns)), spelling)
        self._frame, self.lines = frame, range(1, len(frame) + 1)

    def cells(self, position: int, as_text: bool) -> Cells:
        column = self._frame.iloc[:, position].infer_objects()
        if column.dtype.kind in "iuf" and not as_text:
            return np.asarray(column.to_numpy(float, na_value=np.nan))
        codes, distinct = column.factorize()
        return Words(list(map(cells.as_text, distinct)), codes)

    def is_na(self, position: int) -> Array:
        return np.asarray(self._frame.iloc[:, position].isna())


class ParquetFile(Source):
    def __init__(self, path: Path, label: str, spelling: Spelling) -> None:
        import duckdb

        self.label, self._path = label, glob.escape(str(path.absolute()))
        off = dict.fromkeys(("autoinstall_known_extensions", "autoload_known_extensions"), False)
        self._db = duckdb.connect(config={**off})
        self._db.execute("SET enable_progress_bar = false; SET parquet_metadata_cache = true")
        self._types = self._query("SELECT column_type FROM (DESCRIBE FROM TABLE)")[0]
        # The schema has the names as they were written; a query renames those that differ by case.
        schema = self._query("SELECT name, coalesce(num_children, 0) FROM parquet_schema(PATH)")
        names, inside = [], 0
        for name, children in zip(schema[0][1:], schema[1][1:], strict=True):
            names += [] if inside else [name]
            inside = max(inside - 1, 0) + children
        super().__init__(label, names, spelling)
        self.lines = range(1, self._query("SELECT count(*) FROM TABLE")[0][0] + 1)
        self.check_size(len(self.lines))
        self._numeric = [x for x, kind in enumerate(self._types) if _NUMERIC.fullmatch(kind)]
        self._numbers: dict[int, Array] = {}

    def cells(self, position: int, as_text: bool) -> Cells:
        if re.fullmatch(r"(STRUCT|MAP|UNION)\(.*|.*\]", self._types[position]):
            raise UserError(
                f"{self.label}: the column {self.names[position]!r} holds lists or records. "
                "Give it the role `ignore` under `columns`."
            )
        if as_text or not _NUMERIC.fullmatch(self._types[position]):
            (texts,) = self._query(f"SELECT coalesce(#{position + 1}::VARCHAR, '') FROM TABLE")
            return Words.of(texts.tolist())
        if position not in self._numbers:
            block = [x for x in self._numeric if x >= position and x not in self._numbers]
            block = block[:COLUMNS_AT_ONCE]
            asked = ", ".join(f"coalesce(#{x + 1}::DOUBLE, 'NaN'::DOUBLE) AS c{x}" for x in block)
            self._numbers |= zip(block, self._query(f"SELECT {asked} FROM TABLE"), strict=True)
        return self._numbers[position]

    def _query(self, sql: str) -> list[Array]:
        import duckdb

        sql = sql.replace("TABLE", "read_parquet(PATH, hive_partitioning = false)")
        sql = sql.replace("PATH", "'" + self._path.replace("'", "''") + "'")
        try:
            return list(map(np.asarray, self._db.execute(sql).fetchnumpy().values()))
        except duckdb.Error as error:
            cause = str(error).splitlines()[0]
            raise UserError(f"{self.label} cannot be read as Parquet: {cause}") from None
