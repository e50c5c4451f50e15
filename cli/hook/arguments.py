"""Tells a program's options from its operands."""

import re
from collections.abc import Iterator, Sequence

from msgspec import Struct

from .errors import require
from .programs import Program


class Match(str):
    """A path that a glob or `find` may give. How many there are, and in what order, is not known."""


class Arguments(Struct):
    options: set[str] = set()
    operands: list[str] = []
    late: list[str] = []
    """Options and values after an operand. Some systems take those for operands too."""


def parse(program: Program, words: Sequence[str]) -> Arguments:
    known, found, rest = program.options.split(), Arguments(), iter(words)
    for word in rest:
        if word == "--":
            found.late += [word] if found.operands else []
            found.operands += rest
        elif word == "-" or not word.startswith("-"):
            found.operands.append(word)
        else:
            names = list(_names(word, known))
            found.options.update(name.rstrip(":") for name in names)
            value = [next(rest, Match())] if names[-1].endswith(":") else []
            require(not any(isinstance(it, Match) or it.startswith("-") for it in value), "an unsure value")
            found.late += [word, *value] if found.operands else []
    return found


def _names(word: str, known: list[str]) -> Iterator[str]:
    """The options in one word. A colon after the last means that the next word is its value."""
    if word.startswith("--"):
        name, equals, _ = word.partition("=")
        require(name + equals in known or f"{name}:" in known, f"the option {name}")
        yield f"{name}:" if not equals and f"{name}:" in known else name
    elif re.fullmatch("-[0-9]+", word):
        require("-#" in known, f"the option {word}")
        yield "-#"
    else:
        for at, letter in enumerate(word[1:], 2):
            name = f"-{letter}"
            if f"{name}:" in known or f"{name}=" in known:
                yield f"{name}:" if at == len(word) and f"{name}:" in known else name
                return
            require(name in known and letter.isalnum(), f"the option {name}")
            yield name
