"""Shortens a conversation to fit a token limit. Old tool results go first, and then old turns.

The brief and the later messages to the agent, such as why its work was rejected, stay whole.
"""

import msgspec

from ....compiler.plan import Json
from ...tools.tool import clipped

_BYTES_IN_A_TOKEN = 3
"""Prose has about four and code a little over three, so this errs on the side of fitting."""
_REMOVED = "[This result was removed to save room.]"
_MIN_RESULT_LENGTH = 200


def tokens_in(value: object) -> int:
    return len(msgspec.json.encode(value)) // _BYTES_IN_A_TOKEN + 1


def fit(messages: list[Json], limit: int) -> bool:
    """Shortens `messages` in place. Returns False if the brief and the latest turn alone exceed the limit."""
    if tokens_in(messages) <= limit:
        return True
    before = [dict(message) for message in messages]
    # Cutting to three quarters leaves the start unchanged for the next few turns, so providers can cache it.
    target = limit * 3 // 4
    _remove_old_results(messages, target)
    _clip_latest_results(messages, limit, min_length=max(limit // 4, _MIN_RESULT_LENGTH))
    if tokens_in(messages) > limit:
        _remove_old_turns(messages, target)
    _clip_latest_results(messages, limit, min_length=_MIN_RESULT_LENGTH)
    for index, message in enumerate(messages):
        if message != before[index]:
            drop_thinking(messages[index:])
            break
    return tokens_in(messages) <= limit


def drop_thinking(messages: list[Json]) -> bool:
    """Removes the messages' thinking blocks, and returns whether there were any.

    A block's signature covers its text and all that came before it. Claude refuses a block once any of that
    has changed, but accepts a conversation without it. Gemini's signatures are on the tool calls, and stay.
    """
    found = False
    for message in messages:
        if message.pop("thinking_blocks", None):
            message.get("provider_specific_fields", {}).pop("thinking_blocks", None)
            found = True
    return found


def _remove_old_results(messages: list[Json], target: int) -> None:
    size = tokens_in(messages)
    for message in _tool_results(messages[: _latest_turn(messages)]):
        if size > target and len(message["content"]) > len(_REMOVED):
            size -= tokens_in(message["content"]) - tokens_in(_REMOVED)
            message["content"] = _REMOVED


def _remove_old_turns(messages: list[Json], target: int) -> None:
    while tokens_in(messages) > target and len(_turn_starts(messages)) > 1:
        first, second = _turn_starts(messages)[:2]
        messages[first:second] = [message for message in messages[first:second] if message["role"] == "user"]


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
    return max(_turn_starts(messages), default=len(messages))
