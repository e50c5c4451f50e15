"""The parts of a brief about gates: what they require, and what they measured."""

import shlex
from collections.abc import Mapping, Sequence
from contextlib import suppress

from ....compiler import expressions
from ....compiler.errors import EvaluationError
from ....compiler.plan import Command, Gate, RunGate
from ....compiler.text.wording import command_line
from ...model.events import GateResult
from ...model.jobs import CheckCommand
from ...model.state import Run, Task
from ..formatting import clipped, listing, section
from ..scope import RunScope

_KNOWN_AT_START = frozenset(("autonomy", "inputs", "item", "task"))
# These sizes are in characters.
_LONGEST_CONDITION = 100
_LONGEST_COMMAND = 4000

_Lines = dict[tuple[str, Command], list[str]]
"""Shell lines, by a gate's name and its bare command. Several subprojects can have the same command."""


def requirements(run: Run, task: Task, scope: RunScope) -> str:
    writes = task.assignment.owns is not None
    own = [gate for gate in task.stage.gates if not (gate.per_item and task.assignment.repair)]
    own = [gate for gate in own if _applies(gate, scope) is not False]
    final = [gate for gate in run.plan.gates if gate not in own]
    final = [gate for gate in final if _applies(gate, RunScope(run, gate.within)) is not False]
    own_lines = listing(_gate_line(gate, scope) for gate in own)
    final_lines = listing(_gate_line(gate, RunScope(run, gate.within)) for gate in final)
    parts: list[str] = []
    if own and writes:
        parts.append(f"Your work must pass these, merged with the team's:\n{own_lines}")
    elif own:
        parts.append(f"Your answer counts only if these pass:\n{own_lines}")
    if final:
        parts.append(f"In the end, the team's result must pass:\n{final_lines}")

    has_suite = any(isinstance(gate, RunGate) and gate.is_test_suite for gate in own + final)
    if has_suite and writes:
        parts.append(
            "No existing test may be deleted, renamed, skipped or deselected, unless this brief lists it as "
            "retired. If another has to go, answer `blocked` and say why, so that it can be retired."
        )
    if has_suite and run.settings.known_failures:
        parts.append(
            "Tests that failed before the run began may stay red. Leave them, unless your task is about them."
        )
    return section("Checks", *parts)


def retired_tests(task: Task) -> str:
    return section("Retired tests, which this task may remove", listing(task.assignment.retires))


def latest_results(run: Run) -> list[GateResult]:
    """Returns the latest result of each `require` and `run` gate of the finished tasks."""
    latest: dict[tuple[str, str], GateResult] = {}
    for task in run.finished:
        for result in task.gates:
            if result.kind in ("require", "run"):
                latest[result.name, result.kind] = result
    return list(latest.values())


def measurements(run: Run, results: Sequence[GateResult], task: Task | None) -> str:
    """`task` is the one that the results are for, if there is only one."""
    lines = _shell_lines_by_command(run, task)
    measured = listing(_measurement(result, lines) for result in results)
    return section("What the gates measured", measured or "No gate has run yet.")


def _applies(gate: Gate, scope: RunScope) -> bool | None:
    """Returns None if the gate's `when` depends on what has yet to happen."""
    if gate.when and not expressions.names(gate.when) <= _KNOWN_AT_START:
        return None
    try:
        return scope.is_true(gate.when)
    except EvaluationError:
        return None


def _gate_line(gate: Gate, scope: RunScope) -> str:
    requirement = _requirement(gate, scope)
    if not gate.when or _applies(gate, scope):
        return requirement
    if len(gate.when) > _LONGEST_CONDITION:
        # A long expression would only distract the agent.
        return f"{requirement} (where that applies)"
    return f"{requirement} (when {gate.when})"


def _requirement(gate: Gate, scope: RunScope) -> str:
    def render(template: str) -> str:
        # A template that reads the handoff or the diff has no value yet, so it is shown as it is written.
        with suppress(EvaluationError):
            return scope.render(template)
        return template

    if isinstance(gate, RunGate):
        return _run_requirement(gate, scope)
    return gate.requirement(render)


