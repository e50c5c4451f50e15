"""Points what a run has stored at the place where its repository is now."""

import shlex
from pathlib import Path

from msgspec.structs import replace

from ..model.jobs import CheckCommand
from ..model.state import Run


def follow_move(run: Run, root: Path) -> None:
    """Found commands name the repository's virtual environment by its full path.

    Only the run in memory changes. The journal keeps the paths that the run began with.
    """
    old, new = run.repository, str(root)
    if old == new:
        return
    repo_info = run.base.survey
    found = {
        kind: tuple(_moved(each, old, new) for each in runners) for kind, runners in repo_info.found.items()
    }
    run.base = replace(run.base, survey=replace(repo_info, found=found))
    run.repository = new


def _moved(runner: CheckCommand, old: str, new: str) -> CheckCommand:
    def moved(path: str) -> str:
        return new + path.removeprefix(old) if path.startswith(f"{old}/") else path

    runner = replace(runner, programs=tuple(map(moved, runner.programs)))
    if isinstance(runner.command, str):
        return runner
    program, *arguments = runner.command
    probe = runner.probe and runner.probe.replace(shlex.quote(program), shlex.quote(moved(program)))
    return replace(runner, command=(moved(program), *arguments), probe=probe)
