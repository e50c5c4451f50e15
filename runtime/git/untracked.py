"""Tells which untracked files are never part of a change: what tools leave behind, and secrets."""

import re
import stat
from pathlib import Path

from ...compiler.capabilities import AGENT_LITTER
from ..ecosystems.ecosystem import BUILD_FOLDER
from ..ecosystems.table import gather
from .index import kind_of

LITTER = (f"{BUILD_FOLDER}/", ".DS_Store", *AGENT_LITTER, *gather(lambda ecosystem: ecosystem.litter))
"""What tools leave behind, in the syntax of .gitignore."""

OTHERS = ("--others", "--exclude-standard", *(f"--exclude={pattern}" for pattern in LITTER))
"""These options make `ls-files` list the untracked files that count. A nested repository is listed as `FOLDER/`."""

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
