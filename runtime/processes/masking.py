"""Which variables look like secrets, and how their values are kept out of all that is stored."""

import json
import math
import os
import re
from functools import cache
from pathlib import Path
from typing import Any, cast

from ...compiler.plan import Plan
from ...compiler.secrets import keys_in, secret_spans, unfinished_key_from

MASK = "[masked]"
SHORTEST = 8
"""A shorter value turns up in ordinary text, which masking would damage."""

_NAME = re.compile(
    r"(KEY|TOKEN|SECRETS?|PASSWORD|PASSWD|PASSPHRASE|CREDENTIALS?)(_|\d*$)"
    r"|(^|_)(PASS|PAT|AUTH|AUTHORIZATION|COOKIE|DSN|JWT|WEBHOOK|KEYS|CONNECTION_STRING)(_|$)|._PWD$",
    re.IGNORECASE,
)
_SETTING = re.compile(r"^GIT_CONFIG_KEY_|_(FILE|PATH|DIR|SOCK|TYPE|MODE|METHOD|NAME|USER|USERNAME)$")
_URL_PASSWORD = re.compile(r"://[^/@:\s]*:([^/@\s]+)@")
_ORDINARY_WORDS = frozenset(
    {
        "password",
        "postgres",
        "changeme",
        "disabled",
        "required",
        "optional",
        "development",
        "production",
        "localhost",
    }
)
_SURROGATE = re.compile("[\ud800-\udfff]")
_declared: set[str] = set()


def declare(plan: Plan) -> None:
    """A variable that a spec names as a key is a secret, whatever it is called."""
    names = [executor.api_key_env for executor in plan.executors.values()]
    for tools in plan.tools.values():
        names += [part.api_key_env for part in (tools.search, tools.image) if part]
        names += [tools.mcp.token_env] if tools.mcp else []
    declare_names(*filter(None, names), *plan.team.workspace.key_variables)


def declare_names(*names: str) -> None:
    if not _declared.issuperset(names):
        _declared.update(names)
        looks_secret.cache_clear()
        values.cache_clear()


@cache
def looks_secret(name: str, value: str) -> bool:
    return bool(name in _declared or _NAME.search(name) or _credentials_in(value))


def _credentials_in(value: str) -> list[str]:
    return [*_URL_PASSWORD.findall(value), *(value[start:end] for start, end in secret_spans(value))]


@cache
def values() -> tuple[str, ...]:
    """The secrets in this process's environment, also as JSON spells them. Longest first."""
    found: set[str] = set()
    for name, value in os.environ.items():
        found.update(_credentials_in(value))
        if name in _declared or (_NAME.search(name) and not (_SETTING.search(name) or _names_a_file(value))):
            found.update((value.strip(), json.dumps(value.strip())[1:-1]))
    worth_masking = (value for value in found - _ORDINARY_WORDS if len(value) >= SHORTEST)
    return tuple(sorted(worth_masking, key=len, reverse=True))


def _names_a_file(value: str) -> bool:
    return Path(value).is_absolute() and os.access(value, os.F_OK)


def mask(text: str) -> str:
    """The text without secrets, and without lone surrogates, which UTF-8 cannot hold."""
    for value in values():
        text = text.replace(value, MASK)
    for key in keys_in(text):
        text = text.replace(key, MASK)
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def masked(value: Any) -> Any:
    """A JSON value with every string masked, and null for each number that JSON cannot hold."""
    if isinstance(value, str):
        return mask(value)
    if isinstance(value, dict):
        return {masked(key): masked(item) for key, item in cast("dict[Any, Any]", value).items()}
    if isinstance(value, list | tuple):
        return [masked(item) for item in cast("list[Any]", value)]
    return None if isinstance(value, float) and not math.isfinite(value) else value


class StreamMask:
    """Masks text that comes in pieces, by holding back an ending that may be the start of a secret."""

    def __init__(self) -> None:
        self._held = ""

    def feed(self, piece: str) -> str:
        text = self._held + piece
        cut = min((_unfinished_from(text, value) for value in values()), default=len(text))
        cut = _before_any_secret(text, min(cut, unfinished_key_from(text)))
        self._held = text[cut:]
        return mask(text[:cut])

    def finish(self) -> str:
        held, self._held = self._held, ""
        return mask(held)


def _unfinished_from(text: str, value: str) -> int:
    at = text.find(value[0], max(0, len(text) - len(value) + 1))
    while at >= 0 and not value.startswith(text[at:]):
        at = text.find(value[0], at + 1)
    return at if at >= 0 else len(text)


def _before_any_secret(text: str, cut: int) -> int:
    """Moves a cut that would split a whole secret, as it does when a secret ends the way one begins."""
    for value in values():
        at = text.find(value, max(0, cut - len(value) + 1), cut + len(value) - 1)
        if at >= 0:
            return at
    return cut
