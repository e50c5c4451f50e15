"""The sandbox on macOS: `sandbox-exec`. In its profiles, the last matching rule applies."""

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
    clauses: list[str] = []
    parameters: list[str] = []
    for path, access in rules.items():
        if access == "link":
            continue  # Following a link takes no right to read its folder.
        # Paths are passed as parameters, so that they need no quoting.
        name = f"P{len(clauses)}"
        clauses.append(_CLAUSES[access].format(f'(subpath (param "{name}"))'))
        parameters += ["-D", f"{name}={path}"]
    return ["/usr/bin/sandbox-exec", *parameters, "-p", " ".join((_BASE, *clauses))]
