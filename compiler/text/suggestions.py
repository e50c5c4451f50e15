"""Suggests what a user meant by a name that is not known."""

from bisect import bisect
from collections.abc import Collection, Iterable
from functools import lru_cache
from itertools import islice
from unicodedata import normalize

_NEIGHBOURS = 10


def closest(word: str, choices: Iterable[str]) -> str | None:
    """Returns the choice that the word is probably a misspelling or a shortening of."""
    from difflib import get_close_matches

    by_lower, forwards, backwards = _index(tuple(choices))
    word = normalize("NFKC", word[:100]).lower()
    candidates = forwards
    if len(forwards) > 10 * _NEIGHBOURS:  # Among many, only those that start or end alike are compared.
        same_ending = [choice[::-1] for choice in _neighbours(backwards, word[::-1])]
        candidates = _neighbours(forwards, word) + same_ending
    near = get_close_matches(word, candidates, n=1, cutoff=0.72)
    if not near and len(word) > 3:
        near = [choice for choice in candidates if choice.startswith(word)]
    if not near:
        near = [choice for choice in candidates if word.startswith(f"{choice}-")]
    return by_lower[near[0]] if near else None


@lru_cache(maxsize=16)
def _index(choices: tuple[str, ...]) -> tuple[dict[str, str], list[str], list[str]]:
    """Returns the choices by their lower-case form, those forms sorted, and their reversals sorted."""
    by_lower = {choice.lower(): choice for choice in choices}
    return by_lower, sorted(by_lower), sorted(choice[::-1] for choice in by_lower)


def _neighbours(ordered: list[str], word: str) -> list[str]:
    at = bisect(ordered, word)
    return ordered[max(0, at - _NEIGHBOURS) : at + _NEIGHBOURS]


def list_choices(choices: Collection[str], most: int = 12) -> str:
    """Lists the first choices, and counts the rest."""
    listed = ", ".join(islice(choices, most))
    more = len(choices) - most
    return f"{listed} and {more} more" if more > 0 else listed


def did_you_mean(word: str, choices: Collection[str]) -> str:
    """Returns the end of a message: the nearest choice, or else the choices."""
    if near := closest(word, choices):
        return f"; did you mean `{near}`?"
    return f"; choose from: {list_choices(choices)}" if choices else "; there are none"
