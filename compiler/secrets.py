"""Recognising credentials in text."""

import re
import string
from collections.abc import Iterator

_TOKENS = {
    "sk-": r"(?:ant|proj|svcacct|or)-[\w-]{16,}|[A-Za-z0-9]{20,}",
    **dict.fromkeys(("sk_live_", "rk_live_"), r"[A-Za-z0-9]{16,}"),
    "gh": r"[pousr]_[A-Za-z0-9]{30,}",
    "github_pat_": r"\w{30,}",
    "glpat-": r"[\w-]{20,}",
    **dict.fromkeys(("AKIA", "ASIA"), r"[A-Z0-9]{16}\b"),
    "AIza": r"[\w-]{35}",
    "xox": r"[abprs]-[0-9]{6,}-[\w-]{6,}",
    **dict.fromkeys(("npm_", "hf_"), r"[A-Za-z0-9]{34,}"),
    "pypi-AgE": r"[\w-]{30,}",
}
"""What follows each start."""
_PATTERNS = {start: rf"{start}(?<![\w-]{start})(?:{rest})" for start, rest in _TOKENS.items()} | {
    "-----BEGIN ": r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----(?:\s|\\n)+[A-Za-z0-9+/]{20,}"
}
_ASSIGNED = r"""(?aix)(?=[tspab:])(?:
    (?:(?:token|secret|password|passwd|(?:api|access|secret|private)[_-]?key)["']?[ ]?[:=][ ]*["']?
      | \bBearer[ ])(?P<value>[\w+/=!@#%^*~-]{12,200})(?![\w+/=.(-])
  | ://[\w.-]{1,64}:(?P<password>[^\s@/$]{8,200})@(?!localhost|127\.))"""
_SIGNS_OF_ASSIGNED = ("token", "secret", "passw", "key", "bearer", "://")
_PLACEHOLDER = r"(?i)test|example|dummy|fake|changeme|placeholder|your|^[/~]|(?-i:^[A-Z0-9]+_[A-Z0-9_]+$)"
_LONGEST_TOKEN, _LONGEST_PRIVATE_KEY = 512, 16_384
_FAKE_KEY = r"(?i)example|sample|dummy|fake|test|mock|placeholder|your|redacted|changeme|x{6}|(.)\1{15}"
_PRIVATE_KEY = (
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
    r"((?:(?:[\s\"'`,+#]|\\[rn])++(?:[A-Za-z-]+: [^\n\\]*+|[A-Za-z0-9+/=]{16,}+))+)"
)
"""The group is the key's lines, which may be quoted as in source code."""


def keys_in(text: str) -> set[str]:
    """Tokens of well-known services and the lines of private keys, but for those that are obviously fake."""
    found = {text[start:end] for start, end in _tokens(text) if not text.startswith("-----", start)}
    if "PRIVATE KEY" in text:
        for body in re.findall(_PRIVATE_KEY, text):
            found.update(re.findall(r"[A-Za-z0-9+/=]{32,}", re.sub(r"\\[rn]", " ", body)))
    return {key for key in found if not re.search(_FAKE_KEY, key)}


def unfinished_key_from(text: str) -> int:
    """Where a key starts that more text could continue, or else the length of the text."""
    header = text.rfind("-----BEGIN ", -_LONGEST_PRIVATE_KEY)
    if header >= 0 and "-----END " not in text[header:]:
        first_line, newline, _ = text[header:].partition("\n")
        if "PRIVATE KEY" in first_line or not newline:
            return header
    ending = text[-_LONGEST_TOKEN:]
    word = ending[len(ending.rstrip(string.ascii_letters + string.digits + "_-")) :]
    if any(start.startswith(word) or word.startswith(start) for start in _PATTERNS):
        return len(text) - len(word)
    return len(text)


def secret_spans(text: str) -> Iterator[tuple[int, int]]:
    """Where tokens of well-known services stand, and random-looking values of a secret-sounding name."""
    inside: set[int] = set()
    for start, end in (*_tokens(text), *_assigned(text)):
        if inside.isdisjoint(range(start, end)):
            inside.update(range(start, end))
            yield start, end


def _tokens(text: str) -> list[tuple[int, int]]:
    """Looking for plain text first is many times faster, and most patterns need never be compiled."""
    likely = (pattern for start, pattern in _PATTERNS.items() if start in text)
    return sorted(match.span() for pattern in likely for match in re.finditer(pattern, text, re.ASCII))


def _assigned(text: str) -> list[tuple[int, int]]:
    if not any(map(text.lower().__contains__, _SIGNS_OF_ASSIGNED)):
        return []
    spans = (match.span(match.lastgroup or 0) for match in re.finditer(_ASSIGNED, text))
    return [(start, end) for start, end in spans if _looks_random(text[start:end])]


def _looks_random(value: str) -> bool:
    return bool(re.search(r"\d.*[A-Za-z]|[A-Za-z].*\d", value)) and not re.search(_PLACEHOLDER, value)


def masked(text: str, spans: list[tuple[int, int]]) -> str:
    """The same length, with a star for each character of a secret but the first four, wherever it recurs."""
    for secret in {text[start:end] for start, end in spans}:
        text = text.replace(secret, secret[:4] + re.sub(r"[^\n]", "*", secret[4:]))
    return text
