"""Runs a trusted program for a quick answer, such as its version. These calls block."""

import os
import subprocess
from collections.abc import Mapping, Sequence

from . import process_tree, reaper

TIMEOUT = 20


def probe(argv: Sequence[str]) -> str | None:
    """Returns the program's stdout, or None if it is missing, fails or hangs."""
    done = _run(argv, {})
    if done is None or done.returncode != 0:
        return None
    return done.stdout.decode(errors="replace")


def answer(argv: Sequence[str], variables: Mapping[str, str] | None = None) -> tuple[int | None, str]:
    """Returns the program's exit status and all its output. The status is None if it is missing or hangs."""
    done = _run(argv, variables or {})
    if done is None:
        return None, ""
    return done.returncode, (done.stdout + done.stderr).decode(errors="replace")


def _run(argv: Sequence[str], variables: Mapping[str, str]) -> subprocess.CompletedProcess[bytes] | None:
    number = reaper.next_number()
    env = {**os.environ, **variables, process_tree.VARIABLE: str(number)}
    try:
        return subprocess.run(
            argv, stdin=subprocess.DEVNULL, capture_output=True, timeout=TIMEOUT, cwd="/", env=env
        )
    except subprocess.TimeoutExpired:
        # `subprocess.run` kills only the program itself, which for an agent CLI is often just a launcher.
        process_tree.end(range(number, number + 1))
        return None
    except OSError:
        return None
