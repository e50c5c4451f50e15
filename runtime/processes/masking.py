"""Recognises secret variables, and replaces their values in everything that is stored."""

import json
import math
import os
import re
from functools import cache
from pathlib import Path
from typing import Any, cast

from ...compiler.plan import Plan
from ...compiler.text.secrets import keys_in, secret_spans, unfinished_key_from

MASK = "[masked]"
SHORTEST = 8
"""Shorter values are not masked, because they also occur in ordinary text."""

_SECRET_NAME = re.compile(
    r"(KEY|TOKEN|SECRETS?|PASSWORD|PASSWD|PASSPHRASE|CREDENTIALS?)(_|\d*$)"
    r"|(^|_)(PASS|PAT|AUTH|AUTHORIZATION|COOKIE|DSN|JWT|WEBHOOK|KEYS|CONNECTION_STRING)(_|$)|._PWD$",
    re.IGNORECASE,
)
# These names look secret, but hold settings, as SSH_AUTH_SOCK and TOKEN_FILE do.
_SETTING_NAME = re.compile(r"^GIT_CONFIG_KEY_|_(FILE|PATH|DIR|SOCK|TYPE|MODE|METHOD|NAME|USER|USERNAME)$")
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
    """Marks the variables that the specs name as keys as secret, whatever they are called."""
    names = [executor.api_key_env for executor in plan.executors.values()]
    for tools in plan.tools.values():
        for service in (tools.search, tools.image):
            if service:
                names.append(service.api_key_env)
        if tools.mcp:
            names.append(tools.mcp.token_env)
    names.extend(plan.team.workspace.key_variables)
    declare_names(*filter(None, names))


def declare_names(*names: str) -> None:
    if not _declared.issuperset(names):
        _declared.update(names)
        looks_secret.cache_clear()
        values.cache_clear()


@cache
def looks_secret(name: str, value: str) -> bool:
    return bool(name in _declared or _SECRET_NAME.search(name) or _credentials_in(value))


def _credentials_in(value: str) -> list[str]:
    """Returns the passwords in URLs, and the keys of well-known formats."""
    keys = [value[start:end] for start, end in secret_spans(value)]
    return _URL_PASSWORD.findall(value) + keys


@cache
def values() -> tuple[str, ...]:
    """Returns the secrets in this process's environment, also in their JSON spelling, longest first."""
    found: set[str] = set()
    for name, value in os.environ.items():
        found.update(_credentials_in(value))
        if _is_wholly_secret(name, value):
            secret = value.strip()
            found.add(secret)
            found.add(json.dumps(secret)[1:-1])
    worth_masking = (value for value in found - _ORDINARY_WORDS if len(value) >= SHORTEST)
    return tuple(sorted(worth_masking, key=len, reverse=True))


def _is_wholly_secret(name: str, value: str) -> bool:
    if name in _declared:
        return True
    return bool(_SECRET_NAME.search(name)) and not _SETTING_NAME.search(name) and not _is_existing_path(value)


def _is_existing_path(value: str) -> bool:
    return Path(value).is_absolute() and os.access(value, os.F_OK)


def mask(text: str) -> str:
    """Replaces the secrets in a text, and also lone surrogates, which UTF-8 cannot encode."""
    for value in values():
        text = text.replace(value, MASK)
    for key in keys_in(text):
        text = text.replace(key, MASK)
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def masked(value: Any) -> Any:
    """Masks every string in a JSON value. NaN and infinity, which JSON cannot hold, become null."""
    if isinstance(value, str):
        return mask(value)
    if isinstance(value, dict):
        return {masked(key): masked(item) for key, item in cast("dict[Any, Any]", value).items()}
    if isinstance(value, list | tuple):
        return [masked(item) for item in cast("list[Any]", value)]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value


class StreamMask:
    """Masks text that comes in pieces, by holding back an ending that may be the start of a secret."""

    def __init__(self) -> None:
        self._held = ""

    def feed(self, piece: str) -> str:
        if not (self._held or piece):
            return ""
        text = self._held + piece
        cut = unfinished_key_from(text)
        for value in values():
            cut = min(cut, _partial_match_start(text, value))
        cut = _before_any_secret(text, cut)
        self._held = text[cut:]
        return mask(text[:cut])

    def finish(self) -> str:
        held, self._held = self._held, ""
        return mask(held) if held else ""


def _partial_match_start(text: str, value: str) -> int:
    """Returns where the text's ending begins to spell the value, or the text's length if it does not."""
    start = text.find(value[0], max(0, len(text) - len(value) + 1))
    while start >= 0 and not value.startswith(text[start:]):
        start = text.find(value[0], start + 1)
    return start if start >= 0 else len(text)


def _before_any_secret(text: str, cut: int) -> int:
    """Moves a cut back if it would split a secret, as when one secret ends the way another begins."""
    for value in values():
        start = text.find(value, max(0, cut - len(value) + 1), cut + len(value) - 1)
        if start >= 0:
            return start
    return cut
