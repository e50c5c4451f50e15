"""Separates a program's options from its operands, and rejects options that are not on its allow-list."""

import re
from collections.abc import Iterator, Sequence

from msgspec import Struct

from .errors import require
from .programs import Program


class Match(str):
    """A path that a glob or `find` may produce. The number and order of such paths are not known."""


class Arguments(Struct):
    options: set[str] = set()
    operands: list[str] = []
    late: list[str] = []
    """The options and values that follow an operand. Some systems treat those as operands too."""


def parse(program: Program, words: Sequence[str]) -> Arguments:
    known = program.options.split()
    arguments = Arguments()
    rest = iter(words)
    for word in rest:
        if word == "--":
            if arguments.operands:
                arguments.late.append(word)
            arguments.operands += rest
        elif word == "-" or not word.startswith("-"):
            arguments.operands.append(word)
        else:
            names = list(_option_names(word, known))
            arguments.options.update(name.rstrip(":") for name in names)
            consumed = [word]
            if names[-1].endswith(":"):
                # A missing value is treated like an unknown one.
                value = next(rest, Match())
                require(not isinstance(value, Match) and not value.startswith("-"), "an unsure value")
                consumed.append(value)
            if arguments.operands:
                arguments.late += consumed
    return arguments


def _option_names(word: str, known: list[str]) -> Iterator[str]:
    """Yields the options in one word. A colon after the last means that the next word is its value."""
    if word.startswith("--"):
        name, equals, _ = word.partition("=")
        require(name + equals in known or f"{name}:" in known, f"the option {name}")
        yield f"{name}:" if not equals and f"{name}:" in known else name
    elif re.fullmatch("-[0-9]+", word):
        require("-#" in known, f"the option {word}")
        yield "-#"
    else:
        for end, letter in enumerate(word[1:], 2):
            name = f"-{letter}"
            if f"{name}:" in known or f"{name}=" in known:
                yield f"{name}:" if end == len(word) and f"{name}:" in known else name
                return
            require(name in known and letter.isalnum(), f"the option {name}")
            yield name
