"""Finds out whether a gate's program is missing, before any agent is paid to fix a gate that cannot start."""

import re
from collections.abc import Iterable, Mapping

from ...compiler.errors import UserError
from ...compiler.plan import Gate, RunGate
from ...compiler.text.wording import command_line
from ..context.job_context import JobContext
from ..ecosystems.table import gather
from ..ecosystems.toolkit.probes import probe_for
from ..model.jobs import CheckCommand
from ..sandbox.run import run_sandboxed
from .run import adapted_to_checkout, check_variables

TIMEOUT = 60
_TEST_COMMAND = re.compile(rf"({'|'.join(gather(lambda ecosystem: ecosystem.test_commands))})\b")
"""Of a gate's own commands, only these are probed. Any other program may be the task's to provide."""


def to_probe(gates: Iterable[Gate], found: Mapping[str, tuple[CheckCommand, ...]]) -> list[CheckCommand]:
    """Returns the commands that are sure to be needed in the environment as it is now, one for each probe."""
    commands: list[CheckCommand] = []
    for gate in gates:
        if not isinstance(gate, RunGate) or gate.when or any("PATH" in name for name in gate.env):
            continue
        commands += found.get(gate.find or "", ())
        if gate.command and _TEST_COMMAND.match(command_line(gate.command)):
            commands.append(CheckCommand(command=gate.command, probe=probe_for(gate.command)))
    by_probe = {command.probe: command for command in commands if command.probe}
    return list(by_probe.values())


async def refuse_if_missing(command: CheckCommand, context: JobContext) -> None:
    command = adapted_to_checkout(command, context)
    if not command.probe:
        return
    failure = await run_sandboxed(command.probe, context, check_variables(command, context), TIMEOUT)
    if failure:
        output = failure.detail.partition("\n")[2] or failure.detail
        raise UserError(
            f"A gate runs `{command_line(command.command)}`, which cannot start in a checkout of this "
            f"repository:\n{output}",
            "Install it, or activate the environment that has it, or name the command that installs it as "
            "`workspace.setup` in the team's spec. If the task is to add it, pass `--preflight none`.",
        )