def _run_requirement(gate: RunGate, scope: RunScope) -> str:
    is_unnamed = gate.command and gate.name == command_line(gate.command)
    label = "" if is_unnamed else f"{gate.name}: "
    commands = ", ".join(_quoted(line) for _, line in _shell_lines(gate, scope))
    parts = [f"{commands} exits 0" if commands else "the repository has no such command yet"]
    if gate.protect:
        parts.append(f"existing files in {', '.join(gate.protect)} stay as they are")
    if gate.must_fail_before:
        parts.append("a test that you add or change must fail without the rest of your change")
    return label + "; ".join(parts)


def _shell_lines(gate: RunGate, scope: RunScope) -> list[tuple[Command, str]]:
    """Returns each of the gate's commands, with a line that runs it in an agent's shell."""
    env = gate.env
    with suppress(EvaluationError):
        env = scope.env(gate.env)
    if gate.command:
        command = gate.command
        with suppress(EvaluationError):
            command = scope.command(gate.command)
        checks = (CheckCommand(command=command),)
    else:
        checks = scope.run.base.repo_info.found.get(gate.find or "", ())
    return [(check.command, _shell_line(check, env)) for check in checks]


def _shell_line(check: CheckCommand, gate_env: Mapping[str, str]) -> str:
    """Spells out the folder, variables and PATH that the gate gives the command.

    The folders are not put on the agent's own PATH, where a checkout could replace the agent's CLI.
    """
    variables = [f"{name}={shlex.quote(value)}" for name, value in {**check.env, **gate_env}.items()]
    if check.programs:
        folders = ":".join(map(_absolute, check.programs))
        variables.append(f'PATH={folders}:"$PATH"')
    steps: list[str] = []
    if variables:
        steps.append(f"export {' '.join(variables)};")
    if check.folder:
        steps.append(f"cd {shlex.quote(f'./{check.folder}')} &&")
    command = command_line(check.command)
    if not steps:
        return command
    if "#" in command or "\n" in command:
        # A comment or a here-document would swallow the closing parenthesis.
        command = f"eval {shlex.quote(command)}"
    # The subshell keeps the folder and the variables from the agent's later commands.
    return f"({' '.join(steps)} {command})"


def _absolute(folder: str) -> str:
    return shlex.quote(folder) if folder.startswith("/") else f'"$PWD"/{shlex.quote(folder)}'


def _shell_lines_by_command(run: Run, task: Task | None) -> _Lines:
    """A result holds only its gate's name and the bare commands, so their lines are looked up by those."""
    gates = [(gate, RunScope(run, gate.within)) for gate in run.plan.all_gates()]
    if task:
        gates += [(gate, RunScope.for_gates(run, task)) for gate in task.stage.gates]
    lines: _Lines = {}
    for gate, scope in gates:
        if isinstance(gate, RunGate):
            for command, line in _shell_lines(gate, scope):
                lines.setdefault((gate.name, command), []).append(line)
    return lines


def _quoted(line: str) -> str:
    return f"`{clipped(line, _LONGEST_COMMAND)}`"


def _measurement(result: GateResult, lines: _Lines) -> str:
    word = {True: "passed", False: "is red", None: "did not run"}[result.passed]
    notes: list[str] = []
    for command in result.commands:
        notes += map(_quoted, lines.get((result.name, command), [command_line(command)]))
    notes = list(dict.fromkeys(notes))
    if result.flaky:
        notes.append("flaky")
    if result.known_failures:
        notes.append(f"known failures: {', '.join(result.known_failures[:10])}")
    if result.retired:
        notes.append(f"retired tests: {', '.join(result.retired[:10])}")
    if result.detail:
        notes.append(clipped(result.detail, 600))
    if not notes:
        return f"{result.name} {word}"
    return f"{result.name} {word} ({'; '.join(notes)})"
