"""Tells a gate whose program is missing from one that is red, before any agent is paid to mend it."""

import re
from collections.abc import Iterable, Mapping

from ...compiler.errors import UserError
from ...compiler.plan import Gate, RunGate
from ...compiler.wording import command_line
from ..context.job_context import JobContext
from ..ecosystems.discovery.probes import probe_for
from ..model.jobs import CheckCommand
from ..sandbox.run import run_sandboxed
from .run import check_variables, with_checkout_python

TIMEOUT = 60
_TEST_RUNNER = re.compile(r"(python[\d.]* -m )?pytest\b|(npm|pnpm|yarn|go|cargo|make) test\b")
"""Of a gate's own commands only these are probed: any other program may be the task's to provide."""


def to_probe(gates: Iterable[Gate], found: Mapping[str, tuple[CheckCommand, ...]]) -> list[CheckCommand]:
    """The runners that are sure to be needed, in the environment that is known now."""
    runners: list[CheckCommand] = []
    for gate in gates:
        if isinstance(gate, RunGate) and not gate.when and not any("PATH" in name for name in gate.env):
            runners += found.get(gate.find or "", ())
            if gate.command and _TEST_RUNNER.match(command_line(gate.command)):
                runners.append(CheckCommand(command=gate.command, probe=probe_for(gate.command)))
    return list(
        {check_command.probe: check_command for check_command in runners if check_command.probe}.values()
    )


async def refuse_if_missing(check_command: CheckCommand, context: JobContext) -> None:
    check_command = with_checkout_python(check_command, context)
    failure = check_command.probe and await run_sandboxed(
        check_command.probe, context, check_variables(check_command, context), TIMEOUT
    )
    if failure:
        command = command_line(check_command.command)
        raise UserError(
            f"A gate runs `{command}`, which cannot start in a checkout of this repository:\n"
            + (failure.detail.partition("\n")[2] or failure.detail),
            "Install it, or activate the environment that has it, or name the command that installs it as "
            "`workspace.setup` in the team's spec. If the task is to add it, pass `--preflight none`.",
        )
