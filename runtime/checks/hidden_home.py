"""Finds the path in the user's home folder that a check needs, and that the sandbox hides."""

import re
import time
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path

from msgspec.structs import replace

from .. import sandbox
from ..context.job_context import JobContext
from ..model.jobs import Checked

RunWith = Callable[[Sequence[Path]], Awaitable[Checked]]
"""Runs the check on the base, with these further paths readable."""

SEARCH_SECONDS = 120
"""After this long the search goes no deeper, and names the folder that it has reached."""
MAX_DEPTH = 3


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
    if not await helps([home]):
        return ""
    hidden = await run_with([])
    if is_better(hidden):
        return ""  # The check is flaky, and the home folder has nothing to do with it.

    needed = _paths_in_output(hidden.output, context)
    if not (needed and await helps(needed)):
        needed = [await _search(context, helps)]
    names = ", ".join(str("~" / path.relative_to(home)) for path in needed)
    return (
        f"It needs {names}, which the sandbox hides with the rest of your home folder.\n"
        "List that under `workspace.readable` in the team's spec, then resume."
    )


def _paths_in_output(output: str, context: JobContext) -> list[Path]:
    names = re.findall(re.escape(str(Path.home())) + r"/[^\s'\"`:,;)]+", output)
    return [path for path in map(Path, dict.fromkeys(names)) if path.exists() and _can_open(path, context)]


async def _search(context: JobContext, helps: Callable[[Sequence[Path]], Awaitable[bool]]) -> Path:
    """Bisects each folder in turn, for the first entry with which the check gets better."""
    deadline = time.monotonic() + SEARCH_SECONDS
    found = Path.home()
    also_open: list[Path] = []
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
