"""A resumed run keeps its plan, but takes from the specs what its jobs may read and write.

A run can pause to ask for one more path, so the user's answer has to reach it.
"""

import os
from pathlib import Path

from msgspec.structs import replace

from ...compiler.api import compile_workspace
from ...compiler.plan import Plan

_NOTE = "specs-folder"


def remember_specs(run_folder: Path, root: Path, specs: Path) -> None:
    """Specs inside the repository are noted from its root, so that the repository can be moved."""
    specs = specs.absolute()
    if specs.is_relative_to(root):
        specs = specs.relative_to(root)
    (run_folder / _NOTE).write_bytes(os.fsencode(specs))


def with_current_access(plan: Plan, run_folder: Path, root: Path) -> Plan:
    """Raises a UserError if the team's spec is gone or has errors."""
    note, stored = run_folder / _NOTE, plan.team.workspace
    specs = root / (os.fsdecode(note.read_bytes()) if note.exists() else "specs")
    current = compile_workspace(root, None if specs == root / "specs" else specs, plan.team.name)
    readable, writable, sandbox = current.readable, current.writable, current.sandbox
    if not note.exists():
        # The run may have come from other specs than these, so it loses nothing that it had.
        readable = tuple(dict.fromkeys(stored.readable + readable))
        writable = tuple(dict.fromkeys(stored.writable + writable))
        sandbox = stored.sandbox and sandbox
    workspace = replace(stored, readable=readable, writable=writable, sandbox=sandbox)
    return replace(plan, team=replace(plan.team, workspace=workspace))
