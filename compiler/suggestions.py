"""Words for a name that is not known."""

from bisect import bisect
from collections.abc import Collection, Iterable
from functools import lru_cache
from itertools import islice
from unicodedata import normalize

_NEIGHBOURS = 10


def closest(word: str, choices: Iterable[str]) -> str | None:
    from difflib import get_close_matches

    by_lower, forwards, backwards = _index(tuple(choices))
    word = normalize("NFKC", word[:100]).lower()
    likely = forwards
    if len(forwards) > 10 * _NEIGHBOURS:  # Among many, only those that start or end alike are compared.
        likely = [*_around(forwards, word), *(each[::-1] for each in _around(backwards, word[::-1]))]
    near = get_close_matches(word, likely, n=1, cutoff=0.72)
    near = near or [choice for choice in likely if len(word) > 3 and choice.startswith(word)]
    near = near or [choice for choice in likely if word.startswith(f"{choice}-")]
    return by_lower[near[0]] if near else None


@lru_cache(maxsize=16)
def _index(choices: tuple[str, ...]) -> tuple[dict[str, str], list[str], list[str]]:
    by_lower = {choice.lower(): choice for choice in choices}
    return by_lower, sorted(by_lower), sorted(choice[::-1] for choice in by_lower)


def _around(ordered: list[str], word: str) -> list[str]:
    at = bisect(ordered, word)
    return ordered[max(0, at - _NEIGHBOURS) : at + _NEIGHBOURS]


def one_of(choices: Collection[str], most: int = 12) -> str:
    more = len(choices) - most
    return ", ".join(islice(choices, most)) + (f" and {more} more" if more > 0 else "")


def did_you_mean(word: str, choices: Collection[str]) -> str:
    """The end of a message: the nearest choice, or else the choices."""
    if near := closest(word, choices):
        return f"; did you mean `{near}`?"
    return f"; choose from: {one_of(choices)}" if choices else "; there are none"
