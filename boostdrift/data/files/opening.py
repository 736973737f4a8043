"""Choosing the source for a file."""

import re
from collections.abc import Collection
from pathlib import Path

from boostdrift.data.files.source import Source
from boostdrift.data.files.text import read_text
from boostdrift.data.files.typed import ParquetFile
from boostdrift.settings.tables import Spelling
from boostdrift.support.errors import UserError
from boostdrift.support.files import require_file

UNREADABLE = {".xls", ".xlsb", ".ods", ".zst", ".7z", ".tar", ".json", ".jsonl", ".feather", ".pkl"}


def open_file(path: Path, label: str, spelling: Spelling, expected: Collection[str]) -> Source:
    """`expected` holds names by which to tell the header from a title."""
    require_file(path, label)
    if not path.stat().st_size:
        raise UserError(f"{label} is empty.")
    # pandas' manual names its files like table.parquet.gzip, for the compression inside.
    if re.search(r"\.(parquet|pq)(\.(?!csv|tsv)\w+)?$", path.name.lower()):
        return ParquetFile(path, label, spelling)
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        from boostdrift.data.files.workbook import read_workbook

        return read_workbook(path, label, spelling, expected)
    if UNREADABLE & {suffix.lower() for suffix in path.suffixes[-2:]}:
        raise UserError(
            f"{label} is in a format that cannot be read. Save it as Parquet, as .xlsx, or as CSV "
            "or TSV (plain, .gz, .bz2, .xz or .zip)."
        )
    return read_text(path, label, spelling, expected)
