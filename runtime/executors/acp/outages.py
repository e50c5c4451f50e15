"""Tells a provider's outage from other errors. Most agents pass on only the provider's own words."""

import re
from typing import Literal

from ...model.jobs import Outage

_Kind = Literal["login", "usage_limit", "rate_limit", "unavailable"]
_KIND_OF_CODE: dict[int, _Kind] = {-32000: "login", -32003: "usage_limit", -32004: "unavailable"}
"""The protocol's codes for "authentication required", "quota exceeded" and "overloaded"."""
_PATTERNS: dict[_Kind, str] = {
    "login": (
        r"\b40[12]\b|authenticat|unauthorized|not logged in|API.key"
        r"|insufficient.(quota|balance)|credit balance"
    ),
    "usage_limit": r"usage limit|quota.exceeded",
    "rate_limit": r"\b429\b|rate.?limit|too many requests|RESOURCE_EXHAUSTED",
    "unavailable": (
        r"\b(50[0234]|529)\b|overloaded|service unavailable|internal server error|fetch failed"
        r"|(connection|network) (error|reset|refused|closed)|could not connect|ECONN|ETIMEDOUT|ENOTFOUND"
    ),
}


def outage_of(executor: str, message: str, code: int | None = None) -> Outage | None:
    kind = _kind_of(message, code)
    if kind is None:
        return None
    detail = f"The executor `{executor}` reports: {message.rstrip('.')}."
    if kind == "login":
        detail += (
            " Log in with its own program, or check that its spec's `keys` and `settings` name the login."
        )
    return Outage(kind=kind, detail=detail)


def _kind_of(message: str, code: int | None) -> _Kind | None:
    # An HTTP status is surer than a word: a 429's text may well mention an API key.
    status = re.search(r"\b(40[12]|429|50[0234]|529)\b", message)
    if code in _KIND_OF_CODE and not status:
        return _KIND_OF_CODE[code]
    evidence = status[0] if status and "insufficient" not in message.lower() else message
    for kind, pattern in _PATTERNS.items():
        if re.search(pattern, evidence, re.IGNORECASE):
            return kind
    return None
