"""Tells a model file by its first bytes or its suffix, without loading it."""

from __future__ import annotations

import os
import re
import stat
import zlib

PICKLE_SUFFIXES = (".pkl", ".pickle", ".joblib")
NATIVE_SUFFIXES = {".ubj": "xgboost", ".bst": "xgboost", ".xgb": "xgboost", ".cbm": "catboost"}
# bzip2 gives no output until it has a whole block, which is at most this long.
BZIP2_BLOCK = 1 << 20
_STARTS = {
    "xgboost": rb'\s*\{\s*"learner"\s*:|\{(L\0{7}|[iU])\x07learner|binf|.{136}[^\0]\0{7}'
    rb"(reg|binary|multi|rank|count|survival):",
    "lightgbm": rb"tree\r?\nversion=v\d",
    "catboost": rb"CBM1",
    "pickle": rb"\x80[\x02\x03][c(\]}]|\x80[\x04\x05][\x95\x8c(\]}]|ccopy_?reg\n",
}


def model_format(path: str | os.PathLike[str], name: str | None = None) -> str | None:
    """Either "pickle" or the library whose own format this is. A pickle may hold anything.

    `name` gives the suffix, for a file that is kept under another name than its own.
    """
    try:
        # Reading a pipe would take its bytes from the command.
        if not stat.S_ISREG(os.stat(path).st_mode):
            return None
        with open(path, "rb") as file:
            head = file.read(4096)
            if head.startswith(b"BZh"):
                head += file.read(BZIP2_BLOCK)
    except OSError:
        return None
    for found, start in _STARTS.items():
        if re.match(start, head, re.DOTALL):
            return found
    suffix = os.path.splitext(name or path)[1].lower()
    if suffix in PICKLE_SUFFIXES or re.match(_STARTS["pickle"], _decompressed(head)):
        return "pickle"
    return NATIVE_SUFFIXES.get(suffix)


def _decompressed(head: bytes) -> bytes:
    try:
        if head.startswith((b"\x1f\x8b", b"\x78")):
            return zlib.decompressobj(wbits=zlib.MAX_WBITS | 32).decompress(head, 16)
        if head.startswith(b"BZh"):
            import bz2

            return bz2.BZ2Decompressor().decompress(head, 16)
        if head.startswith((b"\xfd7zXZ", b"\x5d\0\0")):
            import lzma

            return lzma.LZMADecompressor().decompress(head, 16)
    except Exception:
        # Any file may begin with these bytes, and each decompressor has its own error for that.
        pass
    return b""
