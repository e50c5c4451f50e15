"""Quick shell commands that fail where the program of a gate is not installed."""

import re
import shlex

from ....compiler.plan import Command

_START = re.compile(r"[\s(]*(?:\w+=[\w./:,-]* +)*(\w[\w.-]*)(?: -m (\w+))?(?:\s|$)")
_HAS_MODULE = "import importlib.util as u, sys; sys.exit(not u.find_spec(sys.argv[1]) and sys.argv[2])"


def probe_for(command: Command, *modules: str) -> str | None:
    """None where the command starts with a file of the project's, which a task may have to write."""
    if isinstance(command, str):
        start = _START.match(command)
        if not start or "PATH=" in start[0]:
            return None
        program, module = start.groups()
    else:
        program, module = command[0], command[2] if command[1:2] == ("-m",) else None
    steps = [f"{{ command -v {shlex.quote(program)} >/dev/null || {_fail(f'{program}: not found')}; }}"]
    if module and "python" in program:
        for name in (module, *modules):
            steps.append(shlex.join((program, "-c", _HAS_MODULE, name, f"{program}: No module named {name}")))
    return " && ".join(steps)


def _fail(message: str) -> str:
    return f"! echo {shlex.quote(message)}"
