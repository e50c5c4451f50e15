"""Recognises files that hold secrets, by their name or by a private key in them."""

import re
import stat
from pathlib import Path

from .index import kind_of

SECRET_NAME = re.compile(
    r"(^|/)(\.env[^/]*|id_(rsa|dsa|ecdsa|ed25519)(_sk)?|[^/]*\.(key|p12|pfx|ppk|jks|keystore))$|(^|/)\.envs?/",
    re.IGNORECASE,
)
# The header alone is not enough: code that reads keys mentions it.
PRIVATE_KEY = re.compile(
    rb"-----BEGIN [A-Z ]{0,30}PRIVATE KEY( BLOCK)?-----(\s|\\[rn])+([A-Za-z0-9+/]{16}|[A-Za-z-]+: )"
)
SEARCHED_BYTES = 64 * 1024


def is_secret(root: Path, path: str) -> bool:
    if SECRET_NAME.search(path):
        return True
    if kind_of(root / path) != stat.S_IFREG:
        return False
    try:
        with (root / path).open("rb") as file:
            return bool(PRIVATE_KEY.search(file.read(SEARCHED_BYTES)))
    except OSError:
        return False  # The snapshot reports a file that it cannot read.
