"""The `shell` tool set: runs bash in the sandbox."""

import shutil

from .. import sandbox
from .errors import Unavailable
from .run_command import output_of
from .tool import ToolUse, only_if


def _can_be_confined(use: ToolUse) -> bool:
    """Fails the attempt if the sandbox does not work, so that a role never silently loses its shell."""
    if error := sandbox.problem(use.call.context.workspace):
        raise Unavailable(str(error))
    return True


@only_if(_can_be_confined)
async def bash(use: ToolUse, command: str) -> str:
    """Run a bash command at the checkout's root, and get its output.

    Each call is a new shell with no input. Nothing that it starts outlives it. Scratch files go in $TMPDIR.
    """
    shell = shutil.which("bash") or "/bin/sh"
    return await output_of((shell, "-c", command), use.call, {}, use.call.timeout)
