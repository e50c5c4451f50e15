"""Finds the path in the user's home folder that a check needs, and that the sandbox hides."""

import os
import re
import time
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path

from msgspec.structs import replace

from .. import sandbox
from ..context.job_context import JobContext
from ..model.jobs import Checked

_Helps = Callable[[Sequence[Path]], Awaitable[bool]]
"""Tells whether the check gets better with these paths readable."""
RunWith = Callable[[Sequence[Path]], Awaitable[Checked]]
"""Runs the check on the base, with these further paths readable."""

SEARCH_SECONDS = 120
"""After this long the search goes no deeper, and names the folder that it has reached."""
MAX_DEPTH = 3
MAX_PATHS = 4
_DENIAL = re.compile("|".join(sandbox.DENIALS), re.IGNORECASE)
_FILE_ERROR = re.compile(f"{_DENIAL.pattern}|No such file|ENOENT", re.IGNORECASE)


def opening(context: JobContext, paths: Sequence[Path]) -> JobContext:
    """Returns the context with these further paths readable."""
    readable = (*context.workspace.readable, *map(str, paths))
    return replace(context, workspace=replace(context.workspace, readable=readable))


def hides_anything(context: JobContext) -> bool:
    return sandbox.hides_home(context) and any(_can_open(path, context) for path in Path.home().glob("*"))


async def find_obstacle(red_tests: Sequence[str], context: JobContext, run_with: RunWith) -> str:
    """Returns the path and the remedy, or an empty text if opening the home folder does not help."""

    def is_better(result: Checked) -> bool:
        tests = result.tests or {}
        return bool(result.passed) or any(tests.get(test) == "passed" for test in red_tests)

    async def helps(paths: Sequence[Path]) -> bool:
        return is_better(await run_with(paths))

    home = Path.home()
    with_home = await run_with([home])
    if not is_better(with_home):
        return _denied_path(with_home.output, opening(context, [home]))
    hidden = await run_with([])
    if is_better(hidden):
        return ""  # The check is flaky, and the home folder has nothing to do with it.

    needed = _paths_in_output(hidden.output, context)
    if not (needed and await helps(needed)):
        needed = await _search(context, helps)
    names = ", ".join(map(_with_tilde, needed))
    return (
        f"It needs {names}, which the sandbox hides with the rest of your home folder.\n"
        "List that under `workspace.readable` in the team's spec, then resume."
    )


def _denied_path(output: str, context: JobContext) -> str:
    """Explains an error that remains with the home folder open: a hidden credential, or a write.

    We cannot try these out, because that would reveal the credential or change the user's files.
    """
    for line in output.splitlines():
        if not _FILE_ERROR.search(line) or "warn" in line.lower():
            continue
        for path in _home_paths_in(line):
            if path.is_relative_to(context.home):
                continue  # The checkouts may lie in the home folder.
            if sandbox.is_hidden(path, context):
                if os.access(path, os.F_OK):
                    return (
                        f"It needs {_with_tilde(path)}, which the sandbox hides as it may hold a secret.\n"
                        "If agents' code may read it, list it under `workspace.readable` in the team's spec, "
                        "then resume."
                    )
            elif _DENIAL.search(line) and not sandbox.is_writable(path, context) and _user_can_write(path):
                return (
                    f"It writes {_with_tilde(path)}, which the sandbox does not allow.\n"
                    "List that, or its folder, under `workspace.writable` in the team's spec, then resume."
                )
    return ""


def _user_can_write(path: Path) -> bool:
    nearest = next(place for place in (path, *path.parents) if os.access(place, os.F_OK))
    return os.access(nearest, os.W_OK)


def _with_tilde(path: Path) -> str:
    return str("~" / path.relative_to(Path.home()))


def _home_paths_in(text: str) -> list[Path]:
    names = re.findall(re.escape(str(Path.home())) + r"/[^\s'\"`:,;)\u2019]+", text)
    return [Path(name) for name in dict.fromkeys(names)]


def _paths_in_output(output: str, context: JobContext) -> list[Path]:
    return [path for path in _home_paths_in(output) if path.exists() and _can_open(path, context)]


async def _search(context: JobContext, helps: _Helps) -> list[Path]:
    """A check may need several paths. Each round finds one, with those that were found before open."""
    deadline = time.monotonic() + SEARCH_SECONDS
    needed: list[Path] = []
    while True:
        needed.append(await _bisect(context, helps, needed, deadline))
        if len(needed) == MAX_PATHS or time.monotonic() > deadline or await helps(needed):
            return needed


async def _bisect(context: JobContext, helps: _Helps, known: list[Path], deadline: float) -> Path:
    """Bisects each folder in turn, for the first entry with which the check gets better."""
    found = Path.home()
    also_open = list(known)
    for _ in range(MAX_DEPTH):
        entries = _hidden_in(found, context)
        # One past the end stands for the folder itself, which a check may need to list.
        low, high = 0, len(entries)
        while low < high:
            middle = (low + high) // 2
            if await helps([*also_open, *entries[: middle + 1]]):
                high = middle
            else:
                low = middle + 1
        if low == len(entries):
            break
        found = entries[low]
        also_open += entries[:low]
        if time.monotonic() > deadline:
            break
    return found


def _hidden_in(folder: Path, context: JobContext) -> list[Path]:
    return [path for path in sorted(folder.glob("*")) if _can_open(path, context)]


def _can_open(path: Path, context: JobContext) -> bool:
    """Credentials stay hidden when the home folder is open, so the search leaves them out."""
    return sandbox.is_hidden(path, context) and not sandbox.is_hidden(path, opening(context, [Path.home()]))
