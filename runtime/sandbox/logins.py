"""Finds logins in the text of a tool's settings, and removes them."""

import re

from ...compiler.text.secrets import secret_spans

_LOGIN_KEY = re.compile(
    r"(_auth|password|passphrase|token|secret|api[_-]?key|_key|authident|authorization)[\"']?(\s*[=:]|\s+\"|>)"
    r"(?!\s*[\"']?\$\{)|://[^/@\s]*:(?!\$\{)[^/@\s]+@|^BUNDLE_\w+__\w+: .*\w:\w",
    re.IGNORECASE,
)
"""A value such as `${NPM_TOKEN}` is no login: it only names a variable."""
_URL_LOGIN = re.compile(r"(?<=://)[^/@\s]+@")
_XML_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)


def holds_login(text: str) -> bool:
    return any(map(_is_login, _XML_COMMENT.sub("", text).splitlines()))


def without_logins(text: str) -> str:
    lines = _URL_LOGIN.sub(_without_password, text).splitlines()
    return "".join(f"{line}\n" for line in lines if not _is_login(line))


def _without_password(login: re.Match[str]) -> str:
    """A bare user name, as in `ssh://git@host`, stays."""
    return "" if ":" in login[0] or any(secret_spans(login[0])) else login[0]


def _is_login(line: str) -> bool:
    return bool(_LOGIN_KEY.search(line)) or any(secret_spans(line))
