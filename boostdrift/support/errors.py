"""Errors that the user can mend, shown as one message with exit status 2."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

from boostdrift.support.progress import say

FEW_CHOICES = 12


class UserError(Exception):
    """Bad input, or a check that cannot be made."""


def nearest(value: object, choices: Iterable[str]) -> str:
    """A hint that names the valid choices closest to `value`."""
    by_folded = {choice.casefold(): choice for choice in sorted(choices)}
    if close := get_close_matches(str(value).casefold(), by_folded, n=2):
        return f"Did you mean {' or '.join(repr(by_folded[name]) for name in close)}?"
    if len(by_folded) <= FEW_CHOICES:
        return f"Choose from: {', '.join(by_folded.values()) or '(none)'}."
    closest = get_close_matches(str(value).casefold(), by_folded, n=3, cutoff=0)
    return f"The nearest are: {', '.join(by_folded[name] for name in closest)}."


def missing_library(name: str) -> UserError:
    return UserError(
        f"{name} is not installed for {sys.executable}. Activate the project's environment, or "
        f"run: {sys.executable} -m pip install -r requirements.txt\n"
        "In a project that `init` wrote, `make` does so. Outside a project, add the model "
        f"libraries and DVC with: {sys.executable} -m pip install 'boostdrift[study]'"
    )


@contextmanager
def exit_on_error() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        say(f"error: {missing_library(str(error.name))}")
        raise SystemExit(2) from None
    except (UserError, OSError) as error:
        say(f"error: {error}")
        raise SystemExit(2) from None
    except KeyboardInterrupt:
        say("interrupted")
        raise SystemExit(130) from None
