"""Choosing cases by the globs of `--only`."""

from fnmatch import fnmatchcase


def is_selected(name: str, globs: list[str]) -> bool:
    return not globs or any(name == glob or fnmatchcase(name, glob) for glob in globs)
