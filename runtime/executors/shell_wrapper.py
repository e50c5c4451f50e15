"""Keeps a CLI's keys out of its shell's environment, for CLIs that have no setting which does only that."""

import os
import shlex
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path
from tempfile import mkdtemp

from ..context.agent_call import AgentCall
from .cli_secrets import withheld_from_gates


def write_shell_wrapper(call: AgentCall, env: Mapping[str, str], also_hidden: Iterable[str]) -> Path:
    """Writes a script named `bash`, alone in its folder, that starts bash without the secrets in `env`.

    `also_hidden` names variables that the CLI adds to its own environment, or that hold its settings.
    """
    command = ["/usr/bin/env"]
    for name in (*withheld_from_gates(call, env), *also_hidden):
        command += ["-u", name]
    command += [f"PATH={env.get('PATH', os.defpath)}", shutil.which("bash") or "/bin/sh"]
    # Each call gets a new folder, because the agent may have replaced an earlier one with a link.
    script = Path(mkdtemp(prefix="shell-", dir=call.context.temp), "bash")
    script.write_text(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n')
    script.chmod(0o700)
    return script
