"""Which untracked files are no part of anybody's work: tool litter, and secrets."""

import re
import stat
from pathlib import Path

from .index import kind_of

LITTER = (
    "__pycache__/",
    "*.py[co]",
    "*.egg-info/",
    ".pytest_cache/",
    ".mypy_cache/",
    ".ruff_cache/",
    ".hypothesis/",
    ".tox/",
    ".nox/",
    ".coverage",
    ".venv",
    "node_modules",
    ".eslintcache",
    ".nyc_output/",
    ".pnpm-store/",
    ".teamwright-build/",
    ".DS_Store",
    ".aider.chat.history.md",
    ".aider.input.history",
    ".aider.tags.cache.*",
    "**/.claude/settings.local.json",
    "**/.claude/worktrees/",
    "**/.claude/.cc-writes/",
    "**/.gemini/tmp/",
)
"""In the syntax of .gitignore."""

OTHERS = ("--others", "--exclude-standard", *(f"--exclude={pattern}" for pattern in LITTER))
"""Makes `ls-files` list the untracked files that count. A nested repository is listed as `FOLDER/`."""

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
        return False  # The snapshot refuses a file that it cannot read, by name.
