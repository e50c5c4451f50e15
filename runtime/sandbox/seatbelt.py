"""macOS: `sandbox-exec`. In a profile the last matching rule holds, and paths travel as parameters."""

import sys

from ..processes.probe import probe
from .access import Rules

NAME = "sandbox-exec"
_BASE = '(version 1) (allow default) (deny file-write*) (allow file-write* (subpath "/dev"))'
_CLAUSES = {
    "none": "(deny file-read-data file-write* {0})",
    "read": "(allow file-read-data {0}) (deny file-write* {0})",
    "write": "(allow file-read-data file-write* {0})",
}


def works() -> bool:
    return sys.platform == "darwin" and probe([*prefix({}), "/bin/sh", "-c", ":"]) is not None


def prefix(rules: Rules) -> list[str]:
    # To follow a link takes no right to read its folder.
    rules = {path: access for path, access in rules.items() if access != "link"}
    clauses = [
        _CLAUSES[access].format(f'(subpath (param "P{n}"))') for n, access in enumerate(rules.values())
    ]
    parameters = [word for n, path in enumerate(rules) for word in ("-D", f"P{n}={path}")]
    return ["/usr/bin/sandbox-exec", *parameters, "-p", " ".join((_BASE, *clauses))]
