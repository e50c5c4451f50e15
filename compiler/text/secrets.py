"""Finds credentials in text, and masks them."""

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
"""For each prefix of a well-known token, the pattern of what follows it."""
_PATTERNS = {start: rf"{start}(?<![\w-]{start})(?:{rest})" for start, rest in _TOKENS.items()} | {
    "-----BEGIN ": r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----(?:\s|\\n)+[A-Za-z0-9+/]{20,}"
}
_ASSIGNED = r"""(?aix)(?=[tspab:])(?:
    (?:(?:token|secret|password|passwd|(?:api|access|secret|private)[_-]?key)["']?[ ]?[:=][ ]*["']?
      | \bBearer[ ])(?P<value>[\w+/=!@#%^*~-]{12,200})(?![\w+/=.(-])
  | ://[\w.-]{1,64}:(?P<password>[^\s@/$]{8,200})@(?!localhost|127\.))"""
_ASSIGNMENT_HINTS = ("token", "secret", "passw", "key", "bearer", "://")
_PLACEHOLDER = r"(?i)test|example|dummy|fake|changeme|placeholder|your|^[/~]|(?-i:^[A-Z0-9]+_[A-Z0-9_]+$)"
_LONGEST_TOKEN, _LONGEST_PRIVATE_KEY = 512, 16_384
_FAKE_KEY = r"(?i)example|sample|dummy|fake|test|mock|placeholder|your|redacted|changeme|x{6}|(.)\1{15}"
_PRIVATE_KEY = (
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
    r"((?:(?:[\s\"'`,+#]|\\[rn])++(?:[A-Za-z-]+: [^\n\\]*+|[A-Za-z0-9+/=]{16,}+))+)"
)
"""The group is the key's lines, which may be quoted as in source code."""


def keys_in(text: str) -> set[str]:
    """Returns the tokens of well-known services and the lines of private keys, except obvious fakes."""
    found = {text[start:end] for start, end in _token_spans(text) if not text.startswith("-----", start)}
    if "PRIVATE KEY" in text:
        for body in re.findall(_PRIVATE_KEY, text):
            found.update(re.findall(r"[A-Za-z0-9+/=]{32,}", re.sub(r"\\[rn]", " ", body)))
    return {key for key in found if not re.search(_FAKE_KEY, key)}


def unfinished_key_from(text: str) -> int:
    """Returns the offset of a key that the next chunk of a stream could continue, or else `len(text)`."""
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
    """Yields the spans of well-known tokens, and of random-looking values under a name such as `password`."""
    covered: set[int] = set()
    for start, end in (*_token_spans(text), *_assigned_spans(text)):
        if covered.isdisjoint(range(start, end)):
            covered.update(range(start, end))
            yield start, end


def _token_spans(text: str) -> list[tuple[int, int]]:
    spans: list[tuple[int, int]] = []
    for prefix, pattern in _PATTERNS.items():
        if prefix in text:  # This test is many times faster, and most patterns are then never compiled.
            spans += [match.span() for match in re.finditer(pattern, text, re.ASCII)]
    return sorted(spans)


def _assigned_spans(text: str) -> list[tuple[int, int]]:
    lowered = text.lower()
    if not any(word in lowered for word in _ASSIGNMENT_HINTS):
        return []
    spans = (match.span(match.lastgroup or 0) for match in re.finditer(_ASSIGNED, text))
    return [(start, end) for start, end in spans if _looks_random(text[start:end])]


def _looks_random(value: str) -> bool:
    return bool(re.search(r"\d.*[A-Za-z]|[A-Za-z].*\d", value)) and not re.search(_PLACEHOLDER, value)


def masked(text: str, spans: list[tuple[int, int]]) -> str:
    """Stars out all but the first four characters of each secret, wherever it recurs. Offsets stay valid."""
    for secret in {text[start:end] for start, end in spans}:
        text = text.replace(secret, secret[:4] + re.sub(r"[^\n]", "*", secret[4:]))
    return text
