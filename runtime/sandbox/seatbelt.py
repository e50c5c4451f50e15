"""The sandbox on macOS: `sandbox-exec`. In its profiles, the last matching rule applies."""

import os
import re
import sys
from pathlib import Path

from ..processes.probe import probe
from .access import Rules, access_to

NAME = "sandbox-exec"

_USER_TEMP = "^/private/var/folders/[^/]+/[^/]+/T/"
_LETTER = "[0-9A-Za-z]"
_SCRATCH_FILES = (
    # Apple's mktemp ignores $TMPDIR. It adds ten letters to a name, or eight in older releases.
    rf"{_USER_TEMP}[^/]+\.{_LETTER * 8}({_LETTER * 2})?$",
    rf"{_USER_TEMP}[^/]+\.{_LETTER * 8}({_LETTER * 2})?/",
    # So does Apple's /bin/sh, for here-documents.
    "^/private(/var)?/tmp/sh-thd-[0-9]+$",
)
"""The rest of these folders stays read-only, because the user's own programs trust what is in them."""
_BASE = (
    "(version 1)",
    "(allow default)",
    # Each of these asks a service outside the sandbox to start a program or to write a file.
    "(deny lsopen appleevent-send job-creation user-preference-write)",
    "(deny signal)",
    "(allow signal (target self) (target same-sandbox))",
    "(deny file-write*)",
    '(allow file-write* (subpath "/dev"))',
    *(f'(allow file-write* (regex #"{pattern}"))' for pattern in _SCRATCH_FILES),
    rf'(deny file-write* (regex #"{_USER_TEMP}com\.apple\."))',
)
_CLAUSES = {
    "none": "(deny file-read-data file-write* (subpath {0}))",
    "read": "(allow file-read-data (subpath {0})) (deny file-write* (subpath {0}))",
    "write": "(allow file-read-data file-write* (subpath {0}))",
}
_LIST_FOLDER = "(allow file-read-data (literal {0}))"


def works() -> bool:
    return sys.platform == "darwin" and probe([*prefix({}), "/bin/sh", "-c", ":"]) is not None


def prefix(rules: Rules) -> list[str]:
    # A link needs no clause, since following it takes no right to read its folder.
    real: Rules = {path: access for path, access in rules.items() if access != "link"}
    templates = [(_CLAUSES[access], path) for path, access in real.items()]
    templates += [(_LIST_FOLDER, folder) for folder in _hidden_parents(real)]
    clauses = list(_BASE)
    parameters: list[str] = []
    for number, (template, path) in enumerate(templates):
        # Paths are passed as parameters, so that they need no quoting.
        clauses.append(template.format(f'(param "P{number}")'))
        parameters += ["-D", f"P{number}={path}"]
    return ["/usr/bin/sandbox-exec", *parameters, "-p", "\n".join(clauses), "--", *_with_loader_variables()]


def is_scratch(folder: Path) -> bool:
    """Whether the profile makes the folder writable unless a rule says otherwise."""
    return any(re.match(pattern, f"{folder}/") for pattern in _SCRATCH_FILES)


def _hidden_parents(rules: Rules) -> list[Path]:
    """Bun and esbuild list each folder above a file that they read, and stop if they may not."""
    parents: set[Path] = set()
    for path, access in rules.items():
        if access != "none":
            parents.update(path.parents)
    return sorted(folder for folder in parents if access_to(folder, rules) == "none")


def _with_loader_variables() -> list[str]:
    """macOS removes DYLD_LIBRARY_PATH and its like as it starts sandbox-exec, so `env` sets them again."""
    variables = [f"{name}={value}" for name, value in os.environ.items() if name.startswith("DYLD_")]
    return ["/usr/bin/env", *variables] if variables else []
