"""Counts the tokens of one call of Gemini CLI, and estimates their cost.

Its chat files list each request, which matters because long prompts cost more. They exist even if the call
was cut short. Its result event has only totals, but those include side requests, such as for a summary.
"""

from contextlib import suppress
from pathlib import Path

import msgspec

from ....compiler.plan import Json
from ...model.jobs import Usage
from ..prices import add_priced_usage


class _Tokens(msgspec.Struct):
    input: int = 0
    cached: int = 0
    output: int = 0
    thoughts: int = 0


class Request(msgspec.Struct):
    id: str
    tokens: _Tokens
    model: str = ""


class Stats(msgspec.Struct):
    total_tokens: int = 0
    """Unlike the event's `output_tokens`, this includes thoughts, which are paid for as output."""
    input_tokens: int = 0
    cached: int = 0
    models: Json = {}


def recorded_requests(chats: Path) -> dict[str, Request]:
    """Returns the requests by id, because one can appear in the files more than once."""
    requests: dict[str, Request] = {}
    for path in sorted(filter(Path.is_file, chats.glob("*/chats/*.jsonl"))):
        with suppress(OSError), path.open("rb") as lines:
            for line in lines:
                with suppress(msgspec.DecodeError):
                    request = msgspec.json.decode(line, type=Request)
                    requests[request.id] = request
    return requests


def add_requests(usage: Usage, requests: list[Request], stats: Stats) -> Usage:
    """Adds each request, and then whatever the totals have beyond them."""
    for request in requests:
        tokens = request.tokens
        received = tokens.output + tokens.thoughts
        usage = add_priced_usage(usage, request.model, tokens.input, received, tokens.cached)
    counted = [request.tokens for request in requests]
    sent = stats.input_tokens - sum(tokens.input for tokens in counted)
    if sent <= 0:
        return usage
    cached = stats.cached - sum(tokens.cached for tokens in counted)
    received = stats.total_tokens - stats.input_tokens
    received -= sum(tokens.output + tokens.thoughts for tokens in counted)
    # The totals may spell a model's name differently, so the rest is priced as the conversation's model.
    model = requests[-1].model if requests else next(iter(stats.models), "")
    return add_priced_usage(usage, model, sent, max(received, 0), max(cached, 0))
