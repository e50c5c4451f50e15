"""Brings a stored run up to date before it resumes: where its repository is, and what its jobs may access.

Only the run in memory changes. The journal keeps the values that the run began with.
"""

import os
import shlex
from pathlib import Path

from msgspec.structs import replace

from ...compiler.api import compile_workspace
from ...compiler.plan import Plan
from ..model.jobs import CheckCommand
from ..model.state import Run

_SPECS_NOTE = "specs-folder"
"""The file in a run's folder that says where its specs came from."""


def remember_specs(run_folder: Path, root: Path, specs: Path) -> None:
    """A folder inside the repository is stored as a relative path, so that the repository can be moved."""
    specs = specs.absolute()
    if specs.is_relative_to(root):
        specs = specs.relative_to(root)
    (run_folder / _SPECS_NOTE).write_bytes(os.fsencode(specs))


def with_current_access(plan: Plan, run_folder: Path, root: Path) -> Plan:
    """Returns the plan with the paths that the team's spec now lets jobs read and write.

    A run can pause to ask for one more path, so the user's answer has to reach it. Raises a UserError if
    the team's spec is gone or has errors.
    """
    note = run_folder / _SPECS_NOTE
    default_specs = root / "specs"
    specs = root / os.fsdecode(note.read_bytes()) if note.exists() else default_specs
    current = compile_workspace(root, None if specs == default_specs else specs, plan.team.name)
    stored = plan.team.workspace
    readable, writable, sandbox = current.readable, current.writable, current.sandbox
    if not note.exists():
        # The run may have come from other specs than these, so it keeps all the access that it had.
        readable = tuple(dict.fromkeys(stored.readable + readable))
        writable = tuple(dict.fromkeys(stored.writable + writable))
        sandbox = stored.sandbox and sandbox
    workspace = replace(stored, readable=readable, writable=writable, sandbox=sandbox)
    return replace(plan, team=replace(plan.team, workspace=workspace))


def follow_move(run: Run, root: Path) -> None:
    """Updates the run's found commands, which name the repository's virtual environment by its full path."""
    old_root, new_root = run.repository, str(root)
    if old_root == new_root:
        return
    repo_info = run.base.repo_info
    found: dict[str, tuple[CheckCommand, ...]] = {}
    for kind, checks in repo_info.found.items():
        found[kind] = tuple(_move_command(check, old_root, new_root) for check in checks)
    run.base = replace(run.base, repo_info=replace(repo_info, found=found))
    run.repository = new_root


def _move_command(check: CheckCommand, old_root: str, new_root: str) -> CheckCommand:
    def moved(path: str) -> str:
        return new_root + path.removeprefix(old_root) if path.startswith(f"{old_root}/") else path

    check = replace(check, programs=tuple(map(moved, check.programs)))
    if isinstance(check.command, str):
        return check
    program, *arguments = check.command
    if check.probe:
        check = replace(check, probe=check.probe.replace(shlex.quote(program), shlex.quote(moved(program))))
    return replace(check, command=(moved(program), *arguments))
