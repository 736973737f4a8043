"""Keeping the passwords and tokens in URLs out of everything that is shown or stored."""

import re
from itertools import takewhile

MASK = "****"
# A token may stand in place of the user name, so the whole login goes. SSH's `git@` is no secret.
# The second form is a password with an unescaped slash, which installers refuse and then quote.
LOGIN = re.compile(r"(?<=://)(?:(?!git@)[^\s/]+|[^\s/:\[@]+:(?!\d+/)[^\s@]+)(?=@)")
QUERY = re.compile(r"(://[^\s?#]*\?)[^\s#'\"`)]+")
# Punctuation at the end belongs to the sentence around the URL.
ADDRESS = re.compile(
    r"(?<!\+)(?P<start>https?://(?:[^\s/]*@)?(?P<host>[^\s/:]+)[^\s/]*/)"
    r"(?P<path>[^\s?#'\"`)]*[^\s?#'\"`).,:;])"
)
PUBLIC_HOSTS = ("pypi.org", "files.pythonhosted.org", "github.com")
# What follows the root of an index, and the name of a package's file, are no secrets.
END_OF_SECRETS = re.compile(r"\+?simple|.*\.(whl|zip|tar\.gz|metadata)")

# Each host that packages come from, with each part of its paths.
_private_parts: set[tuple[str, str]] = set()


def mask(text: str) -> str:
    def masked(url: re.Match[str]) -> str:
        parts = (MASK if (url["host"], x) in _private_parts else x for x in url["path"].split("/"))
        return url["start"] + "/".join(parts)

    return ADDRESS.sub(masked, QUERY.sub(rf"\1{MASK}", mask_logins(text)))


def mask_logins(text: str) -> str:
    return LOGIN.sub(MASK, text)


def mask_sources(text: str) -> str:
    """For text whose URLs lead to packages. From now on, `mask` hides their paths everywhere.

    Some indexes take their token as a part of the path, and nothing tells which part it is.
    """
    for url in ADDRESS.finditer(mask_logins(text)):
        if url["host"] not in PUBLIC_HOSTS:
            parts = takewhile(lambda x: not END_OF_SECRETS.fullmatch(x), url["path"].split("/"))
            _private_parts.update((url["host"], part) for part in parts if part)
    return mask(text)
