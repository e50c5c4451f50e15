"""Keeps a conversation within its room. The brief stays whole, and the oldest tool results go first."""

import msgspec

from ....compiler.plan import Json
from ...tools.tool import clipped

_BYTES_IN_A_TOKEN = 3
"""Prose has about four and code a little over three, so this errs on the side of fitting."""
_OPENING = 2
"""The system message and the brief."""
_REMOVED = "[This result was removed to save room.]"
_SHORTEST = 200


def tokens_in(value: object) -> int:
    return len(msgspec.json.encode(value)) // _BYTES_IN_A_TOKEN + 1


def fit(messages: list[Json], room: int) -> bool:
    """Shortens `messages` in place. False if the brief and the latest turn alone are too much."""
    if (size := tokens_in(messages)) <= room:
        return True
    # Cutting more than is needed leaves the next turns an unchanged start, which providers cache.
    for message in _results(messages[: _latest_turn(messages)]):
        if size > room * 3 // 4 and len(message["content"]) > len(_REMOVED):
            size -= tokens_in(message["content"]) - tokens_in(_REMOVED)
            message["content"] = _REMOVED
    _clip_latest(messages, room, until=room // 4)
    while tokens_in(messages) > room and _latest_turn(messages) > _OPENING:
        del messages[_OPENING : _turns(messages)[1]]
    _clip_latest(messages, room, until=_SHORTEST)
    return tokens_in(messages) <= room


def _clip_latest(messages: list[Json], room: int, until: int) -> None:
    """Cuts the latest results to the longest that fit, but to no fewer characters than `until`."""
    whole = [(message, message["content"]) for message in _results(messages[_latest_turn(messages) :])]
    most = max((len(text) for _, text in whole), default=0)
    shortest = max(until, _SHORTEST)
    while tokens_in(messages) > room and most > shortest:
        most = max(most * 3 // 4, shortest)
        for message, text in whole:
            message["content"] = clipped(text, most)


def _results(messages: list[Json]) -> list[Json]:
    return [message for message in messages if message["role"] == "tool"]


def _turns(messages: list[Json]) -> list[int]:
    return [at for at, message in enumerate(messages) if message["role"] == "assistant"]


def _latest_turn(messages: list[Json]) -> int:
    return max(_turns(messages), default=_OPENING)
