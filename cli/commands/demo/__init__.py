"""`orchestrate demo`: a whole run on a sample project, with scripted agents."""

import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ...options import formats
from ...terminal.output import show, tell
from ...views.formatting import marked
from ...views.page import BLANK, Heading, Line, Page, Quote, Shell

if TYPE_CHECKING:
    from ....runtime.git.repository import Repository
    from ....runtime.model.state import Run

INTRODUCTION = (
    "The agents in this demo are scripted: no model is called, and no key or network is needed. "
    "The project, its tests, the git work and the checks are real."
)


@click.command()
@formats()
def demo(format: str) -> None:
    """See a whole run in seconds, with no key and no network.

    Makes a small project in a scratch folder, lints its specs, previews `feature`, and runs it with
    scripted agents. One of them claims a success that the tests do not bear out.
    """
    from tempfile import mkdtemp

    from ....runtime.scenarios.scratch import isolated
    from ...execution import show_report
    from ...exit_status import EXIT_STATUS
    from .sample import create

    # With --json, stdout holds only the run's summary, so the narration goes to stderr.
    narrate = show if format == "text" else tell
    folder = Path(mkdtemp(prefix="teamwright-demo-")).resolve()
    with isolated(folder / "state"):
        repository = create(folder / "timesheet")
        narrate([Line(INTRODUCTION), Line(f"The project is in {repository.root}")])
        narrate(_lint(repository))
        run = _preview_and_run(repository, format)
        show_report(run, format, next_steps=False)
        narrate([*_caught_page(run), *_look_around_page(run, repository.root, folder / "state")])
    sys.exit(EXIT_STATUS[run.status])


def _lint(repository: "Repository") -> Page:
    from ....compiler.api import BrokenSpecs, lint

    if found := lint(repository.root):
        raise BrokenSpecs(found)
    return [Heading("1. Lint"), Line(marked("passed", "The specs have no mistakes."), indent=2)]


def _preview_and_run(repository: "Repository", format: str) -> "Run":
    from msgspec.structs import replace

    from ....compiler.api import compile_plan
    from ....runtime import sandbox
    from ....runtime.control.run_options import RunOptions, resolve_settings
    from ...execution import run_live, show_preview

    plan = compile_plan(repository.root)
    if sandbox.problem(plan.team.workspace):
        # The demo can do without a sandbox, because it runs only code that came with Teamwright.
        workspace = replace(plan.team.workspace, sandbox=False)
        plan = replace(plan, team=replace(plan.team, workspace=workspace))
    settings = resolve_settings(plan, RunOptions(), {})
    if format == "text":
        show([Heading("2. Preview"), BLANK])
        show_preview(repository, plan, settings)
        show([Heading("3. Live run, with scripted agents"), BLANK])
    return run_live(repository, plan, settings)


def _caught_page(run: "Run") -> Page:
    for task in run.all_tasks():
        if task.state == "done" and task.failures:
            yield Heading("What was caught")
            yield Line(f"The agent for {task.id} first answered:", indent=2)
            yield Quote(_first_claim(run, task.id), indent=4)
            yield Line("Teamwright ran the tests itself, on the merged tree:", indent=2)
            yield Quote(_failed_assertions(task.failures[0].detail), indent=4)
            yield Line(
                f"That work did not land. The agent got the output, and attempt {task.attempts} passed.", 2
            )


def _first_claim(run: "Run", task: str) -> str:
    from ....runtime.model.jobs import Worked

    for job in run.jobs.values():
        if job.started.task == task and isinstance(job.outcome, Worked) and job.outcome.handoff:
            return job.outcome.handoff["summary"]
    return ""


def _failed_assertions(output: str) -> str:
    return "\n".join(line for line in output.splitlines() if line.startswith(("FAIL:", "AssertionError")))


def _look_around_page(run: "Run", root: Path, home: Path) -> Page:
    yield Heading("Look around")
    yield Shell(shlex.join(["cd", str(root)]), "Go to the project")
    if run.branch:
        yield Shell(f"git log --patch main..{run.branch}", "Read the branch, a commit for each task")
    yield Shell(f"ORCHESTRATE_HOME={shlex.quote(str(home))} orchestrate report", "Read the run's report")
    yield Shell('orchestrate --task "WHAT TO DO"', "Preview a run in a repository of your own")
