"""A command as a pull request may show it. Any value among its arguments could be a secret."""

import re

from boostdrift.support.copying import CODE_SUFFIXES

HIDDEN = "..."
# The word after one of these says what to run, as in `dvc repro`.
RUNNERS = ("make", "dvc", "uv", "poetry", "pipenv", "pdm", "pixi", "kedro", "run", "-m")
OPERATORS = ("&&", "||", ";", "|")
# A word of the shell, which may have quoted parts and substitutions with spaces in them.
WORD = re.compile(r"""(?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|\S)+""")
PLAIN = re.compile(r"[\w./-]+", re.ASCII)
# Words that people write, as the name of a program, a step, an option or a variable.
NAME = re.compile(r"(--)?[A-Za-z]+\d?([._/-]+[A-Za-z]+\d?)*|-[A-Za-z]", re.ASCII)


def public_command(command: str) -> str:
    """Keeps the programs, the scripts and the names of options, and hides every other word."""
    words = WORD.findall(command)
    # A command that is meant for the shell was quoted as a whole.
    if len(words) == 1 and re.fullmatch(r"'.* .*'", command, re.DOTALL):
        return f"'{public_command(command[1:-1])}'"
    shown, starts_program, previous = [], True, ""
    for word in words:
        name, equals, value = word.partition("=")
        if word in OPERATORS:
            shown.append(word)
        elif equals:
            # A token in Base64 may end in equals signs.
            is_setting = NAME.fullmatch(name) and value.strip("=")
            shown.append(f"{name}={HIDDEN}" if is_setting else HIDDEN)
        elif _is_public(word, starts_program, previous):
            shown.append(word)
        else:
            shown.append(HIDDEN)
        # Variables may be set before a program's name.
        starts_program = (
            word in OPERATORS or word.endswith(";") or (starts_program and bool(equals))
        )
        previous = word
    return " ".join(shown)


def _is_public(word: str, starts_program: bool, previous: str) -> bool:
    if not PLAIN.fullmatch(word):
        return False
    if starts_program or word.endswith(CODE_SUFFIXES):
        return True
    return bool(NAME.fullmatch(word)) and (word.startswith("-") or previous in RUNNERS)
