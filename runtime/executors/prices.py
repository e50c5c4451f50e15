"""Estimates a cost from tokens, for the CLIs that report none, with the prices in genai-prices."""

import re
from contextlib import suppress

from msgspec.structs import replace

from ..model.jobs import Usage
from .transcript import add_usage

_FLAGSHIPS = {r"gpt-\d": "gpt-6.3-astra", r"gemini-\d": "gemini-3.1-pro-preview"}
"""A model that is newer than the price list is priced like its family's flagship, so a budget still holds."""


def add_priced_usage(usage: Usage, model: str, sent: int, received: int, cached: int = 0) -> Usage:
    """Adds one request. A sum would be priced too high, because long requests have a higher rate."""
    cost = _cost(model, sent, received, cached)
    total = add_usage(usage, sent, received, cost, cached)
    return replace(total, cost_is_estimate=True) if cost else total


def is_priced(model: str) -> bool:
    return _cost(model, 1, 1, 0) is not None


def _cost(model: str, sent: int, received: int, cached: int) -> float | None:
    import genai_prices  # Imported here because it takes a third of a second.

    name = model.rpartition("/")[2].removeprefix("openai.")  # Gateways and Bedrock put the vendor first.
    flagships = [flagship for family, flagship in _FLAGSHIPS.items() if re.match(family, name)]
    tokens = genai_prices.Usage(
        input_tokens=sent, cache_read_tokens=min(cached, sent), output_tokens=received
    )
    for candidate in (name, *flagships):
        with suppress(LookupError):
            return float(genai_prices.calc_price(tokens, candidate).total_price)
    return None
