"""Keeps a conversation's messages in its folder, so that a later call can continue it."""

from pathlib import Path

import msgspec

from ....compiler.plan import Json
from ...processes.masking import masked

SESSION = "messages.json"
"""The name of the file, which also serves as the session's id."""
_INTERRUPTED = "Error: this call was interrupted. Check what it has done before you repeat it."


def load(folder: Path) -> list[Json] | None:
    """Returns None if the file is gone or damaged."""
    try:
        return msgspec.json.decode((folder / SESSION).read_bytes(), type=list[Json])
    except (OSError, msgspec.DecodeError):
        return None


def save(folder: Path, messages: list[Json]) -> None:
    """Calls that have no result yet are saved as interrupted, because providers refuse a call without one."""
    results = [
        {"role": "tool", "tool_call_id": call_id, "content": _INTERRUPTED}
        for call_id in _unanswered_calls(messages)
    ]
    draft = folder / f"{SESSION}.new"
    draft.write_bytes(msgspec.json.encode(masked(messages + results)))
    draft.replace(folder / SESSION)


def _unanswered_calls(messages: list[Json]) -> list[str]:
    waiting: list[str] = []
    for message in messages:
        if message["role"] == "tool":
            waiting.remove(message["tool_call_id"])
        else:
            waiting = [tool_call["id"] for tool_call in message.get("tool_calls", ())]
    return waiting
