"""Ids that stay the same from one run to the next."""

import glob
import posixpath
import re


def lasting_id(name: str) -> str:
    """A pattern for this id that the next run matches too.

    A model is often saved under the time or the id of its run, and those have digits in them.
    """
    if not name.startswith("saved/"):
        return glob.escape(name)
    *folders, file = glob.escape(name).split("/")
    stem, suffix = posixpath.splitext(file)
    folders = ["*" if re.search(r"\d", folder) else folder for folder in folders]
    return "/".join([*folders, re.sub(r"[a-f]*\d.*", "*", stem) + suffix])
