"""The `checks` tool set: runs the commands of the built-in gates on the agent's checkout as it is."""

from msgspec.structs import replace

from ..checks.run import run_check
from ..model.jobs import Check, CheckJob
from .errors import ToolError
from .run_command import Recording, variables
from .tool import ToolUse


async def run_tests(use: ToolUse) -> str:
    """Run the repository's tests on the checkout as it is now."""
    return await _run(use, "tests")


async def run_linter(use: ToolUse) -> str:
    """Run the repository's linter on the checkout as it is now."""
    return await _run(use, "lint")


async def run_coverage(use: ToolUse) -> str:
    """Run the repository's coverage check on the checkout as it is now."""
    return await _run(use, "coverage")


async def _run(use: ToolUse, kind: str) -> str:
    job = use.call.job
    recording = Recording(use.call.context)
    # A gate puts the base's Makefile and scripts back first, which here would undo the agent's edits.
    runners = tuple(replace(check_command, pinned={}) for check_command in job.found.get(kind, ()))
    check = Check(commands=runners, find=kind, env=variables(use.call), timeout=use.call.timeout)
    checked = await run_check(CheckJob(id=job.id, check=check, commit=""), recording.context)
    if checked.passed is None:
        raise ToolError(f"No command for {kind} was found in this repository, so nothing ran.")
    return f"{recording.text}\nIt {'passed' if checked.passed else 'failed'}."
