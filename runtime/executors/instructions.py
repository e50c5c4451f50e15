"""Reads the project's instructions to agents, such as AGENTS.md, for executors that do not read them.

Some CLIs skip these files when they are told to ignore the project's settings.
"""

import os
import re
from collections import deque
from pathlib import Path

_NAMES = ("AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md")
_IMPORT = re.compile(r"(?<!\S)@([\w./-]*\w)")
_MAX_TOTAL_BYTES = 400_000


def instruction_files(checkout: Path) -> list[Path]:
    """Returns the instruction files and the files that they import with `@path`.

    Agents can write these files, so a link or an import that leads out of the checkout is skipped.
    """
    root = checkout.resolve()
    bytes_left = _MAX_TOTAL_BYTES
    found: list[Path] = []
    queue = deque(root / name for name in _NAMES)
    queue.extend(sorted(root.glob(".claude/rules/**/*.md")))
    while queue:
        path = Path(os.path.realpath(queue.popleft()))
        readable = path.is_relative_to(root) and os.access(path, os.R_OK) and path.is_file()
        if readable and path not in found and path.stat().st_size <= bytes_left:
            bytes_left -= path.stat().st_size
            found.append(path)
            queue.extend(path.parent / name for name in _IMPORT.findall(_read(path)))
    return found


def instructions(checkout: Path) -> str:
    sections: list[str] = []
    for path in instruction_files(checkout):
        name = path.relative_to(checkout.resolve())
        sections.append(f"# The project's instructions, from {name}\n\n{_read(path)}")
    return "\n\n".join(sections)


def _read(path: Path) -> str:
    return path.read_text("utf-8", errors="replace")
