"""Shortens a conversation to fit a token limit. The brief stays whole, and old tool results go first."""

import msgspec

from ....compiler.plan import Json
from ...tools.tool import clipped

_BYTES_IN_A_TOKEN = 3
"""Prose has about four and code a little over three, so this errs on the side of fitting."""
_OPENING = 2
"""How many messages at the start are never removed: the system message and the brief."""
_REMOVED = "[This result was removed to save room.]"
_MIN_RESULT_LENGTH = 200


def tokens_in(value: object) -> int:
    return len(msgspec.json.encode(value)) // _BYTES_IN_A_TOKEN + 1


def fit(messages: list[Json], limit: int) -> bool:
    """Shortens `messages` in place. Returns False if the brief and the latest turn alone exceed the limit."""
    size = tokens_in(messages)
    if size <= limit:
        return True
    # Cutting to three quarters leaves the start unchanged for the next few turns, so providers can cache it.
    for message in _tool_results(messages[: _latest_turn(messages)]):
        if size > limit * 3 // 4 and len(message["content"]) > len(_REMOVED):
            size -= tokens_in(message["content"]) - tokens_in(_REMOVED)
            message["content"] = _REMOVED
    _clip_latest_results(messages, limit, min_length=max(limit // 4, _MIN_RESULT_LENGTH))
    while tokens_in(messages) > limit and _latest_turn(messages) > _OPENING:
        second_turn = _turn_starts(messages)[1]
        del messages[_OPENING:second_turn]
    _clip_latest_results(messages, limit, min_length=_MIN_RESULT_LENGTH)
    return tokens_in(messages) <= limit


def _clip_latest_results(messages: list[Json], limit: int, min_length: int) -> None:
    """Shortens the latest turn's tool results until the messages fit, but not below `min_length`."""
    results = _tool_results(messages[_latest_turn(messages) :])
    originals = [result["content"] for result in results]
    length = max(map(len, originals), default=0)
    while tokens_in(messages) > limit and length > min_length:
        length = max(length * 3 // 4, min_length)
        for result, text in zip(results, originals, strict=True):
            result["content"] = clipped(text, length)


def _tool_results(messages: list[Json]) -> list[Json]:
    return [message for message in messages if message["role"] == "tool"]


def _turn_starts(messages: list[Json]) -> list[int]:
    return [index for index, message in enumerate(messages) if message["role"] == "assistant"]


def _latest_turn(messages: list[Json]) -> int:
    return max(_turn_starts(messages), default=_OPENING)
