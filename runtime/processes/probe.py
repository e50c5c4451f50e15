"""Asks a quick question of a trusted program, outside the event loop."""

import os
import subprocess
from collections.abc import Mapping, Sequence

from . import process_tree, reaper

TIMEOUT = 20


def probe(argv: Sequence[str]) -> str | None:
    """What it printed, or None if it is missing or failed."""
    done = _run(argv, {})
    return done.stdout.decode(errors="replace") if done and done.returncode == 0 else None


def answer(argv: Sequence[str], variables: Mapping[str, str] | None = None) -> tuple[int | None, str]:
    """Its exit status, and all that it printed. No status if it is missing or hangs."""
    done = _run(argv, variables or {})
    return (done.returncode, (done.stdout + done.stderr).decode(errors="replace")) if done else (None, "")


def _run(argv: Sequence[str], variables: Mapping[str, str]) -> subprocess.CompletedProcess[bytes] | None:
    number = reaper.next_number()
    env = {**os.environ, **variables, process_tree.VARIABLE: str(number)}
    try:
        return subprocess.run(
            argv, stdin=subprocess.DEVNULL, capture_output=True, timeout=TIMEOUT, cwd="/", env=env
        )
    except subprocess.TimeoutExpired:
        # Only the program itself is killed, and an agent CLI's is often just a launcher.
        process_tree.end(range(number, number + 1))
        return None
    except OSError:
        return None
