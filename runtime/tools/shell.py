"""The `shell` set."""

import shutil

from .. import sandbox
from .errors import Unavailable
from .running import output_of
from .tool import ToolUse, only_if


def _can_be_confined(use: ToolUse) -> bool:
    if error := sandbox.problem(use.call.context.workspace):
        raise Unavailable(str(error))
    return True


@only_if(_can_be_confined)
async def bash(use: ToolUse, command: str) -> str:
    """Run a bash command at the checkout's root, and get its output.

    Each call is a new shell with no input. Nothing that it starts outlives it. Scratch files go in $TMPDIR.
    """
    return await output_of((shutil.which("bash") or "/bin/sh", "-c", command), use.call, {}, use.call.timeout)
