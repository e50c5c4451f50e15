"""Builds probes: quick shell commands that fail if the program of a gate is not installed."""

import re
import shlex

from ....compiler.plan import Command

_START = re.compile(r"[\s(]*(?:\w+=[\w./:,-]* +)*(\w[\w.-]*)(?: -m (\w+))?(?:\s|$)")
"""Matches the program that a shell command starts with, after any variables, and the module after `-m`."""
_HAS_MODULE = "import importlib.util as u, sys; sys.exit(not u.find_spec(sys.argv[1]) and sys.argv[2])"


def probe_for(command: Command, *modules: str) -> str | None:
    """Returns None if the command starts with a file of the project's, which a task may have to write.

    Any language's script may call `python -m`. Its module is then probed too, and so are `modules`.
    """
    module: str | None = None
    if isinstance(command, str):
        start = _START.match(command)
        if not start or "PATH=" in start[0]:
            return None
        program, module = start.groups()
    else:
        program = command[0]
        if command[1:2] == ("-m",):
            module = command[2]
    message = shlex.quote(f"{program}: not found")
    steps = [f"{{ command -v {shlex.quote(program)} >/dev/null || ! echo {message}; }}"]
    if module and "python" in program:
        for name in (module, *modules):
            steps.append(shlex.join((program, "-c", _HAS_MODULE, name, f"{program}: No module named {name}")))
    return " && ".join(steps)
