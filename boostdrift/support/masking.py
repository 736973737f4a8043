"""Keeping the passwords and tokens in URLs out of everything that is shown or stored."""

import re

MASK = "****"
# A token may stand in place of the user name, so the whole login goes. SSH's `git@` is no secret.
# The second form is a password with an unescaped slash, which installers refuse and then quote.
LOGIN = re.compile(r"(?<=://)(?:(?!git@)[^\s/]+|[^\s/:\[@]+:(?!\d+/)[^\s@]+)(?=@)")
QUERY = re.compile(r"(://[^\s?#]*\?)[^\s#'\"`)]+")


def mask(text: str) -> str:
    return QUERY.sub(rf"\1{MASK}", LOGIN.sub(MASK, text))
